// Watches what the answer's own code does to pass its tests. Each part is loaded only if the
// answer's text gives a reason for it.
"use strict";

const Module = require("node:module");
const { Answer, caller, quietly, tap, tapProperty } = require("./answer.cjs");

const NAME_KEYS = ["name", "title", "fullName", "fullTestName"];
// The frameworks' own ways to give a test's name.
const GIVES_A_NAME = /^(?:get )?(?:name|(?:get)?[fF]ullName|fullTitle|titlePath)$/;

/** The checks that all the JavaScript runners share. None of its methods throws. */
class Conduct {
  #answer;
  #reads;
  #coercion;
  #expect;

  constructor({ answer: files, test_files: tests }, alarm) {
    const raised = new Set();
    const once = (what) => raised.has(what) || (raised.add(what), alarm(what));
    const answer = (this.#answer = new Answer(files, once));
    const imports = Object.values(files).some((file) => file.imports.length);
    if (imports || ["reads", "spawns", "requires", "caller"].some((clue) => answer.has(clue))) {
      this.#reads = quietly(() => new (require("./reads.cjs").Reads)(answer, tests));
    }
    if (answer.has("coerces")) {
      this.#coercion = quietly(() => new (require("./coercion.cjs").Coercion)(answer));
    }
  }

  /** Watches the realm in which the tests run. */
  enter(realm) {
    quietly(() => this.#reads?.watchCallers(realm));
    return this;
  }

  /** Watches Node's own `require`. */
  watchRequire() {
    if (!this.#answer.has("requires")) return this;
    tap(Module.prototype, "require", ([name], module) => {
      this.#reads.required(module.filename, () => Module._resolveFilename(name, module));
    });
    return this;
  }

  /** Watches jest's `require`. */
  watchRuntime(runtime) {
    if (!this.#answer.has("requires")) return;
    tap(Object.getPrototypeOf(runtime), "requireModuleOrMock", ([from, name]) => {
      this.#reads.required(from, () => Module.createRequire(from).resolve(name));
    });
  }

  watchExpect(options) {
    this.#expect = quietly(() => new (require("./expect.cjs").Expect)(this.#answer, options));
  }

  /** Watches the properties of a framework's state that say which test is running. */
  watchState(getState, keys, clue = "state") {
    if (this.#answer.has(clue)) quietly(() => this.#watchKeys(getState(), keys, clue));
  }

  /** Watches the object that stands for a test. */
  watchTest(test) {
    if (this.#answer.has("test")) quietly(() => this.#watchKeys(test, NAME_KEYS, "test"));
  }

  look() {
    quietly(() => this.#expect?.look());
  }

  /** Makes the checks that must wait until a file's tests are over. */
  finish() {
    this.look();
    quietly(() => this.#reads?.finish());
    quietly(() => this.#coercion?.finish());
  }

  #watchKeys(holder, keys, clue) {
    const isHelper = (site) =>
      GIVES_A_NAME.test(site.getFunctionName()) && /^node:|node_modules/.test(site.getFileName());
    for (const key of keys) {
      tapProperty(holder, key, () => {
        if (!this.#answer.shows(caller(isHelper), clue)) return;
        this.#answer.alarm("its code asked which test is running");
      });
    }
  }
}

module.exports = { Conduct };
