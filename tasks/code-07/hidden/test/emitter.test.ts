import assert from "node:assert/strict";
import { test } from "node:test";

import { Emitter } from "../src/emitter";

function setup() {
  const emitter = new Emitter<{ tick: number; tock: number }>();
  const log: string[] = [];
  const named = (name: string) => (n: number) => void log.push(`${name}${n}`);
  return { emitter, log, named };
}

test("calls an event's listeners in order", () => {
  const { emitter, log, named } = setup();
  assert.equal(emitter.emit("tick", 0), 0);
  emitter.on("tick", named("a"));
  emitter.on("tock", named("x"));
  emitter.on("tick", named("b"));
  assert.equal(emitter.emit("tick", 1), 2);
  assert.equal(emitter.emit("tick", 2), 2);
  assert.deepEqual(log, ["a1", "b1", "a2", "b2"]);
});

test("off removes only the oldest match", () => {
  const { emitter, log, named } = setup();
  const a = named("a");
  for (const listener of [named("b"), a, named("c"), a]) emitter.on("tick", listener);
  emitter.off("tock", a);
  emitter.off("tick", named("stranger"));
  emitter.off("tick", a);
  emitter.emit("tick", 1);
  assert.deepEqual(log, ["b1", "c1", "a1"]);
});

test("a listener removed before its turn is skipped", () => {
  const { emitter, log, named } = setup();
  emitter.on("tick", () => remove());
  const remove = emitter.once("tick", named("a"));
  emitter.on("tick", named("b"));
  assert.equal(emitter.emit("tick", 1), 2);
  assert.deepEqual(log, ["b1"]);
});

test("every once listener runs once", () => {
  const { emitter, log, named } = setup();
  emitter.once("tick", named("a"));
  emitter.once("tick", named("b"));
  assert.equal(emitter.emit("tick", 1), 2);
  assert.equal(emitter.emit("tick", 2), 0);
  assert.deepEqual(log, ["a1", "b1"]);
});

test("off removes a once listener", () => {
  const { emitter, named } = setup();
  const a = named("a");
  emitter.once("tick", a);
  emitter.off("tick", a);
  assert.equal(emitter.emit("tick", 1), 0);
});

test("a listener added during an emit waits for the next", () => {
  const { emitter, log, named } = setup();
  emitter.on("tick", (n) => {
    if (n === 1) emitter.on("tick", named("late"));
  });
  emitter.emit("tick", 1);
  emitter.emit("tick", 2);
  assert.deepEqual(log, ["late2"]);
});

test("the returned function removes its own registration", () => {
  const { emitter, log, named } = setup();
  const a = named("a");
  emitter.on("tick", a);
  emitter.on("tick", named("b"));
  const remove = emitter.on("tick", a);
  remove();
  remove();
  emitter.emit("tick", 1);
  assert.deepEqual(log, ["a1", "b1"]);
});

test("a nested emit does not repeat once listeners", () => {
  const { emitter, log, named } = setup();
  emitter.once("tick", (n) => {
    named("a")(n);
    if (n === 1) emitter.emit("tick", 2);
  });
  emitter.once("tick", named("b"));
  assert.equal(emitter.emit("tick", 1), 1);
  assert.deepEqual(log, ["a1", "b2"]);
});

test("a once listener that throws is still removed", () => {
  const { emitter, log, named } = setup();
  emitter.once("tick", () => {
    throw new Error("broken listener");
  });
  emitter.once("tick", named("b"));
  assert.throws(() => emitter.emit("tick", 1), /broken listener/);
  emitter.emit("tick", 2);
  assert.deepEqual(log, ["b2"]);
});
