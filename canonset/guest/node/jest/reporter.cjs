// Reports the outcome of each file as a whole. runner.cjs reports its tests.
"use strict";

const { channel, failure, group, idOf, isWanted } = require("../settings.cjs");

const GRACE_MS = 1000; // How long to wait for an error after the last test.

module.exports = class Reporter {
  #file = "";

  onRunStart() {
    group("close", "", { status: "pass" });
    const late = (error) => group("close", this.#file, failure(error, "error"));
    // While a file runs, jest removes these listeners, and blames the test that is running.
    process.on("uncaughtException", late).on("unhandledRejection", late);
    process.on("uncaughtExceptionMonitor", (error) => channel.send("hint", null, failure(error)));
  }

  onTestStart(test) {
    if (isWanted(test.path)) group("open", (this.#file = idOf(test.path)));
  }

  onTestResult(test, { testExecError: error }, total) {
    if (!isWanted(test.path)) return;
    const outcome = error ? failure({ name: "Error", ...error, message: error.message }, "error") : {};
    group("close", idOf(test.path), { status: "pass", ...outcome });
    // With `bail` set, jest stops once it has counted that many failures.
    total.numFailedTests = 0;
  }

  onRunComplete() {
    process.on("exit", () => channel.send("end"));
    setTimeout(() => process.exit(), GRACE_MS).unref();
  }
};
