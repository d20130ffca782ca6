import assert from "node:assert/strict";
import { test } from "node:test";

import { sortEntries } from "../src/listing.mjs";

/** Sort names, of which those that start with a slash are folders. */
function sorted(names, options) {
  const entries = names.map((label) => ({
    label,
    name: label.replace("/", ""),
    folder: label.startsWith("/"),
  }));
  return sortEntries(Object.freeze(entries), options).map((entry) => entry.label);
}

function assertNatural(...names) {
  for (const [i, first] of names.entries()) {
    for (const second of names.slice(i + 1)) {
      assert.deepEqual(sorted([first, second], { natural: true }), [first, second]);
      assert.deepEqual(sorted([second, first], { natural: true }), [first, second]);
    }
  }
}

test("plain order is the default", () => {
  for (const options of [undefined, {}, { natural: false }]) {
    assert.deepEqual(sorted(["a2", "a10", "B", "/z"], options), ["/z", "B", "a10", "a2"]);
  }
});

test("descending keeps folders first", () => {
  assert.deepEqual(sorted(["a", "/b", "c", "/d"], { descending: true }), ["/d", "/b", "c", "a"]);
});

test("numbers compare by value", () => {
  assertNatural("page0.png", "page2.png", "page10.png", "page100.png");
  assertNatural("v1.2", "v1.9", "v1.10", "v2.0");
  assertNatural("t-1", "t-2", "t-10");
});

test("long numbers are exact", () => {
  assertNatural("9007199254740992b", "09007199254740993a", "1" + "0".repeat(400));
});

test("digits come before other characters", () => {
  assertNatural("a9", "a10", "a 1", "a-1", "a.1", "a_1", "ab");
});

test("case is ignored", () => {
  assertNatural("_x", "apple", "Banana", "cherry", "zebra", "\u00e9a", "\u00c9b");
});

test("the name that runs out first comes first", () => {
  assertNatural("a", "A1", "a01x", "A001x2");
});

test("zeros and case only break ties", () => {
  assertNatural("A007a", "A7a", "a007a", "a7a", "A007b");
});

test("natural order combines with folders and descending", () => {
  const names = ["f9", "/d9", "F10", "/d10", "f10"];
  assert.deepEqual(sorted(names, { natural: true }), ["/d9", "/d10", "f9", "F10", "f10"]);
  const descending = sorted(names, { natural: true, descending: true });
  assert.deepEqual(descending, ["/d10", "/d9", "f10", "F10", "f9"]);
});
