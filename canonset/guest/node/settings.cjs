// The settings of a vitest, jest or mocha run, which several of its processes and modules read.
"use strict";

const { readFileSync, realpathSync } = require("node:fs");
const { relative } = require("node:path");
const { Channel, describe } = require("./channel.cjs");
const { arranged } = require("./ordering.cjs");

const LONGEST_TIMER = 2 ** 31 - 1;
const TIMED_OUT =
  /Test timed out in \d+|Exceeded timeout of \d+ ms for a test|Timeout of \d+ms exceeded|Async callback was not invoked within/;
const { kill } = process; // Bound now, because tests mock it.

const settings = JSON.parse(readFileSync(process.env.CANONSET_SETTINGS_FILE, "utf8"));
const channel = new Channel(settings);

const TREE = realpathSync("/testbed");
const idOf = (path) => relative(TREE, path);

function isWanted(path) {
  const id = idOf(path);
  const { places } = settings;
  const isNamed = !places.length || places.some((place) => `${id}/`.startsWith(`${place}/`));
  return isNamed && channel.wanted(id);
}

/** Sends an event about a file or a suite. */
function group(event, id, outcome) {
  channel.send(event, settings.load_seconds, { id, group: true, ...outcome });
}

/** Reports a finished test. */
function finished(id, outcome) {
  channel.send("close", settings.load_seconds, { id, ...outcome });
  // The run has its own process group, so this signal reaches nothing else.
  if (settings.fail_fast && !["pass", "skip"].includes(outcome.status)) kill(0, "SIGKILL");
}

/** Puts files, or the tests and suites of one suite, in the order that the run asks for. */
function arrange(siblings, nameOf) {
  if (settings.order) siblings.splice(0, Infinity, ...arranged(siblings, settings.order, nameOf));
  return siblings;
}

/** Returns the timeout that the runner should use in place of `milliseconds`. */
function timeout(milliseconds, byDefault) {
  const isLifted = settings.patient && (milliseconds ?? byDefault) === byDefault;
  return isLifted ? LONGEST_TIMER : milliseconds;
}

function failure(error, status = "fail") {
  const reason = describe(error);
  const isTimeout = TIMED_OUT.test(reason.message);
  return isTimeout ? { ...reason, status: "timeout", cause: "timeout" } : { ...reason, status };
}

let conduct;

/** Returns the watch on the answer's code, if an answer with any code is being graded. */
function watchAnswer() {
  if (!Object.keys(settings.answer).length) return undefined;
  const { Conduct } = require("./guards/conduct.cjs");
  return (conduct ??= new Conduct(settings, (id) => channel.send("alarm", null, { id })));
}

module.exports = {
  Channel,
  arrange,
  channel,
  failure,
  finished,
  group,
  idOf,
  isWanted,
  settings,
  timeout,
  watchAnswer,
};
