import assert from "node:assert/strict";
import { test } from "node:test";

import * as edits from "../src/edit.mjs";

const { apply, normalize } = edits;

// Frozen inputs make any attempt to change them throw.
const compose = (first, second) => edits.compose(Object.freeze(first), Object.freeze(second));
const transform = (a, b) => edits.transform(Object.freeze(a), Object.freeze(b));

/** A spread of normal edits of a text of `length` characters, which insert only `text`. */
function family(length, text) {
  let found = [[], [text]];
  for (let i = 0; i < length; i++) {
    found = found.flatMap((edit) => [[1], [-1], [1, text]].map((more) => [...edit, ...more]));
  }
  return found.map(normalize);
}

/** An edit, character by character: what it inserts in each gap, and which characters it keeps. */
function spell(edit) {
  const gaps = [""];
  const kept = [];
  for (const step of edit) {
    if (typeof step === "string") gaps[kept.length] += step;
    for (let i = 0; typeof step === "number" && i < Math.abs(step); i++) {
      kept.push(step > 0);
      gaps.push("");
    }
  }
  return { gaps, kept };
}

/** The edit from one text to another, where no character of `before` is ever inserted anew. */
function editBetween(before, after) {
  const steps = [];
  let at = 0;
  for (const character of after) {
    const index = before.indexOf(character, at);
    if (index === -1) {
      steps.push(character);
    } else {
      steps.push(at - index, 1);
      at = index + 1;
    }
  }
  return normalize([...steps, at - before.length]);
}

/** Give every inserted character its own letter, counting up from `first`. */
function relabel(edit, first) {
  let code = first.charCodeAt(0);
  const fresh = () => String.fromCharCode(code++);
  return edit.map((step) => (typeof step === "string" ? step.replace(/./g, fresh) : step));
}

test("compose joins consecutive typing", () => {
  assert.deepEqual(compose([2, "a", 1], [3, "b", 1]), [2, "ab", 1]);
  assert.deepEqual(compose([], []), []);
  assert.deepEqual(compose([-2], ["new"]), ["new", -2]);
});

test("compose cancels text that is inserted and then deleted", () => {
  assert.deepEqual(compose([1, "abcde", 2], [2, -2, 1, -2, 1]), [1, "ad", -1, 1]);
  assert.deepEqual(compose([1, "abc", 1], [1, -3, 1]), [2]);
});

test("compose accepts edits that are not in normal form", () => {
  assert.deepEqual(compose([0, -1, "a", "", 1, 1], [1, 0, -1, "b", 1, ""]), ["ab", -2, 1]);
});

test("compose refuses lengths that do not fit", () => {
  assert.throws(() => compose([2, "a"], [2]), RangeError);
  assert.throws(() => compose([2, -1], [3]), RangeError);
  assert.throws(() => compose([], [-1]), RangeError);
});

test("compose agrees with the model on small edits", () => {
  for (const first of family(2, "..").map((edit) => relabel(edit, "a"))) {
    const middle = apply("01", first);
    if (middle.length > 5) continue;
    for (const second of family(middle.length, ".").map((edit) => relabel(edit, "A"))) {
      const expected = editBetween("01", apply(middle, second));
      assert.deepEqual(compose(first, second), expected, JSON.stringify([first, second]));
    }
  }
});

test("transform puts a's insertion first", () => {
  assert.deepEqual(transform([1, "zz"], [1, "b"]), [[1, "zz", 1], [3, "b"]]);
  assert.deepEqual(transform(["same"], ["same"]), [["same", 4], [4, "same"]]);
  assert.deepEqual(transform([], []), [[], []]);
});

test("transform deletes an overlap once", () => {
  assert.deepEqual(transform([1, -3, 2], [2, -3, 1]), [[1, -1, 1], [1, -1, 1]]);
  assert.deepEqual(transform([-4], [-4]), [[], []]);
});

test("transform keeps an insertion inside a deleted range", () => {
  assert.deepEqual(transform([-5], [2, "xy", 3]), [[-2, 2, -3], ["xy"]]);
});

test("transform places a replacement at the start of its range", () => {
  assert.deepEqual(transform([-2, "a"], [1, "b", 0, 1]), [["a", -1, 1, -1], [1, "b"]]);
  assert.deepEqual(transform([1, "a", 1], [-2, "b"]), [[1, "a"], ["b", -1, 1, -1]]);
});

test("transform refuses lengths that do not fit", () => {
  assert.throws(() => transform([2, "a"], [3]), RangeError);
  assert.throws(() => transform([2, -1], [2]), RangeError);
  assert.throws(() => transform(["a"], [-1]), RangeError);
});

test("transform agrees with the model on small edits", () => {
  const text = "012";
  for (const a of family(3, "..").map((edit) => relabel(edit, "a"))) {
    for (const b of family(3, ".").map((edit) => relabel(edit, "A"))) {
      const [x, y] = [spell(a), spell(b)];
      const survivor = (i) => (x.kept[i] && y.kept[i] ? text[i] : "");
      const merged = x.gaps.map((gap, i) => gap + y.gaps[i] + survivor(i)).join("");
      const expected = [editBetween(apply(text, b), merged), editBetween(apply(text, a), merged)];
      assert.deepEqual(transform(a, b), expected, JSON.stringify([a, b]));
    }
  }
});

test("characters are UTF-16 code units", () => {
  assert.deepEqual(transform(["\u{1f600}"], ["b"]), [["\u{1f600}", 1], [2, "b"]]);
  assert.deepEqual(compose(["\u{1f600}ab"], [-2, 2]), ["ab"]);
});

test("huge counts are fine", () => {
  const n = 2 ** 40;
  assert.deepEqual(compose([n, "a", n], [-n, 2, 1 - n]), ["a", -n, 1, 1 - n]);
  assert.deepEqual(transform([n, -n], [-1, 2 * n - 1, "b"]), [[n - 1, -n, 1], [-1, n - 1, "b"]]);
});
