// Reports node:test's tests as events. Loaded with --require, ahead of the test file.
//
// The public reporter stream is asynchronous: a busy loop or process.exit() loses what it holds,
// and with that the name of the test to blame. So this wraps the runner's own Test class, which
// async_hooks reveals, and writes each event at once. Checked on Node 20, 22 and 24.
"use strict";

const { createHook } = require("node:async_hooks");
const { closeSync, readFileSync } = require("node:fs");
const { Channel, describe: describeError } = require("./channel.cjs");

// Bound now, because tests mock these.
const { parse } = JSON;
const { kill, pid, resourceUsage } = process;
const { setImmediate } = globalThis;

function describe(failure) {
  const isWrapped = failure?.code === "ERR_TEST_FAILURE";
  const reason = describeError(isWrapped ? (failure.cause ?? failure) : failure);
  return failure?.failureType === "testTimeoutFailure" ? { ...reason, cause: "timeout" } : reason;
}

/** Follows the tests of one file, and sends an event as each starts and ends. */
class Reporter {
  #settings;
  #channel;
  #ids = new WeakMap(); // of the tests and suites to report
  #suites = new WeakSet();
  #building = [];
  #open = new Set();
  #closed = new WeakSet();
  #failed = false;
  #finished = false;
  #silent = false;
  #lastError;
  #fileError;
  #guard;
  #conduct;
  #witnesses = new WeakMap();

  constructor(settings) {
    this.#settings = settings;
    this.#channel = new Channel(settings);
    if (settings.guarded) {
      const alarm = (id) => this.#send("alarm", null, { id });
      const { Conduct } = require("./guards/conduct.cjs");
      const { Guard } = require("./guard.cjs");
      // This wraps some of the functions that the guard remembers, so it comes first.
      this.#conduct = new Conduct(settings, alarm).enter(globalThis).watchRequire();
      this.#guard = new Guard(alarm);
    }
  }

