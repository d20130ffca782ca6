// Runs jest-jasmine2, which was jest's default before 27, and reports each of its tests.
"use strict";

const { arrange, channel, failure, finished, idOf, settings, timeout, watchAnswer } =
  require("../settings.cjs");
const guard = require("./guard.cjs");

function outcomeOf({ status, failedExpectations: [first] }) {
  if (status === "passed") return { status: "pass" };
  if (status !== "failed") return { status: "skip" };
  const reason = failure(first?.error || first?.message);
  return first?.matcherName ? { ...reason, cause: "assertion" } : reason;
}

/** jasmine's own reporters are called too late to name a test that hangs, so this wraps the test. */
function follow(spec, id, realm) {
  const { onStart, resultCallback } = spec;
  spec.onStart = function (...words) {
    channel.send("open", settings.test_seconds, { id });
    const started = onStart.apply(this, words);
    guard.watchNames(realm);
    return started;
  };
  spec.resultCallback = function (result) {
    watchAnswer()?.look();
    finished(id, outcomeOf(result));
    return resultCallback.call(this, result);
  };
  channel.send("found", null, { ids: [id] });
}

function select(suite, parent, realm) {
  for (const child of suite.children) {
    const id = channel.name(parent, child.description);
    if (child.children) select(child, id, realm);
    else if (channel.wanted(id)) follow(child, id, realm);
    else child.disable();
  }
  arrange(suite.children, (child) => child.description);
}

/** Arranges to follow the tests of the file at `path`, as soon as it has declared them. */
function listen(environment, runtime, path) {
  const { requireModule } = runtime;
  runtime.requireModule = function (from, name, ...rest) {
    if (from !== path || name) return requireModule.call(this, from, name, ...rest);
    const { jasmine } = environment.global;
    jasmine.DEFAULT_TIMEOUT_INTERVAL = timeout(jasmine.DEFAULT_TIMEOUT_INTERVAL, 5000);
    guard.attach(environment, runtime);
    const exported = requireModule.call(this, from, name, ...rest);
    select(jasmine.getEnv().topSuite(), idOf(path), environment.global);
    watchAnswer()?.look();
    return exported;
  };
}

/** Returns jest's result for a file that was not run. jest takes a file with no test for a failure. */
function leftOut(path) {
  return {
    testFilePath: path,
    testResults: [{ status: "pending", title: "", ancestorTitles: [], failureMessages: [] }],
    numFailingTests: 0,
    numPassingTests: 0,
    numPendingTests: 1,
    snapshot: { added: 0, matched: 0, unchecked: 0, uncheckedKeys: [], unmatched: 0, updated: 0 },
  };
}

module.exports = { leftOut, listen };
