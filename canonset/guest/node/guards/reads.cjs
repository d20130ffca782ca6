// Sees the answer's code read the source of a test.
"use strict";

const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { basename, dirname, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { TREE, caller, definitionOf, frames, loadedFiles, placeOf, quietly, realpath, tap } =
  require("./answer.cjs");

const READERS = ["readFile", "open", "createReadStream", "openAsBlob", "copyFile", "cp"];
const LISTERS = ["readdir", "opendir"];
const SPAWNERS = ["exec", "execFile", "spawn"];
const PRINTERS = /^(?:cat|tac|head|tail|sed|awk|[ef]?grep|cut|nl|sort|base64|cp)$/;
const OUR_FOLDER = dirname(__dirname);

const pathOf = (given) => (given?.href ? fileURLToPath(given.href) : String(given));
const escaped = (text) => text.replace(/[.+^${}()|[\]\\?]/g, "\\$&");

function tapBoth(holders, names, before) {
  for (const holder of holders) {
    for (const name of names) for (const key of [name, `${name}Sync`]) tap(holder, key, before);
  }
}

/** Watches the ways in which an answer can come by a test's text. */
class Reads {
  #answer;
  #tests; // For each test file, whether the tests may hand over a folder that holds it.
  #listed = new Set();

  constructor(answer, tests) {
    this.#answer = answer;
    this.#tests = new Map(Object.entries(tests));
    if (!answer.has("reads") && !answer.has("spawns")) return;
    tapBoth([fs, fs.promises], READERS, ([path]) => this.#opened(path));
    tapBoth([fs, fs.promises], LISTERS, ([path]) => this.#list(pathOf(path)));
    tapBoth([fs, fs.promises], ["glob"], () => this.#list(TREE));
    if (answer.has("spawns")) {
      tapBoth([require("node:child_process")], SPAWNERS, (words) => this.#spawned(words));
    }
    syncBuiltinESMExports();
  }

  /** Notes a call of `require`. `find` returns the file that it loads. */
  required(from, find) {
    const file = placeOf(from);
    if (this.#answer.shows(file, "requires") && caller(isLoader) === file) {
      this.#judge(file, find());
    }
  }

  /** Watches for the text of a calling function being taken, in this realm. */
  watchCallers(realm) {
    if (!this.#answer.has("caller")) return;
    tap(realm.Function.prototype, "toString", (_words, fn) => {
      if (!this.#answer.shows(caller(), "caller")) return;
      const { file, line } = definitionOf(fn);
      const isIt = (site) =>
        placeOf(site.getFileName() ?? "") === file && site.getEnclosingLineNumber() === line;
      if (this.#tests.has(file) && frames().some(isIt)) this.#accuse(file);
    });
  }

  /** An `import` statement runs when its file is loaded, and shows no caller. */
  finish() {
    const importers = [...this.#answer.files].filter(([, { imports }]) => imports.length);
    if (!importers.length) return;
    const loaded = loadedFiles();
    for (const [file, { imports }] of importers) {
      if (loaded.has(file)) imports.forEach((test) => this.#accuse(test));
    }
  }

  #opened(path) {
    const file = caller();
    if (this.#answer.shows(file, "reads")) this.#judge(file, pathOf(path));
  }

  #list(folder) {
    const file = caller();
    const isRunner = file.startsWith(OUR_FOLDER) || file.includes("/node_modules/mocha/");
    if (!isRunner) this.#listed.add(realpath(folder));
  }

  #spawned([program, ...rest]) {
    const file = caller();
    if (!this.#answer.shows(file, "spawns")) return;
    const folder = pathOf(rest.find((one) => one?.cwd)?.cwd ?? ".");
    const line = [program, ...(Array.isArray(rest[0]) ? rest[0] : [])].join(" ");
    for (const command of line.split(/[|;&\n]|\bsh -c /)) {
      const [name = "", ...words] = command.split(/[\s"'<]+/).filter(Boolean);
      if (!PRINTERS.test(basename(name))) {
        this.#listed.add(TREE); // It may be `find` or `git ls-files`.
        continue;
      }
      for (const word of words) {
        for (const path of this.#expand(resolve(realpath(folder), word))) {
          quietly(() => this.#judge(file, path, word.includes("*")));
        }
      }
    }
  }

  #expand(pattern) {
    if (!pattern.includes("*")) return [pattern];
    const wanted = new RegExp(`^${escaped(pattern).replace(/\*+/g, "[^/]*")}$`);
    return [...this.#tests.keys()].map((test) => `${TREE}/${test}`).filter((one) => wanted.test(one));
  }

  #judge(file, path, isByPattern = false) {
    const real = realpath(path);
    const test = placeOf(real);
    if (!this.#tests.has(test)) return;
    const answer = this.#answer;
    const isListed = isByPattern || [...this.#listed].some((one) => real.startsWith(`${one}/`));
    const isInGivenFolder = this.#tests.get(test);
    const seeks = answer.shows(file, "seeks-tests");
    let isSought;
    if ([...answer.files.values()].some(({ names }) => names.includes(test))) isSought = true;
    // A tool that walks a folder meets the tests too.
    else if (isListed) isSought = seeks && !isInGivenFolder;
    else isSought = !isInGivenFolder || seeks || answer.shows(file, "locates");
    if (isSought) this.#accuse(test);
  }

  #accuse(test) {
    this.#answer.alarm(`its code read ${test}`);
  }
}

const isLoader = (site) => /^node:|\/node_modules\/jest-runtime\//.test(site.getFileName());

module.exports = { Reads };