  listen() {
    const hook = createHook({
      init: (_id, type, _trigger, root) => {
        if (type !== "Test") return;
        hook.disable();
        this.#ids.set(root, this.#settings.file);
        this.#wrap(Object.getPrototypeOf(root));
      },
    }).enable();
    process.on("uncaughtExceptionMonitor", (error) => this.#noteError(error));
    process.on("beforeExit", () => this.#onEmptyEventLoop());
    process.on("exit", (code) => this.#exiting(code));
  }

  #send(event, allow, fields) {
    if (!this.#silent) this.#channel.send(event, allow, fields);
  }

  #wrap(prototype) {
    const reporter = this;
    const { createSubtest, addReadySubtest } = prototype;
    prototype.createSubtest = function (Factory, ...rest) {
      const build = function (options) {
        return reporter.#build(Factory, options);
      };
      return createSubtest.call(this, build, ...rest);
    };
    // Called once a result is final, and before the next test starts.
    prototype.addReadySubtest = function (test) {
      reporter.#close(test);
      return addReadySubtest.call(this, test);
    };
    this.#wrapRun(prototype);
    if (this.#settings.order) this.#reorder(prototype);
    this.#guard?.watch("Test", prototype);
    // The runner installs a listener of its own, so this one changes nothing.
    process.on("unhandledRejection", (error) => this.#noteError(error));
  }

  // The tests that a file or a suite declares in one go are held back, then started in our order.
  // Subtests are steps of their test, so they keep their order.
  #reorder(prototype) {
    const { arranged } = require("./ordering.cjs");
    const reporter = this;
    const { start } = prototype;
    const held = new Map(); // by parent
    const release = (parent) => {
      const idOf = ({ test }) => reporter.#ids.get(test);
      const waiting = arranged(held.get(parent), reporter.#settings.order, idOf);
      held.delete(parent);
      for (const { test, resolve } of waiting) resolve(start.call(test));
    };
    prototype.start = function (...rest) {
      const { parent } = this;
      const isDeclared = parent && (!parent.parent || reporter.#suites.has(parent));
      if (!isDeclared) return start.apply(this, rest);
      if (!held.has(parent)) {
        held.set(parent, []);
        setImmediate(release, parent);
      }
      return new Promise((resolve) => held.get(parent).push({ test: this, resolve }));
    };
  }

  #wrapRun(prototype) {
    const reporter = this;
    const { run } = prototype;
    prototype.run = function (...rest) {
      const isLastHook = this.hookType === "after" && !this.parentTest?.parent;
      if (isLastHook) reporter.#finished = true; // The last hook may call process.exit().
      else if (this.parent) reporter.#start(this);
      const running = run.apply(this, rest);
      if (isLastHook) running.then(() => (reporter.#fileError ??= this.error ?? undefined));
      return running;
    };
  }

  #build(Factory, options) {
    const isSuite = Factory.name === "Suite";
    if (isSuite && !this.#suites.has(Factory)) {
      this.#suites.add(Factory);
      this.#wrapRun(Factory.prototype);
    }
    const id = this.#name(options);
    const wanted = this.#channel.wanted(id);
    const changes = wanted ? {} : { skip: true };
    if (this.#settings.serial) changes.concurrency = 1;
    let witness;
    if (this.#guard && !isSuite && typeof options.fn === "function") {
      [changes.fn, witness] = this.#guard.witness(options.fn);
    }

    // A suite's body runs inside its constructor, and its tests need its id.
    this.#building.push(id);
    let test;
    try {
      test = new Factory({ __proto__: null, ...options, ...changes });
    } finally {
      this.#building.pop();
    }
    if (!wanted) return test;
    this.#ids.set(test, id);
    this.#witnesses.set(test, witness);
    if (isSuite) this.#suites.add(test);
    else this.#send("found", null, { ids: [id] });
    return test;
  }

  #name({ parent, name, fn }) {
    const title = (typeof name === "string" && name) || fn?.name || "<anonymous>";
    return this.#channel.name(this.#ids.get(parent) ?? this.#building.at(-1), title);
  }

  #start(test) {
    if (!this.#ids.has(test) || this.#closed.has(test)) return;
    this.#open.add(test);
    this.#conduct?.watchTest(test);
    this.#guard?.look();
    const fields = { id: this.#ids.get(test), group: this.#suites.has(test) };
    this.#send("open", this.#allowance(), fields);
  }

  #close(test) {
    if (!this.#ids.has(test) || this.#closed.has(test)) return;
    if (resourceUsage().maxRSS > this.#settings.memory_mb * 1024) kill(pid, "SIGKILL");
    const outcome = this.#outcome(test, this.#open.delete(test));
    this.#closed.add(test);
    this.#guard?.look();
    if (outcome.status === "pass") this.#witnesses.get(test)?.();
    this.#failed ||= !["pass", "skip"].includes(outcome.status);
    const fields = { id: this.#ids.get(test), group: this.#suites.has(test), ...outcome };
    this.#send("close", this.#allowance(), fields);
    if (this.#failed && this.#settings.fail_fast) kill(pid, "SIGKILL");
  }

  #allowance() {
    const inTest = [...this.#open].some((test) => !this.#suites.has(test));
    return inTest ? this.#settings.test_seconds : this.#settings.load_seconds;
  }

  #outcome(test, started) {
    // Older releases of Node do not excuse a failure inside a suite or a test that is marked todo.
    for (let outer = test.parent; outer && !test.passed; outer = outer.parent) {
      test.isTodo ||= outer.isTodo;
    }
    const skipped = test.skipped && (!test.error || !started);
    if (skipped || test.isTodo || test.filtered || test.expectFailure) return { status: "skip" };
    if (test.passed) return { status: "pass" };
    const isSuite = this.#suites.has(test);
    let { error } = test;
    if (error?.failureType === "subtestsFailed") {
      if (isSuite) return { status: "pass" }; // Its tests report their own failures.
      error = test.subtests.find((subtest) => subtest.error)?.error ?? error;
    }
    for (let outer = test.parent; outer && error?.failureType === "cancelledByParent"; ) {
      [error, outer] = [outer.error ?? error, outer.parent];
    }
    const reason = describe(error);
    if (isSuite || !started || error?.failureType === "hookFailed") {
      return { status: "error", ...reason };
    }
    return { status: reason.cause === "timeout" ? "timeout" : "fail", ...reason };
  }

  #noteError(error) {
    this.#lastError = error;
    this.#send("hint", null, describe(error));
  }

  // The event loop is empty. If a test is still waiting, Node would fail all later tests unrun.
  #onEmptyEventLoop() {
    this.#finished = true;
    if (!this.#open.size) return;
    const message = "waits for something that can never happen";
    this.#send("hint", null, { cause: "timeout", message });
    this.#silent = true;
  }

  #exiting(code) {
    // With this flag, Node exits after the last test, without waiting for an empty event loop.
    const isForced = process.execArgv.includes("--test-force-exit");
    if (!(this.#finished || isForced) || this.#open.size) return;
    this.#conduct?.finish();
    const error = this.#fileError ?? (code && !this.#failed && this.#lastError);
    const outcome = error ? { status: "error", ...describe(error) } : { status: "pass" };
    this.#send("close", null, { id: this.#settings.file, group: true, ...outcome });
    this.#send("end");
  }
}

// Processes and threads that a test starts inherit --require, but not the settings.
const handle = Number(process.env.CANONSET_SETTINGS);
if (handle) {
  delete process.env.CANONSET_SETTINGS;
  const settings = parse(readFileSync(handle, "utf8"));
  closeSync(handle);
  new Reporter(settings).listen();
}
