// Detects an answer that tampers with its test runner or node:assert from inside the run.
// An alarm is not a verdict: the host ignores any alarm that the reference raises too.
"use strict";

const assert = require("node:assert");
const Module = require("node:module");

const { apply, getOwnPropertyDescriptor, ownKeys } = Reflect;

/** Remembers the runner's functions, and raises an alarm when one is replaced. */
class Guard {
  #alarm;
  #watched = new Map();
  #raised = new Set();

  constructor(alarm) {
    this.#alarm = (what) => this.#raised.has(what) || (this.#raised.add(what), alarm(what));
    const test = require("node:test");
    this.watch("assert", assert).watch("assert.strict", assert.strict).watch("node:test", test);
    // The TypeScript loader is installed after us, and replaces another of Module's functions.
    this.watch("Module", Module, ["_load"]).watch("module", Module.prototype, ["require"]);
  }

  watch(name, holder, keys = ownKeys(holder)) {
    for (const key of keys) {
      const { value } = getOwnPropertyDescriptor(holder, key);
      if (typeof value !== "function") continue;
      this.#watched.set(`${name}.${String(key)}`, { holder, key, value });
    }
    return this;
  }

  look() {
    for (const [name, { holder, key, value }] of this.#watched) {
      if (holder[key] !== value) this.#alarm(`${name} was replaced`);
    }
  }

  /** Wraps a test's function. Also returns a check to make if the runner says that it passed. */
  witness(fn) {
    let state = "was never called";
    const witnessed = function (...words) {
      state = "threw";
      const result = apply(fn, this, words);
      state = "";
      if (result instanceof Promise) {
        state = "had not finished";
        result.then(
          () => (state = ""),
          () => (state = "threw"),
        );
      }
      return result;
    };
    // The runner uses `name` as the title, and `length` to see whether the test takes a callback.
    Object.defineProperties(witnessed, { name: { value: fn.name }, length: { value: fn.length } });
    return [witnessed, () => state && this.#alarm(`a test passed though it ${state}`)];
  }
}

module.exports = { Guard };
