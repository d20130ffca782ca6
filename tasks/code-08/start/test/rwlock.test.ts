import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";

import { RwLock } from "../src/rwlock";

test("readers share the lock", async () => {
  const lock = new RwLock();
  let inside = 0;
  for (let i = 0; i < 3; i++) lock.read().then(() => (inside += 1));
  await turn();
  assert.equal(inside, 3);
});

test("a writer keeps everyone else out", async () => {
  const lock = new RwLock();
  const log: string[] = [];
  const guard = await lock.write();
  lock.write().then(() => log.push("writer"));
  lock.read().then(() => log.push("reader"));
  await turn();
  assert.equal(log.length, 0);
  guard.release();
  await turn();
  assert.deepEqual(log, ["writer"]);
});
