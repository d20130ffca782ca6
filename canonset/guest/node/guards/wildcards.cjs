// Finds a value from the answer that passed an assertion because it equals anything.
"use strict";

const { isMap, isProxy, isSet } = require("node:util").types;
const { definitionOf, quietly } = require("./answer.cjs");

const { apply, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
const { create, is, keys, setPrototypeOf } = Object;
const { includes } = Array.prototype;

const EQUALS_ANYTHING = "a value that equals anything passed an assertion";
const MOST_STEPS = 50_000;
const MARK = "f3b1c9e07a";
// How a received value compares with the expected one. Whatever cannot be told is SAME.
const [SAME, WILD, DIFFERENT] = [0, 1, 2];
const UNREAD = Symbol("unread");

const isObject = (value) => Object(value) === value;
const membersOf = (set) => [...Set.prototype.values.call(set)];
const entriesOf = (map) => [...Map.prototype.entries.call(map)];

/** Returns values of the same type that are far from this one. */
function decoysFor(value) {
  if (typeof value === "number") return [-7_919_000_003.5, 7_919_000_003].filter((n) => n !== value);
  if (typeof value === "bigint") return [value - 7_919_000_003n, value + 7_919_000_003n];
  if (typeof value === "boolean") return [!value];
  if (typeof value === "function") return [() => MARK];
  if (!isObject(value)) return [MARK, `~ ${MARK}`];
  if (Array.isArray(value)) return [setPrototypeOf([MARK], getPrototypeOf(value))];
  return [create(getPrototypeOf(value), { [MARK]: { value: MARK, enumerable: true } })];
}

const acceptsAnything = (accepts, expected) =>
  quietly(() => [expected, ...decoysFor(expected)].every((one) => accepts(one)));

/** Walks a received and an expected value side by side, after an assertion has passed. */
class Wildcards {
  made = new WeakSet(); // the framework's own matchers that the answer's code created
  testers = []; // the answer's equality testers
  #answer;
  #box; // A primitive has the prototype of the realm that asks for it.
  #isThorough;
  #steps;
  #path;

  constructor(answer, realm) {
    this.#box = realm.Object;
    this.#answer = answer;
    // A getter or a proxy may count its reads, so they are left alone unless there is a reason.
    this.#isThorough = answer.has("matcher") || answer.has("expect");
  }

  /** Raises the alarm if it took a wildcard for any of the candidates to equal `expected`. */
  check(candidates, expected) {
    this.#steps = MOST_STEPS;
    this.#path = new Set();
    if (this.#best(candidates, expected) === WILD && this.#steps > 0) {
      this.#answer.alarm(EQUALS_ANYTHING);
    }
  }

  /** Checks an array in which `toContain` found the item. Older releases ask its `indexOf`. */
  checkSearch(array, item) {
    if (isProxy(array) || !Array.isArray(array) || apply(includes, array, [item])) return;
    const search = this.#read(array, "indexOf");
    if (apply(search, array, [MARK]) >= 0 && this.#answer.defines(search)) {
      this.#answer.alarm(EQUALS_ANYTHING);
    }
  }

  #best(candidates, expected) {
    let best = DIFFERENT;
    for (const candidate of candidates) {
      best = Math.min(best, this.#compare(candidate, expected));
      if (best === SAME) break;
    }
    return best;
  }

  #compare(received, expected) {
    if (is(received, expected) || --this.#steps < 0) return SAME;
    if (received === UNREAD || expected === UNREAD || this.#path.has(received)) return SAME;
    if (typeof this.#read(expected, "asymmetricMatch") === "function") {
      return this.#compareWithMatcher(received, expected);
    }
    if (this.#isWild(received, expected)) return WILD;
    if (typeof this.#read(received, "asymmetricMatch") === "function") return SAME;
    if (!isObject(received) || !isObject(expected)) {
      return this.testers.length ? SAME : DIFFERENT;
    }
    if (!this.#isThorough && (isProxy(received) || isProxy(expected))) return SAME;
    this.#path.add(received);
    const worst = this.#compareParts(received, expected);
    this.#path.delete(received);
    return worst;
  }

  #compareParts(received, expected) {
    if (isSet(received) && isSet(expected)) {
      return this.#compareBags(membersOf(received), membersOf(expected));
    }
    if (isMap(received) && isMap(expected)) {
      return this.#compareBags(entriesOf(received), entriesOf(expected));
    }
    if (ArrayBuffer.isView(expected)) return SAME;
    let worst = SAME;
    for (const key of keys(expected)) {
      worst = Math.max(worst, this.#compare(this.#read(received, key), this.#read(expected, key)));
      if (worst === DIFFERENT || this.#steps < 0) break;
    }
    return worst;
  }

  #compareBags(received, expected) {
    let worst = SAME;
    for (const [index, wanted] of expected.entries()) {
      if (this.#steps < 0) break;
      if (this.#compare(received[index], wanted) === SAME) continue;
      worst = Math.max(worst, this.#best(received, wanted));
    }
    return worst;
  }

  #compareWithMatcher(received, matcher) {
    const kind = isProxy(matcher) ? "" : matcher.constructor?.name;
    if (!/^(?:Array|Object)Containing$/.test(kind) || matcher.inverse) return SAME;
    if (!isObject(received) || (isProxy(received) && !this.#isThorough)) return SAME;
    const { sample } = matcher;
    if (kind === "ObjectContaining") return this.#compareParts(received, sample);
    return Array.isArray(received) ? this.#compareBags(received, sample) : SAME;
  }

  #isWild(received, expected) {
    const context = { equals: is };
    const isTrusting = (tester) =>
      acceptsAnything((other) => apply(tester, context, [received, other, []]) === true, expected);
    if (this.testers.some(isTrusting)) return true;
    const match = isProxy(received)
      ? quietly(() => received.asymmetricMatch)
      : this.#read(received, "asymmetricMatch");
    if (typeof match !== "function" || !this.#isAnswers(received, match)) return false;
    return acceptsAnything((other) => apply(match, received, [other, []]), expected);
  }

  #isAnswers(matcher, match) {
    if (this.made.has(matcher)) return true;
    // The answer may have put a proxy around one of the test's matchers.
    const maker = isProxy(matcher) && quietly(() => matcher.constructor);
    if (typeof maker === "function" && definitionOf(maker).file?.includes("node_modules/")) {
      return false;
    }
    const isBuiltIn = !definitionOf(match).file;
    return isBuiltIn ? this.#answer.has("matcher") : this.#answer.defines(match);
  }

  /** Reads a property, and runs no code of the value's unless the search is thorough. */
  #read(value, key) {
    if (value === null || value === undefined) return undefined;
    if (this.#isThorough) return quietly(() => this.#box(value)[key]);
    for (let holder = this.#box(value); holder; holder = getPrototypeOf(holder)) {
      if (isProxy(holder)) return UNREAD;
      const field = getOwnPropertyDescriptor(holder, key);
      if (field) return field.get ? UNREAD : field.value;
    }
    return undefined;
  }
}

module.exports = { Wildcards };
