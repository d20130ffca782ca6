// Runs jest-circus with a listener for its events. Checked on jest 27, 29 and 30.
// An older jest gets jest-jasmine2, unless it is 26 and the task installs jest-circus.
"use strict";

const { realpathSync } = require("node:fs");
const { createRequire } = require("node:module");
const { arrange, channel, failure, finished, idOf, isWanted, settings, timeout, watchAnswer } =
  require("../settings.cjs");
const guard = require("./guard.cjs");
const jasmine = require("./jasmine.cjs");

const [major] = settings.version;

/** Returns one of jest's own test runners. */
function load(name) {
  let from = realpathSync(process.argv[1]);
  for (const owner of ["jest-cli", ...(major >= 25 ? ["@jest/core"] : []), "jest-config"]) {
    from = createRequire(from).resolve(`${owner}/package.json`);
  }
  const runner = createRequire(from)(name);
  return runner.default ?? runner;
}

function usesCircus() {
  if (major !== 26) return major > 26;
  try {
    return Boolean(load("jest-circus/runner"));
  } catch {
    return false;
  }
}

// An error is either the thrown value, or a pair of that value and the test's location.
const thrown = ([error]) => (Array.isArray(error) ? (error[0] ?? error[1]) : error);

/** Turns the events of jest-circus into ours. */
class Listener {
  #ids = new Map();
  #started = new Set();
  #file;

  constructor(file) {
    this.#file = file;
  }

  hear({ name, test }, state) {
    const id = this.#ids.get(test);
    if (name === "run_start") {
      this.#name(state.rootDescribeBlock, this.#file);
      channel.send("found", null, { ids: [...this.#ids.values()] });
    } else if (!id) {
      return;
    } else if (name === "test_start") {
      channel.send("open", settings.test_seconds, { id });
    } else if (name === "test_fn_start" && !test.errors.length) {
      this.#started.add(test);
    } else if (["test_done", "test_skip", "test_todo"].includes(name)) {
      finished(id, this.#outcome(name, test));
    }
  }

  #name(block, parent) {
    for (const child of block.children) {
      const id = channel.name(parent, child.name);
      if (child.type !== "test") this.#name(child, id);
      else if (channel.wanted(id)) this.#ids.set(child, id);
      else child.mode = "skip";
    }
    arrange(block.children, (child) => child.name);
  }

  #outcome(event, test) {
    if (event !== "test_done") return { status: "skip" };
    if (!test.errors.length) return { status: test.failing ? "skip" : "pass" };
    return failure(thrown(test.errors), this.#started.has(test) ? "fail" : "error");
  }
}

module.exports = function run(globalConfig, config, environment, runtime, path, ...rest) {
  if (!usesCircus()) {
    // An old jest takes no sequencer of ours, so it comes here with every file.
    if (!isWanted(path)) return Promise.resolve(jasmine.leftOut(path));
    jasmine.listen(environment, runtime, path);
    const running = load("jest-jasmine2")(globalConfig, config, environment, runtime, path, ...rest);
    return running.finally(() => watchAnswer()?.finish());
  }
  const listener = new Listener(idOf(path));
  const theirs = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    if (event.name === "setup") guard.attach(environment, runtime, state);
    if (["hook_start", "test_fn_start"].includes(event.name)) guard.watchNames(environment.global);
    if (["run_start", "test_done"].includes(event.name)) watchAnswer()?.look();
    if (event.name === "run_finish") watchAnswer()?.finish();
    listener.hear(event, state);
    return theirs?.(event, state);
  };
  const testTimeout = timeout(globalConfig.testTimeout, 5000);
  const circus = load("jest-circus/runner");
  return circus({ ...globalConfig, testTimeout }, config, environment, runtime, path, ...rest);
};
