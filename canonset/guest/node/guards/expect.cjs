// Watches the `expect` of jest or vitest: what passes its matchers, and what the answer does to it.
"use strict";

const assert = require("node:assert");
const { isProxy, isSet } = require("node:util").types;
const { caller, quietly, tap } = require("./answer.cjs");
const { Wildcards } = require("./wildcards.cjs");

const { getOwnPropertyDescriptor, ownKeys } = Reflect;

const REGISTRY = Symbol.for("$$jest-matchers-object");
const DECLARERS = ["test", "it", "describe"];
const CONTROLS = /^(?:extend|add\w+|[gs]etState|(?:has)?[aA]ssertions|soft|poll|assert|fail|unreachable|extract\w+)$/;
const NEVER_THERE = "f3b1c9e07a";

const callsOf = (spy) => spy.mock.calls;
const resultsOf = (spy) => spy.mock.results.map((result) => result.value);

function propertyOf(value, path) {
  const steps = Array.isArray(path) ? path : path.split(/[.[\]]+/).filter(Boolean);
  return steps.reduce((holder, key) => getOwnPropertyDescriptor(holder, key)?.value, value);
}

// Each gives the values of which one had to be equal, and what to.
const COMPARISONS = [
  [/^to(?:(?:Strict)?Equal|MatchObject)$/, (value, [wanted]) => [[value], wanted]],
  [/^toContainEqual$/, (all, [wanted]) => [isPlainCollection(all) ? [...all] : [], wanted]],
  [/^toHaveProperty$/, (value, [path, ...rest]) => [rest.length ? [propertyOf(value, path)] : [], rest[0]]],
  [/^to(?:HaveBeen|Be)Called(?:ExactlyOnce)?With$/, (spy, words) => [callsOf(spy), words]],
  [/^(?:toHaveBeenL|l)astCalledWith$/, (spy, words) => [callsOf(spy).slice(-1), words]],
  [/^(?:toHaveBeenN|n)thCalledWith$/, (spy, [n, ...words]) => [[callsOf(spy)[n - 1]], words]],
  [/^to(?:HaveReturned|Return)With$/, (spy, [wanted]) => [resultsOf(spy), wanted]],
  [/^(?:toHaveL|l)astReturnedWith$/, (spy, [wanted]) => [resultsOf(spy).slice(-1), wanted]],
  [/^(?:toHaveN|n)thReturnedWith$/, (spy, [n, wanted]) => [[resultsOf(spy)[n - 1]], wanted]],
];

const isPlainCollection = (value) => !isProxy(value) && (Array.isArray(value) || isSet(value));

// The matchers rely on these. A polyfill may replace one, so each comes with a lie to catch it in.
const builtIns = ({ Array: List, Object: Thing, String: Text }) => [
  ["Object.is", Thing, "is", (fn) => fn(1, 2) || fn("a", "b")],
  ["Array.prototype.indexOf", List.prototype, "indexOf", (fn) => fn.call([1], NEVER_THERE) >= 0],
  ["Array.prototype.includes", List.prototype, "includes", (fn) => fn.call([1], NEVER_THERE)],
  ["String.prototype.includes", Text.prototype, "includes", (fn) => fn.call("a", NEVER_THERE)],
];

/** Watches one `expect`, in the realm that runs the tests. */
class Expect {
  #answer;
  #wildcards;
  #expect;
  #matchers;
  #watched = [];
  #declarers = [];

  /** `matchers` holds the matchers by name. jest keeps them in a registry. */
  constructor(answer, { realm, expect, matchers = realm[REGISTRY].matchers, framework }) {
    this.#answer = answer;
    this.#wildcards = new Wildcards(answer, realm);
    this.#expect = expect;
    this.#matchers = matchers;
    for (const name of Object.getOwnPropertyNames(matchers)) this.#tapMatcher(name, STYLES[framework]);
    if (answer.has("expect")) this.#tapExtensions();
    const entries = (name, holder, keys = ownKeys(holder)) =>
      keys.map((key) => ({ name: name + String(key), holder, key, value: valueAt(holder, key) }));
    this.#declarers = entries("", realm, DECLARERS).filter(({ value }) => value);
    this.#watched = [
      ...entries("", realm, ["expect"]),
      ...entries("the matcher ", matchers),
      ...entries("expect.", expect),
      ...entries("assert.", assert),
      ...entries("assert.strict.", assert.strict),
    ].filter(({ value }) => typeof value === "function");
    for (const [name, holder, key, lies] of builtIns(realm)) {
      this.#watched.push({ name, holder, key, lies, value: holder[key] });
    }
  }

  /** Looks for what the answer has replaced. `test` and its like count only before a test runs. */
  look() {
    for (const entry of [...this.#declarers.splice(0), ...this.#watched]) {
      const value = valueAt(entry.holder, entry.key);
      if (value === entry.value) continue;
      entry.value = value;
      if (entry.lies && !quietly(() => entry.lies(value))) continue;
      if (this.#answer.defines(value)) this.#answer.alarm(`${entry.name} was replaced`);
    }
  }

  #tapMatcher(name, style) {
    const compared = COMPARISONS.find(([names]) => names.test(name))?.[1];
    if (!compared && name !== "toContain") return;
    tap(this.#matchers, name, (given, self) => {
      const { isNegated, received, words, passed } = style(self, given);
      if (isNegated) return undefined;
      return (result) => {
        if (!passed(result)) return;
        if (compared) this.#wildcards.check(...compared(received, words));
        else this.#wildcards.checkSearch(received, words[0]);
      };
    });
  }

  #tapExtensions() {
    const isAnswer = () => this.#answer.shows(caller(), "expect");
    this.#tapFactories(isAnswer);
    tap(this.#expect, "addEqualityTesters", ([testers]) => {
      if (isAnswer()) this.#wildcards.testers.push(...testers);
    });
    // A new matcher may be what the task asks for, so only those of the framework are kept from it.
    const builtIn = new Set(ownKeys(this.#matchers));
    tap(this.#expect, "extend", ([matchers]) => {
      for (const name of isAnswer() ? Object.keys(matchers) : []) {
        if (builtIn.has(name)) this.#answer.alarm(`the matcher ${name} was replaced`);
      }
      return () => this.#tapFactories(isAnswer);
    });
  }

  /** Notes which matchers, such as `expect.anything()`, the answer creates. */
  #tapFactories(isAnswer) {
    const note = () => isAnswer() && ((matcher) => this.#wildcards.made.add(matcher));
    for (const holder of [this.#expect, this.#expect.not ?? {}]) {
      for (const key of Object.keys(holder)) if (!CONTROLS.test(key)) tap(holder, key, note);
    }
  }
}

const valueAt = (holder, key) => getOwnPropertyDescriptor(holder, key)?.value;

// How each framework calls a matcher.
const STYLES = {
  jest: (context, [received, ...words]) => ({
    isNegated: context.isNot,
    received,
    words,
    passed: (result) => result.pass,
  }),
  // A chai assertion throws if it fails.
  vitest: ({ __flags: flags }, words) => ({
    isNegated: flags.negate,
    received: flags.object,
    words,
    passed: () => true,
  }),
};

module.exports = { Expect };
