import assert from "node:assert/strict";
import { test } from "node:test";
import { shorten } from "../titles.mjs";

test("a title that fits is kept", () => {
  assert.equal(shorten("Dune", 4), "Dune");
  assert.equal(shorten("Emma", 10), "Emma");
});

test("the dots count towards the width", () => {
  assert.equal(shorten("Middlemarch", 9), "Middle...");
});
