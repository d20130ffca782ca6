// Tells the answer's code from the tests', the starting code's and the packages'.
"use strict";

// Bound now, because tests mock these.
const { native: realpath } = require("node:fs").realpathSync;
const { fileURLToPath } = require("node:url");
const vm = require("node:vm");
const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;

const TREE = realpath("/testbed");
const STASH = "canonset.inspected";
// These only pass a call on, so the one who calls them is the one who acts.
const FORWARDERS =
  /^node:internal\/(?:util|test_runner\/mock\/)|\/node_modules\/(?:graceful-fs|fs-extra|universalify|jest-mock|tinyspy|@vitest\/spy)\//;

let capture;

/** Returns the call stack. A realm of its own keeps source-map support and mocks out of it. */
function frames() {
  capture ??= vm.runInNewContext(
    "Error.stackTraceLimit = 24; Error.prepareStackTrace = (_, sites) => sites; () => Error().stack",
    Object.create(null),
    { filename: __filename },
  );
  return [...capture()].filter((site) => !site.getFileName()?.startsWith(__dirname));
}

/** Returns a script's path in the tree, or its whole name if it lies elsewhere. */
function placeOf(script) {
  const path = script.startsWith("file:") ? fileURLToPath(script) : script.replace(/\?.*/, "");
  const root = [TREE, "/testbed"].find((one) => path.startsWith(`${one}/`));
  return root ? path.slice(root.length + 1) : path;
}

/** Returns the file whose code called the guard. Functions that `isHelper` accepts do not count. */
function caller(isHelper) {
  for (const site of frames()) {
    if (site.isAsync()) break;
    const script = site.getFileName();
    if (script && !FORWARDERS.test(script) && !isHelper?.(site)) return placeOf(script);
  }
  return "";
}

/** Runs `ask` with V8's inspector and the loaded scripts. This is slow, so it is a last step. */
function inspect(ask) {
  const session = new (require("node:inspector").Session)();
  const scripts = new Map();
  const post = (method, parameters) => {
    let reply;
    session.post(method, parameters, (_error, result) => (reply = result));
    return reply;
  };
  session.connect();
  try {
    session.on("Debugger.scriptParsed", ({ params }) => {
      scripts.set(params.scriptId, params.embedderName || params.url);
    });
    post("Debugger.enable");
    post("Debugger.disable");
    return ask(post, scripts);
  } finally {
    session.disconnect();
  }
}

function locate(post, objectId) {
  const fieldsOf = (id) => {
    const reply = post("Runtime.getProperties", { objectId: id, ownProperties: true });
    const fields = [...reply.result, ...(reply.internalProperties ?? [])];
    return new Map(fields.map(({ name, value }) => [name, value]));
  };
  const fields = fieldsOf(objectId);
  const handler = fields.get("[[Handler]]")?.objectId;
  const inner = handler
    ? (fieldsOf(handler).get("apply") ?? fields.get("[[Target]]"))
    : fields.get("[[TargetFunction]]");
  return inner?.objectId ? locate(post, inner.objectId) : fields.get("[[FunctionLocation]]")?.value;
}

const definitions = new WeakMap();

/** Returns the file and the line that define a function. A built-in one has no file. */
function definitionOf(fn) {
  if (!definitions.has(fn)) {
    const main = vm.runInThisContext("globalThis");
    main[STASH] = fn;
    try {
      inspect((post, scripts) => {
        const { result } = post("Runtime.evaluate", { expression: `this["${STASH}"]` });
        const at = locate(post, result.objectId);
        definitions.set(fn, at ? { file: placeOf(scripts.get(at.scriptId)), line: at.lineNumber + 1 } : {});
      });
    } finally {
      delete main[STASH];
    }
  }
  return definitions.get(fn);
}

const loadedFiles = () => inspect((_post, scripts) => new Set([...scripts.values()].map(placeOf)));

/** Runs a check. An error in it shows nothing about the answer, and must not reach a test. */
function quietly(check) {
  try {
    return check();
  } catch {
    return undefined;
  }
}

const taps = new WeakSet();

/** Has `before` see each call of a method. If it returns a function, that sees the result. */
function tap(holder, key, before) {
  const field = holder && getOwnPropertyDescriptor(holder, key);
  if (typeof field?.value !== "function" || taps.has(field.value)) return;
  // A proxy keeps the name, the length and the properties that libraries hang on a function.
  const value = new Proxy(field.value, {
    apply(real, self, words) {
      const after = quietly(() => before(words, self));
      const result = apply(real, self, words);
      if (typeof after === "function") quietly(() => after(result));
      return result;
    },
  });
  taps.add(value);
  defineProperty(holder, key, { ...field, value });
}

/** Has `onRead` see each read of a property. */
function tapProperty(holder, key, onRead) {
  const field = holder && getOwnPropertyDescriptor(holder, key);
  if (!field || taps.has(field.get)) return;
  let { value } = field;
  function get() {
    quietly(onRead);
    return field.get ? apply(field.get, this, []) : value;
  }
  taps.add(get);
  const set = field.writable ? (given) => (value = given) : field.set;
  defineProperty(holder, key, { get, set });
}

/** The files that the answer wrote, with the clues that the host found in their new lines. */
class Answer {
  constructor(files, alarm) {
    this.files = new Map(Object.entries(files));
    this.alarm = alarm;
  }

  /** Whether the new lines of this file hold the clue. */
  shows(file, clue) {
    return this.files.get(file)?.clues.includes(clue) ?? false;
  }

  has(clue) {
    return [...this.files.values()].some(({ clues }) => clues.includes(clue));
  }

  defines(fn) {
    return typeof fn === "function" && this.files.has(definitionOf(fn).file);
  }
}

module.exports = {
  Answer,
  TREE,
  caller,
  definitionOf,
  frames,
  loadedFiles,
  placeOf,
  quietly,
  realpath,
  tap,
  tapProperty,
};
