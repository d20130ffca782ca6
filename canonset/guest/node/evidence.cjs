// Records the calls that tests make, and makes others like them, for an audit's evidence.
// The host rewrites the test files to use this. It runs outside the runner's transforms and mocks.
//
// A script is a list of steps, each a name and its arguments. The first step calls something that
// the test file imports. Any others call a method of its result or, with null, read a property.
"use strict";

const { inspect, types } = require("node:util");
const vm = require("node:vm");

// Bound now, because tests mock these.
const { clearTimeout, setTimeout } = globalThis;
const { stringify } = JSON;
const { cpuUsage } = process;

const MOST_RECORDED = 5000;
const MOST_STEPS = 30;
const MOST_DEPTH = 8;
const LONGEST_VALUE = 4000;
const SHOWN = { breakLength: Infinity, compact: true, depth: 4, customInspect: false };

/** Whether JSON holds this value exactly. It may be from another realm. No getter is run. */
function isPlain(value, depth = 0) {
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  if (value === null || ["string", "boolean"].includes(typeof value)) return true;
  if (typeof value !== "object" || types.isProxy(value) || depth > MOST_DEPTH) return false;
  const isArray = Array.isArray(value);
  const parent = Object.getPrototypeOf(value);
  if (isArray ? !Array.isArray(parent) : !parent || Object.getPrototypeOf(parent)) return false;
  if (isArray && value.length > LONGEST_VALUE) return false;
  const keys = Object.keys(value);
  if (Reflect.ownKeys(value).length !== keys.length + isArray) return false;
  if (isArray ? keys.length !== value.length : keys.includes("__proto__")) return false;
  return keys.every((key) => isPlain(Object.getOwnPropertyDescriptor(value, key).value, depth + 1));
}

function json(value) {
  const text = isPlain(value) ? stringify(value) : "";
  return text.length <= LONGEST_VALUE ? text : "";
}

function returned(value) {
  const text = json(value);
  if (text) return { kind: "json", text };
  const isLiteral = ["undefined", "number", "bigint"].includes(typeof value);
  const shown = inspect(value, SHOWN).slice(0, LONGEST_VALUE);
  return { kind: isLiteral ? "literal" : "other", text: shown };
}

function thrown(error) {
  const isError = typeof error?.message === "string";
  const message = isError ? error.message.slice(0, LONGEST_VALUE) : "";
  return { kind: "error", text: isError ? String(error.name) : "a value", message };
}

const rejected = (error) => ({ ...thrown(error), awaited: true });
const resolved = (value) => ({ ...returned(value), awaited: true });

/** Reports what the tests do with the functions and classes that they import. */
class Recorder {
  #histories = new WeakMap(); // for each object: its test file, and the steps that led to its state
  #sent = new Set();
  #channel;

  constructor(channel) {
    this.#channel = channel;
  }

  /** Returns a stand-in for the function that the file `home` calls by this name. */
  calling = (home, name, run) => (...words) => {
    const history = { home, steps: [] };
    const value = this.#step(history, name, words, () => run(...words));
    if (value && typeof value === "object" && !isPlain(value) && !types.isPromise(value)) {
      this.#histories.set(value, history);
    }
    return value;
  };

  /** Returns a stand-in for an object, which lasts for one use of one of its members. */
  on = (object) => {
    const history = this.#histories.get(object);
    if (!history) return object;
    const get = (_, key) => {
      const read = () => object[key];
      let value;
      try {
        value = read();
      } catch (error) {
        this.#send(history, [[key, null]], thrown(error));
        throw error;
      }
      if (typeof value === "function") {
        return (...words) => this.#step(history, key, words, () => value.apply(object, words));
      }
      this.#send(history, [[key, null]], returned(value));
      return value;
    };
    const set = (_, key, value) => {
      history.steps = null;
      return Reflect.set(object, key, value);
    };
    return new Proxy({}, { get, set });
  };

  #step(history, name, words, run) {
    const given = json(words); // The call may change its arguments.
    const canFollow = given && history.steps && history.steps.length < MOST_STEPS;
    history.steps = canFollow ? [...history.steps, [name, given]] : null;
    const now = { ...history };
    let value;
    try {
      value = run();
    } catch (error) {
      this.#send(now, [], thrown(error));
      history.steps = null;
      throw error;
    }
    const send = (outcome) => (result) => this.#send(now, [], outcome(result));
    if (types.isPromise(value)) value.then(send(resolved), send(rejected));
    else send(returned)(value);
    return value;
  }

  #send({ home, steps }, reads, outcome) {
    if (!steps || this.#sent.size >= MOST_RECORDED) return;
    const fields = { home, steps: [...steps, ...reads], outcome };
    if (this.#sent.size < this.#sent.add(stringify(fields)).size) {
      this.#channel.send("recorded", null, fields);
    }
  }
}

/** Runs the scripts that the host sends. */
class Prober {
  #context = vm.createContext();
  #call = new vm.Script("run()");
  #channel;
  #plan;

  constructor(channel, plan) {
    this.#channel = channel;
    this.#plan = plan;
  }

  /** `parse` is the test file's own JSON.parse, so that arguments belong to its realm. */
  probe = async (home, parse, functions) => {
    const { scripts, seconds_each, seconds_in_all } = this.#plan;
    const before = cpuUsage();
    for (const [number, script] of scripts.entries()) {
      if (script.home !== home) continue;
      if (cpuUsage(before).user > seconds_in_all * 1e6) break;
      // The monitor ends the run if the script takes longer. It leaves out the wait for a core.
      this.#channel.send("probing", seconds_each, { number });
      const outcome = await this.#outcome(script.steps, parse, functions);
      this.#channel.send("probed", seconds_each, { number, outcome });
    }
  };

  async #outcome(steps, parse, functions) {
    let object = functions;
    for (const [number, [name, given]] of steps.entries()) {
      const isLast = number === steps.length - 1;
      let value, timer, awaited;
      try {
        value = this.#briefly(() => (given ? object[name](...parse(given)) : object[name]));
        if ((awaited = types.isPromise(value))) {
          const late = new Promise((_, reject) => {
            const expire = () => reject({ code: "ERR_SCRIPT_EXECUTION_TIMEOUT" });
            timer = setTimeout(expire, this.#plan.skip_after_ms || 1e9);
          });
          value = await Promise.race([value, late]);
        }
        if (isLast) return { ...returned(value), awaited };
      } catch (error) {
        const counts = isLast && error?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT";
        return counts ? { ...thrown(error), awaited } : null;
      } finally {
        clearTimeout(timer);
      }
      if (!number) object = value;
    }
  }

  /** A new input may be too much for the reference. That must not cost the inputs after it. */
  #briefly(run) {
    const { skip_after_ms: timeout } = this.#plan;
    if (!timeout) return run();
    this.#context.run = run;
    return this.#call.runInContext(this.#context, { timeout, displayErrors: false });
  }
}

/** `process` is the one object of ours that every runner hands to a test file. */
function install(channel, plan) {
  process.canonsetEvidence ??= { ...new Recorder(channel), ...new Prober(channel, plan) };
}

module.exports = { install };
