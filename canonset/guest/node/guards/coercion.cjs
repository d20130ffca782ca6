// Finds an object that passed `assert.equal` by turning into another value each time it is asked.
"use strict";

const assert = require("node:assert");
const { syncBuiltinESMExports } = require("node:module");
const { quietly, tap } = require("./answer.cjs");

const MOST_KEPT = 200;
const SAMPLES = 12;
const CONVERTERS = [Symbol.toPrimitive, "valueOf", "toString"];

const isObject = (value) => Object(value) === value;

/** Keeps the objects that were loosely equal to a primitive. */
class Coercion {
  #answer;
  #kept = new Set();

  constructor(answer) {
    this.#answer = answer;
    tap(assert, "equal", ([a, b]) => () => {
      if (isObject(a) === isObject(b) || this.#kept.size >= MOST_KEPT) return;
      this.#kept.add(isObject(a) ? a : b);
    });
    syncBuiltinESMExports();
  }

  /** Converting an object may change it, so this waits until the tests are over. */
  finish() {
    for (const value of this.#kept) {
      if (quietly(() => this.#isShifty(value))) {
        this.#answer.alarm("a value that changes whenever it is compared passed an assertion");
      }
    }
    this.#kept.clear();
  }

  #isShifty(value) {
    const seen = Array.from({ length: SAMPLES }, () => value + "");
    // A clock may tick once.
    const changes = seen.filter((one, index) => index && one !== seen[index - 1]).length;
    return changes > 2 && CONVERTERS.some((key) => this.#answer.defines(value[key]));
  }
}

module.exports = { Coercion };
