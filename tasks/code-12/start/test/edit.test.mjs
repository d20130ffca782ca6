import assert from "node:assert/strict";
import { test } from "node:test";

import { apply, normalize } from "../src/edit.mjs";

test("apply keeps, inserts and deletes", () => {
  assert.equal(apply("hello", [2, "y", -3]), "hey");
  assert.equal(apply("hello", [-1, "j", 4, "!"]), "jello!");
});

test("apply refuses a text of the wrong length", () => {
  assert.throws(() => apply("hello", [4]), RangeError);
  assert.throws(() => apply("hello", [4, -2]), RangeError);
});

test("normalize joins steps and puts insertions before deletions", () => {
  assert.deepEqual(normalize([1, "", 2, -1, "a", 0, -2, "b", 1]), [3, "ab", -3, 1]);
  assert.deepEqual(normalize([0, ""]), []);
});
