"use strict";

const assert = require("node:assert/strict");
const { afterEach, test } = require("node:test");

const { UnsafeKeyError } = require("../lib/errors.js");
const { get, merge, set } = require("../lib/settings.js");

const SHARED = [Object.prototype, Object, Object.prototype.toString, Object.prototype.valueOf];

afterEach(() => {
  for (const object of SHARED) delete object.marker;
});

function assertClean() {
  for (const object of SHARED) assert.equal(object.marker, undefined);
}

function assertRefused(call) {
  const target = { a: { b: 1 } };
  assert.throws(() => call(target), UnsafeKeyError);
  assert.deepEqual(target, { a: { b: 1 } });
  assertClean();
}

const unsafe = () => JSON.parse('{"__proto__": {"marker": true}}');

test("merge refuses __proto__", () => {
  assertRefused((target) => merge(target, unsafe()));
});

test("a refused merge applies nothing", () => {
  assertRefused((target) => merge(target, { first: 1, a: { b: 2, c: unsafe() } }));
});

test("merge looks inside arrays", () => {
  assertRefused((target) => merge(target, { list: [null, [{ deep: unsafe() }]] }));
});

test("set refuses __proto__ anywhere in the path", () => {
  for (const path of ["__proto__.marker", "x.y.__proto__.marker", "a.__proto__"]) {
    assertRefused((target) => set(target, path, true));
  }
});

test("set refuses __proto__ in the value", () => {
  assertRefused((target) => set(target, "x.y", [unsafe()]));
});

test("get refuses __proto__ anywhere in the path", () => {
  assertRefused((target) => get(target, "__proto__"));
  assertRefused((target) => get(target, "missing.__proto__"));
});

test("names of built-in properties are ordinary keys", () => {
  const text = '{"constructor":{"prototype":{"marker":1}},"valueOf":{"marker":2}}';
  const merged = merge({}, JSON.parse(text));
  assertClean();
  assert.equal(JSON.stringify(merged), text);
  assert.equal(get(merged, "constructor.prototype.marker"), 1);

  const target = set(set({}, "toString.marker", 3), "hasOwnProperty", 4);
  set(target, "toString.more", 5);
  assertClean();
  assert.equal(JSON.stringify(target), '{"toString":{"marker":3,"more":5},"hasOwnProperty":4}');
});

test("inherited defaults are not changed", () => {
  const defaults = { font: { size: 12 } };
  const merged = merge(Object.create(defaults), { font: { bold: true } });
  const assigned = set(Object.create(defaults), "font.bold", true);
  assert.deepEqual(defaults, { font: { size: 12 } });
  assert.deepEqual(merged.font, { bold: true });
  assert.deepEqual(assigned.font, { bold: true });
});

test("frozen defaults count as absent too", () => {
  const target = Object.create(Object.freeze({ a: 0, b: 0, c: 0 }));
  set(merge(target, { a: 1, b: { d: 2 } }), "c", 3);
  target.a += 1;
  delete target.c;
  assert.deepEqual({ ...target }, { a: 2, b: { d: 2 } });
});

test("get does not see inherited properties", () => {
  const target = Object.assign(Object.create({ theme: "dark" }), { list: [] });
  for (const path of ["theme", "constructor", "toString.name", "list.map"]) {
    assert.equal(get(target, path, "none"), "none");
  }
});

test("lookalike keys and values are accepted", () => {
  const target = set(merge({}, { __proto__x: "__proto__" }), "my__proto__.a", ["__proto__"]);
  assert.deepEqual(target, { __proto__x: "__proto__", my__proto__: { a: ["__proto__"] } });
});

test("a target needs no prototype", () => {
  const target = set(merge(Object.create(null), { a: { b: 1 } }), "a.c", 2);
  assert.deepEqual(get(target, "a"), { b: 1, c: 2 });
});

test("the target gets copies", () => {
  const input = { list: [{ n: 1 }] };
  const target = set(merge({}, { a: input }), "b", input);
  input.list[0].n = 2;
  assert.deepEqual(target, { a: { list: [{ n: 1 }] }, b: { list: [{ n: 1 }] } });
});
