import assert from "node:assert/strict";
import { shorten } from "../titles.mjs";

it("a title that fits is kept", () => {
  assert.equal(shorten("Dune", 4), "Dune");
  assert.equal(shorten("Emma", 10), "Emma");
});

it("the dots count towards the width", () => {
  assert.equal(shorten("Middlemarch", 9), "Middle...");
});
