// Runs in vitest's main process. It picks the files, installs runner.mjs in the workers, and
// reports errors that belong to no test.
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

const require = createRequire(import.meta.url);
const { arrange, channel, failure, group, idOf, isWanted, timeout } = require("../settings.cjs");

const RUNNER = fileURLToPath(new URL("runner.mjs", import.meta.url));
const ONE_AT_A_TIME = { fileParallelism: false, maxWorkers: 1, minWorkers: 1, maxConcurrency: 1 };

// A file to run is an object, or in older releases a pair of project and path.
const pathOf = (file) => file.moduleId ?? file[1];

class Sequencer {
  shard = (files) => files;

  sort(files) {
    const byPath = (a, b) => (pathOf(a) > pathOf(b)) - (pathOf(a) < pathOf(b));
    return arrange(files.filter((file) => isWanted(pathOf(file))).sort(byPath), pathOf);
  }
}

export default class Reporter {
  #finished = false;

  onInit(vitest) {
    for (const project of [vitest, ...(vitest.projects ?? [])]) {
      const { config } = project;
      // With a DOM environment, vite serves no file from outside the tree, where the runner lies.
      (project.vite ?? project.server)?.config.server.fs.allow.push(dirname(RUNNER));
      Object.assign(config, ONE_AT_A_TIME, { runner: RUNNER, bail: 0, allowOnly: true });
      Object.assign(config, { maxThreads: 1, minThreads: 1 });
      config.testTimeout = timeout(config.testTimeout, 5000);
      config.hookTimeout = timeout(config.hookTimeout, 10000);
      config.coverage.enabled = false;
      if (config.typecheck) config.typecheck.enabled = false;
      Object.assign(config.sequence, { sequencer: Sequencer, shuffle: false });
    }
    group("close", "", { status: "pass" });
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  onFinished(files = [], errors = []) {
    if (this.#finished) return;
    this.#finished = true;
    for (const file of files) log(file, idOf(file.filepath));
    for (const error of errors) {
      console.log(error.stack ?? error);
      const path = error.VITEST_TEST_PATH;
      group("close", path ? idOf(path) : "", failure(error, "error"));
    }
    channel.send("end");
  }
}

function log(task, name) {
  for (const error of task.result?.errors ?? []) {
    console.log(`FAIL ${name}\n${error.stack ?? error.message}\n${error.diff ?? ""}`);
  }
  for (const child of task.tasks ?? []) log(child, `${name} > ${child.name}`);
}
