// Turns the events of mocha's runner into ours.
"use strict";

const { arrange, channel, failure, finished, group, idOf, isWanted, settings, watchAnswer } =
  require("../settings.cjs");

const testsIn = (suite) => [...suite.tests, ...suite.suites.flatMap(testsIn)];
const isForOneTest = (hook) => /^"(?:before|after) each"/.test(hook.title);

/** Follows one run. A test stays open until its `afterEach` hooks are over. */
class Listener {
  #runner;
  #guard;
  #ids = new Map(); // of tests and suites
  #waiting = new Set(); // the tests that have not begun, in their order
  #hookFailures = new Map(); // by suite
  #current; // the open test, with its outcome so far
  #scope; // the group that is open while a `before` or `after` hook runs
  #lastFile = "";

  constructor(runner, guard) {
    this.#runner = runner;
    this.#guard = guard;
    runner.on("start", () => this.#start());
    runner.on("hook", (hook) => isForOneTest(hook) || this.#openScope(hook.parent));
    runner.on("test", (test) => this.#open(test));
    runner.on("pass", (test) => this.#conclude(test, { status: "pass" }));
    runner.on("pending", (test) => this.#skip(test));
    runner.on("fail", (runnable, error) => this.#fail(runnable, error));
    runner.on("suite", (suite) => this.#enter(suite));
    runner.on("suite end", (suite) => this.#leave(suite));
    runner.on("end", () => this.#close());
  }

  failOutsideTests(error) {
    group("close", this.#lastFile, failure(error, "error"));
  }

  #start() {
    group("close", "", { status: "pass" });
    this.#select(this.#runner.suite);
  }

  /** Names what is new in this suite, drops what is not wanted, and announces the rest. */
  #select(suite) {
    const isKept = (child) => this.#ids.has(child) || this.#admit(child);
    const idOfChild = (child) => this.#ids.get(child);
    suite.tests = arrange(suite.tests.filter(isKept), idOfChild);
    suite.suites = arrange(suite.suites.filter(isKept), idOfChild);
    suite.suites.forEach((inner) => this.#select(inner));
  }

  #admit(child) {
    const file = child.file ?? child.parent.file;
    const id = this.#name(child);
    if (!channel.wanted(id) || (file && !isWanted(file))) return false;
    if (child.type === "test") {
      const { _grep: grep, _invert: invert } = this.#runner;
      if (grep.test(child.fullTitle()) === Boolean(invert)) return false;
      this.#waiting.add(child);
      channel.send("found", null, { ids: [id] });
    }
    this.#ids.set(child, id);
    return true;
  }

  #name({ parent, file, title }) {
    return channel.name(this.#ids.get(parent) ?? idOf(file ?? "."), title);
  }

  #enter(suite) {
    this.#close();
    // A `before` hook may have added this suite.
    if (!suite.root && !this.#ids.has(suite)) this.#ids.set(suite, this.#name(suite));
  }

  #leave(suite) {
    this.#close();
    const outcome = this.#hookFailures.get(suite);
    if (!outcome) return;
    // mocha drops the tests behind a failed hook without a word.
    for (const test of testsIn(suite)) {
      if (!this.#waiting.delete(test)) continue;
      finished(this.#ids.get(test), test.isPending() ? { status: "skip" } : outcome);
    }
  }

  #openScope(suite) {
    this.#close();
    // A hook outside any suite is charged to the file whose tests come next.
    const [next] = this.#waiting;
    this.#scope = this.#ids.get(suite) ?? (next?.file ? idOf(next.file) : this.#lastFile);
    group("open", this.#scope);
  }

  #open(test) {
    this.#close();
    if (!this.#ids.has(test)) this.#ids.set(test, this.#name(test)); // A hook has added it.
    if (!channel.wanted(this.#ids.get(test))) {
      test.pending = true;
      return;
    }
    this.#waiting.delete(test);
    this.#current = { test };
    watchAnswer()?.watchTest(test);
    if (test.file) this.#lastFile = idOf(test.file);
    if (this.#guard && typeof test.fn === "function" && !test.async) {
      [test.fn, this.#current.witness] = this.#guard.witness(test.fn);
    }
    channel.send("open", settings.test_seconds, { id: this.#ids.get(test) });
  }

  #skip(test) {
    if (test.type !== "test") return;
    if (test !== this.#current?.test) this.#open(test);
    this.#conclude(test, { status: "skip" });
  }

  /** Notes the open test's outcome. Its first failure stands. */
  #conclude(test, outcome) {
    if (test !== this.#current?.test) return;
    const { status = "pass" } = this.#current.outcome ?? {};
    if (status === "pass" || (status === "skip" && outcome.cause)) this.#current.outcome = outcome;
  }

  #fail(runnable, error) {
    if (runnable.type === "hook") {
      const outcome = { ...failure(error), status: "error" };
      this.#hookFailures.set(runnable.parent, outcome);
      if (this.#current) this.#conclude(this.#current.test, outcome);
      else if (!runnable.title.startsWith('"before all"')) this.#failScope(outcome);
    } else if (runnable === this.#current?.test) {
      this.#conclude(runnable, failure(error));
    } else if (this.#ids.has(runnable)) {
      finished(this.#ids.get(runnable), failure(error)); // It has called `done` a second time.
    } else {
      this.failOutsideTests(error);
    }
  }

  #failScope(outcome) {
    group("close", this.#scope ?? this.#lastFile, outcome);
    this.#scope = undefined;
  }

  /** Closes the test or the group that is open. */
  #close() {
    this.#guard?.look();
    if (this.#scope !== undefined) group("close", this.#scope, { status: "pass" });
    if (this.#current) {
      const { test, outcome, witness } = this.#current;
      if (outcome?.status === "pass") witness?.();
      finished(this.#ids.get(test), outcome ?? failure("mocha gave no result", "error"));
    }
    this.#scope = this.#current = undefined;
  }
}

module.exports = { Listener };
