"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");

const { get, merge, set } = require("../lib/settings.js");

test("merge joins objects and replaces other values", () => {
  const target = { font: { size: 12, face: "mono" }, rulers: [80, 100], theme: "dark" };
  assert.equal(merge(target, { font: { size: 14 }, rulers: [72], theme: { id: null } }), target);
  assert.deepEqual(target, { font: { size: 14, face: "mono" }, rulers: [72], theme: { id: null } });
});

test("set makes the objects on its way", () => {
  const target = { a: { keep: 1, b: [5] } };
  assert.equal(set(target, "a.b.c.d", 2), target);
  assert.deepEqual(target, { a: { keep: 1, b: { c: { d: 2 } } } });
});

test("get falls back only when there is no value", () => {
  const target = { a: { off: null, list: ["x"] } };
  assert.equal(get(target, "a.off", 1), null);
  assert.equal(get(target, "a.list.0", 1), "x");
  for (const path of ["b", "a.off.deeper", "a.list.0.length"]) assert.equal(get(target, path, 1), 1);
});
