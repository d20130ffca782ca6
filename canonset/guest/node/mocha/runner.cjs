// Loads mocha's files one at a time, and turns off whatever would hide a test's result.
"use strict";

const { readFileSync, rmSync } = require("node:fs");
const { Channel, channel, failure, group, idOf, isWanted, settings, timeout, watchAnswer } =
  require("../settings.cjs");
const { Listener } = require("./listener.cjs");

const DEFAULT_TIMEOUT_MS = 2000;
const GRACE_MS = 1000; // How long to wait for an error after the last test.
const DECLARES_TESTS = /^\s*(?:describe|context|it|specify|suite|test)(?:\.\w+)?\s*\(/m;
const INTERFACE = ["describe", "context", "it", "specify", "suite", "test"];

// Bound now, because tests mock these.
const { exit } = process;
const { setTimeout } = globalThis;

const unselective = new Channel({ ...settings, only: [] });

/** A file without tests is loaded even if `tests` leaves it out, since it may set the others up. */
function isNeeded(file) {
  if (isWanted(file)) return true;
  return unselective.wanted(idOf(file)) && !DECLARES_TESTS.test(readFileSync(file, "utf8"));
}

/** Reports the loading of each file, and remembers those that fail. */
class Loading {
  #failures = [];

  constructor(mocha, guard) {
    delete process.env.CANONSET_MOCHA;
    rmSync(process.env.CANONSET_SETTINGS_FILE, { force: true });
    Object.assign(mocha.options, { forbidOnly: false, forbidPending: false });
    this.files = mocha.files.filter(isNeeded);
    mocha.suite.on("pre-require", (context, file) => {
      // The interface defines its functions anew for each file.
      guard?.watch("global", context, INTERFACE.filter((key) => Object.hasOwn(context, key)));
      group("open", idOf(file));
    });
    mocha.suite.on("post-require", (_context, file) => {
      guard?.look();
      group("close", idOf(file), { status: "pass" });
    });
    group("close", "", { status: "pass" });
  }

  failed(file, error) {
    console.error(error);
    this.#failures.push([idOf(file), failure(error, "error")]);
    group("close", ...this.#failures.at(-1));
  }

  finish() {
    if (!this.#failures.length) return group("open", ""); // Global fixtures come next.
    // A file that fails halfway leaves its hooks behind, and mocha inside its suite. Exiting with
    // such a file open makes the host start a new process, without the files that failed.
    const [id, reason] = this.#failures[0];
    group("open", id);
    channel.send("hint", null, reason);
    exit(1);
  }
}

function loadSeparately({ prototype }, guard) {
  const { loadFiles, loadFilesAsync } = prototype;
  prototype.loadFiles = function (done) {
    const loading = new Loading(this, guard);
    for (const file of loading.files) {
      this.files = [file];
      try {
        loadFiles.call(this);
      } catch (error) {
        loading.failed(file, error);
      }
    }
    this.files = loading.files;
    loading.finish();
    done?.();
  };
  if (!loadFilesAsync) return;
  prototype.loadFilesAsync = async function (...options) {
    const loading = new Loading(this, guard);
    for (const file of loading.files) {
      this.files = [file];
      await loadFilesAsync.apply(this, options).catch((error) => loading.failed(file, error));
    }
    this.files = loading.files;
    loading.finish();
  };
}

function runEveryTestOnce({ Runnable, Suite }) {
  const fix = (key, get) => Object.defineProperty(Suite.prototype, key, { get, set() {} });
  fix("_onlyTests", () => []);
  fix("_onlySuites", () => []);
  fix("_bail", () => false);
  Runnable.prototype.retries = () => 0;
  const { timeout: own } = Runnable.prototype;
  Runnable.prototype.timeout = function (...words) {
    return words.length ? own.apply(this, words) : timeout(own.call(this), DEFAULT_TIMEOUT_MS);
  };
}

function report(Mocha, guard) {
  let listener;
  const { run: runSuites } = Mocha.Runner.prototype;
  Mocha.Runner.prototype.run = function (...words) {
    if (!listener) listener = new Listener(this, guard); // A test may have a runner of its own.
    this.hasOnly = false; // mocha 3 keeps this apart from the suites.
    return runSuites.apply(this, words);
  };
  const { run } = Mocha.prototype;
  Mocha.prototype.run = function (done) {
    if (listener) return run.call(this, done);
    return run.call(this, (failures) => {
      process.on("uncaughtExceptionMonitor", (error) => listener?.failOutsideTests(error));
      watchAnswer()?.finish();
      process.on("exit", () => channel.send("end"));
      setTimeout(exit, GRACE_MS).unref();
      done?.(failures);
    });
  };
  process.on("uncaughtExceptionMonitor", (error) => channel.send("hint", null, failure(error)));
}

function install(Mocha) {
  let guard;
  if (settings.guarded) {
    // This wraps some of the functions that the guard remembers, so it comes first.
    watchAnswer()?.enter(globalThis).watchRequire();
    const { Guard } = require("../guard.cjs");
    guard = new Guard((id) => channel.send("alarm", null, { id }));
  }
  loadSeparately(Mocha, guard);
  runEveryTestOnce(Mocha);
  report(Mocha, guard);
  for (const name of ["Runner", "Runnable", "Suite", "Test", "Hook"]) {
    guard?.watch(name, Mocha[name].prototype);
  }
}

module.exports = { install };
