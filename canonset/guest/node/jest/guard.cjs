// Attaches the watch on the answer's code to the realm of one test file.
"use strict";

const { watchAnswer } = require("../settings.cjs");

const REGISTRY = Symbol.for("$$jest-matchers-object");

/** Call this once the realm has its `expect`. Only jest-circus has a `state`. */
function attach({ global: realm }, runtime, state) {
  const conduct = watchAnswer();
  if (!conduct) return;
  conduct.enter(realm).watchRuntime(runtime);
  conduct.watchExpect({ framework: "jest", realm, expect: realm.expect ?? {} });
  conduct.watchState(() => state, ["currentlyRunningTest"]);
  watchNames(realm);
}

/** jest adds these keys to its state only later, so call this again as each test begins. */
function watchNames(realm) {
  watchAnswer()?.watchState(() => realm[REGISTRY].state, ["currentTestName", "testPath"]);
}

module.exports = { attach, watchNames };
