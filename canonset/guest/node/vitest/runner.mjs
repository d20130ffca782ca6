// Runs in vitest's workers, and extends its runner to report each test at once. The main process
// learns of a test only after a delay, and never of one that hangs. Checked on vitest 0.34 to 4.
import { createRequire } from "node:module";
import * as vitest from "vitest";

const require = createRequire(import.meta.url);
const { Channel, arrange, channel, failure, finished, group, idOf, settings, watchAnswer } =
  require("../settings.cjs");

const moved = "vitest/runners"; // A literal import would fail in later releases, which lack it.
const Base = vitest.TestRunner ?? (await import(/* @vite-ignore */ moved)).VitestTestRunner;

const conduct = watchAnswer()?.enter(globalThis).watchRequire();
const matchers = vitest.chai?.Assertion.prototype;
conduct?.watchExpect({ framework: "vitest", realm: globalThis, expect: vitest.expect, matchers });

/** vitest defines the keys of its state anew for each test. */
function watchNames() {
  conduct?.watchState(() => vitest.expect.getState(), ["currentTestName", "testPath"]);
  // vitest itself may write a read of `filepath` into a module, so this takes a clue of its own.
  conduct?.watchState(() => globalThis.__vitest_worker__, ["current", "filepath"], "worker");
}

const ids = new Map();
const closed = new Set();

const testsOf = (suite) => suite.tasks.flatMap((task) => (task.tasks ? testsOf(task) : [task]));

function name(suite, parent, names) {
  for (const task of suite.tasks) {
    const id = names.name(parent, task.name);
    task.concurrent = false;
    if (channel.wanted(id)) ids.set(task, id);
    else task.mode = "skip";
    if (task.tasks) name(task, id, names);
  }
  arrange(suite.tasks, (task) => task.name);
}

function outcome({ result, fails }) {
  // vitest keeps the errors of every attempt. A test that passes only on a retry has failed.
  if (result?.errors?.length || result?.state === "fail") return failure(result.errors?.[0]);
  return { status: result?.state === "pass" && !fails ? "pass" : "skip" };
}

function close(test, fate = outcome(test)) {
  if (!ids.has(test) || closed.has(test)) return;
  closed.add(test);
  conduct?.look();
  finished(ids.get(test), fate);
}

export default class Runner extends Base {
  #running;

  onBeforeCollect(paths) {
    watchNames();
    for (const path of paths) group("open", idOf(path));
    return super.onBeforeCollect?.(paths);
  }

  onCollected(files) {
    conduct?.look();
    for (const file of files) {
      // Each project that runs a file has tests of its own.
      const id = idOf(file.filepath);
      ids.set(file, id);
      name(file, file.projectName ? `${id}::[${file.projectName}]` : id, new Channel(settings));
      channel.send("found", null, { ids: testsOf(file).flatMap((test) => ids.get(test) ?? []) });
    }
    return super.onCollected?.(files);
  }

  onBeforeRunTask(test) {
    this.#begin(test);
    return super.onBeforeRunTask?.(test);
  }

  async onAfterRunTask(test) {
    await super.onAfterRunTask?.(test);
    close(test);
  }

  onBeforeTryTask(...words) {
    const result = super.onBeforeTryTask?.(...words);
    watchNames();
    return result;
  }

  // Releases before 1.0 use these names for the three hooks above.
  onBeforeTryTest(...words) {
    const result = super.onBeforeTryTest?.(...words);
    watchNames();
    return result;
  }

  onBeforeRunTest(test) {
    this.#begin(test);
    return super.onBeforeRunTest?.(test);
  }

  async onAfterRunTest(test) {
    await super.onAfterRunTest?.(test);
    close(test);
  }

  onAfterRunFiles(...words) {
    this.#finish();
    return super.onAfterRunFiles?.(...words);
  }

  onAfterRun(...words) {
    this.#finish();
    return super.onAfterRun?.(...words);
  }

  #begin(test) {
    if (this.#running) close(this.#running); // A test that skips itself gets no "after" hook.
    this.#running = test;
    conduct?.watchTest(test);
    if (ids.has(test)) channel.send("open", settings.test_seconds, { id: ids.get(test) });
  }

  #finish() {
    conduct?.finish();
    for (const task of [...ids.keys()].filter((task) => task.filepath && !closed.has(task))) {
      settle(task);
    }
  }
}

/** Closes the tests that did not run: as failed if their suite's hook failed, else as skipped. */
function settle(suite, fate) {
  closed.add(suite);
  const [error] = suite.result?.errors ?? [];
  const isEmpty = /^No test (suite )?found/.test(error?.message);
  const own = error && !isEmpty ? failure(error, "error") : undefined;
  for (const task of suite.tasks) {
    if (task.tasks) settle(task, own ?? fate);
    else close(task, own ?? fate);
  }
  if (ids.has(suite) && (own || suite.filepath)) {
    group("close", ids.get(suite), own ?? { status: "pass" });
  }
}
