// The event channel and the rules for test ids, which all the JavaScript reporters share.
"use strict";

// Bound now, because tests mock these.
const { closeSync, constants, existsSync, fstatSync, openSync, statSync, writeSync } =
  require("node:fs");
const { stripVTControlCharacters } = require("node:util");
const { stringify } = JSON;

const PIPE = "/run/canonset/events";
// Node's `realpath` looks at the last plain `stat`, and follows no link if that was of a pipe.
const AS_BIGINT = { bigint: true };
const pipe = statSync(PIPE, AS_BIGINT);

const IMPORT_ERROR = /^(ERR_)?MODULE_NOT_FOUND$|^ERR_UNSUPPORTED_DIR_IMPORT$/;
const NOT_THERE = /not provide an export named|Named export .* not found|Cannot find (module|package)/;

const SHELL_COMPLAINT = /sh: (?:(?:line )?\d+: )?([\w./+-]+): (?:command )?not found/;
const MACHINES_PROGRAM = /^(?:\/(?:usr|opt|s?bin)\/.*|\w[\w.+-]*)(?<!\.(?:sh|py|[cm]?js))$/;
const FOLDERS = process.env.PATH?.split(":") ?? [];

/** Returns the program that this error failed to start, if the sandbox does not have it. */
function absentProgram(error, text) {
  const unstarted = [error, error?.cause].find(
    (one) => one?.code === "ENOENT" && String(one.syscall).startsWith("spawn"),
  );
  const name = unstarted?.path ?? SHELL_COMPLAINT.exec(text)?.[1];
  if (typeof name !== "string" || !MACHINES_PROGRAM.test(name)) return undefined;
  const places = name.startsWith("/") ? [name] : FOLDERS.map((folder) => `${folder}/${name}`);
  return places.some((place) => existsSync(place)) ? undefined : name;
}

/** Returns an error's cause and a one-line message. It may be serialised, or from another realm. */
function describe(error) {
  let text = "an error that cannot be printed";
  try {
    text = typeof error?.message === "string" ? `${error.name}: ${error.message}` : String(error);
    text = stripVTControlCharacters(text);
  } catch {}
  // Node's assertions end their first line with a colon, and put the values on the next ones.
  const lines = text.split("\n").map((line) => line.trim()).filter(Boolean);
  const values = lines.slice(1).filter((line) => line !== "+ actual - expected");
  const message = (lines[0]?.endsWith(":") ? [lines[0], ...values].join(" ") : lines[0]) ?? "";
  let cause = "exception";
  if (error?.name === "AssertionError" || error?.matcherResult) cause = "assertion";
  else if (IMPORT_ERROR.test(error?.code) || NOT_THERE.test(text)) cause = "import";
  return { cause, message: message.slice(0, 1000), absent: absentProgram(error, text) };
}

/** A test may have closed the descriptor, and its number may now belong to another file. */
function holdsPipe(fd) {
  try {
    const { dev, ino } = fstatSync(fd, AS_BIGINT);
    return dev === pipe.dev && ino === pipe.ino;
  } catch {
    return false;
  }
}

/** Sends events to the host, and decides which tests are wanted. */
class Channel {
  #settings;
  #ignored;
  #settled;
  #taken = new Map();

  constructor(settings) {
    this.#settings = settings;
    this.#ignored = new RegExp(settings.ignore);
    this.#settled = new Set(settings.settled);
    if (settings.evidence) require("./evidence.cjs").install(this, settings.evidence);
  }

  /** Writes the event synchronously, so that a busy loop or an exit loses nothing. */
  send(event, allow, fields) {
    const { token, fd } = this.#settings;
    const line = Buffer.from(`\n${token} ${allow ?? "-"} ${stringify({ event, ...fields })}\n`);
    const isOurs = holdsPipe(fd);
    const handle = isOurs ? fd : openSync(PIPE, constants.O_WRONLY);
    for (let done = 0; done < line.length; ) done += writeSync(handle, line, done);
    if (!isOurs) closeSync(handle);
  }

  /** Returns an id that no other test or suite has. */
  name(parent, title) {
    const plain = `${parent}::${title}`;
    let id = plain;
    let count = this.#taken.get(plain) ?? 1;
    while (this.#taken.has(id)) id = `${plain} #${++count}`;
    this.#taken.set(id, 1).set(plain, count);
    return id;
  }

  wanted(title) {
    const id = title.replaceAll("/tmp/testbed", "/testbed"); // as in layout.py's `with_testbed`
    if (this.#settled.has(id) || this.#ignored.test(id)) return false;
    const holds = (outer, inner) =>
      inner === outer || inner.startsWith(`${outer}::`) || inner.startsWith(`${outer}/`);
    const { only } = this.#settings;
    return !only.length || only.some((scope) => holds(scope, id) || holds(id, scope));
  }
}

module.exports = { Channel, describe };
