// Runs jest-circus with a listener for its events. Checked on jest 27, 29 and 30.
"use strict";

const { realpathSync } = require("node:fs");
const { createRequire } = require("node:module");
const { arrange, channel, failure, finished, idOf, settings, timeout } = require("../settings.cjs");

function circus() {
  let from = realpathSync(process.argv[1]);
  for (const name of ["jest-cli", "@jest/core", "jest-config"]) {
    from = createRequire(from).resolve(`${name}/package.json`);
  }
  const runner = createRequire(from)("jest-circus/runner");
  return runner.default ?? runner;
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
  const listener = new Listener(idOf(path));
  const theirs = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    listener.hear(event, state);
    return theirs?.(event, state);
  };
  const testTimeout = timeout(globalConfig.testTimeout, 5000);
  return circus()({ ...globalConfig, testTimeout }, config, environment, runtime, path, ...rest);
};
