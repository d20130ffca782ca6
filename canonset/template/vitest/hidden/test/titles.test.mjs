import { expect, test } from "vitest";
import { shorten } from "../titles.mjs";

test("a title that fits is kept", () => {
  expect(shorten("Dune", 4)).toBe("Dune");
  expect(shorten("Emma", 10)).toBe("Emma");
});

test("the dots count towards the width", () => {
  expect(shorten("Middlemarch", 9)).toBe("Middle...");
});
