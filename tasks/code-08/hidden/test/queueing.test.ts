import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";

import { LockError } from "../src/errors";
import { RwLock } from "../src/rwlock";

interface Watched<G> {
  state: "waiting" | "granted" | "rejected";
  guard: G;
  reason: unknown;
}

function watch<G>(promise: Promise<G>): Watched<G> {
  const watched = { state: "waiting" } as Watched<G>;
  promise.then(
    (guard) => Object.assign(watched, { state: "granted", guard }),
    (reason) => Object.assign(watched, { state: "rejected", reason }),
  );
  return watched;
}

async function expectStates(requests: Watched<unknown>[], expected: string) {
  await turn();
  assert.equal(requests.map((request) => request.state).join(" "), expected);
}

async function granted<G>(promise: Promise<G>): Promise<G> {
  const request = watch(promise);
  await expectStates([request], "granted");
  return request.guard;
}

async function refused(promise: Promise<unknown>) {
  const request = watch(promise);
  await expectStates([request], "rejected");
  assert.ok(request.reason instanceof LockError);
}

test("a writer waits for the last reader", async () => {
  const lock = new RwLock();
  const readers = [await granted(lock.read()), await granted(lock.read())];
  const writer = watch(lock.write());
  readers[1].release();
  await expectStates([writer], "waiting");
  readers[0].release();
  await expectStates([writer], "granted");
});

test("requests are granted in order, neighbouring readers together", async () => {
  const lock = new RwLock();
  const first = await granted(lock.write());
  const queue = [lock.read(), lock.read(), lock.write(), lock.read()].map((p) => watch<any>(p));
  first.release();
  await expectStates(queue, "granted granted waiting waiting");
  queue.push(watch(lock.read()));
  await expectStates(queue, "granted granted waiting waiting waiting");
  queue[0].guard.release();
  queue[1].guard.release();
  await expectStates(queue, "granted granted granted waiting waiting");
  queue[2].guard.release();
  await expectStates(queue, "granted granted granted granted granted");
});

test("a newcomer cannot slip in just after a release", async () => {
  const lock = new RwLock();
  const first = await granted(lock.write());
  const second = watch(lock.write());
  first.release();
  await expectStates([second, watch(lock.write())], "granted waiting");
});

test("releasing twice frees nobody else's lock", async () => {
  const lock = new RwLock();
  const reader = await granted(lock.read());
  const other = await granted(lock.read());
  const writers = [watch(lock.write()), watch(lock.write()), watch(lock.write())];
  reader.release();
  reader.release();
  await expectStates(writers, "waiting waiting waiting");
  other.release();
  await expectStates(writers, "granted waiting waiting");
  writers[0].guard.release();
  writers[0].guard.release();
  await expectStates(writers, "granted granted waiting");
});

test("an aborted request leaves the queue and wakes those behind it", async () => {
  const lock = new RwLock();
  await granted(lock.read());
  const [front, middle] = [new AbortController(), new AbortController()];
  const queue = [
    watch(lock.write({ signal: front.signal })),
    watch(lock.write({ signal: middle.signal })),
    watch(lock.read()),
  ];
  middle.abort("changed my mind");
  await expectStates(queue, "waiting rejected waiting");
  assert.equal(queue[1].reason, "changed my mind");
  front.abort();
  await expectStates(queue, "rejected rejected granted");
});

test("an aborted signal is refused even when the lock is free", async () => {
  const lock = new RwLock();
  const signal = AbortSignal.abort("too late");
  const early = [watch(lock.read({ signal })), watch(lock.write({ signal }))];
  await expectStates(early, "rejected rejected");
  const reader = await granted(lock.read());
  early.push(watch(reader.upgrade({ signal })));
  const writer = watch(lock.write());
  early.push(watch(lock.read({ signal })));
  await expectStates([...early, writer], "rejected rejected rejected rejected waiting");
  for (const { reason } of early) assert.equal(reason, "too late");
  reader.release();
  await expectStates([writer], "granted");
  await refused(reader.upgrade({ signal }));
});

test("requests that share a signal are all withdrawn", async () => {
  const lock = new RwLock();
  await granted(lock.read());
  const controller = new AbortController();
  const { signal } = controller;
  const queue = [watch(lock.write({ signal })), watch(lock.read({ signal })), watch(lock.read())];
  controller.abort("stop");
  await expectStates(queue, "rejected rejected granted");
  assert.equal(queue[1].reason, "stop");
  assert.equal(getEventListeners(signal, "abort").length, 0);
});

test("aborting after the grant has no effect", async () => {
  const lock = new RwLock();
  const first = await granted(lock.write());
  const controller = new AbortController();
  const queue = [watch(lock.write({ signal: controller.signal })), watch(lock.read())];
  first.release();
  controller.abort();
  await expectStates(queue, "granted waiting");
  queue[0].guard.release();
  await expectStates(queue, "granted granted");
});

test("a sole reader upgrades ahead of waiting writers", async () => {
  const lock = new RwLock();
  const reader = await granted(lock.read());
  const waiting = watch(lock.write());
  const writer = await granted(reader.upgrade());
  reader.release();
  await refused(reader.upgrade());
  await expectStates([waiting], "waiting");
  writer.release();
  await expectStates([waiting], "granted");
});

test("an upgrade waits for other readers and holds back new ones", async () => {
  const lock = new RwLock();
  const [mine, other] = [await granted(lock.read()), await granted(lock.read())];
  const queue = [watch(mine.upgrade()), watch(lock.read())];
  await expectStates(queue, "waiting waiting");
  other.release();
  await expectStates(queue, "granted waiting");
  queue[0].guard.release();
  await expectStates(queue, "granted granted");
  await granted((queue[1] as Watched<any>).guard.upgrade());
});

test("only one upgrade may wait", async () => {
  const lock = new RwLock();
  const [mine, other] = [await granted(lock.read()), await granted(lock.read())];
  const upgrade = watch(mine.upgrade());
  await refused(other.upgrade());
  await refused(mine.upgrade());
  await expectStates([upgrade], "waiting");
  other.release();
  await expectStates([upgrade], "granted");
});

test("an aborted upgrade keeps its read lock", async () => {
  const lock = new RwLock();
  const [mine, other] = [await granted(lock.read()), await granted(lock.read())];
  const controller = new AbortController();
  const { signal } = controller;
  const queue = [watch(mine.upgrade({ signal })), watch(lock.read()), watch(lock.write())];
  controller.abort("stop");
  await expectStates(queue, "rejected granted waiting");
  assert.equal(queue[0].reason, "stop");
  other.release();
  queue[1].guard.release();
  await expectStates(queue, "rejected granted waiting");
  await granted(mine.upgrade());
});

test("releasing a guard cancels its upgrade", async () => {
  const lock = new RwLock();
  const [mine, other] = [await granted(lock.read()), await granted(lock.read())];
  const queue = [watch(mine.upgrade()), watch(lock.read())];
  mine.release();
  await expectStates(queue, "rejected granted");
  assert.ok(queue[0].reason instanceof LockError);
  queue[1].guard.release();
  await granted(other.upgrade());
});

test("a downgrade admits the readers at the front", async () => {
  const lock = new RwLock();
  const writer = await granted(lock.write());
  const queue = [watch(lock.read()), watch(lock.write()), watch(lock.read())];
  const reader = writer.downgrade();
  await expectStates(queue, "granted waiting waiting");
  queue[0].guard.release();
  await expectStates(queue, "granted waiting waiting");
  reader.release();
  await expectStates(queue, "granted granted waiting");
});

test("a downgrade lets no writer in and spends the write guard", async () => {
  const lock = new RwLock();
  const writer = await granted(lock.write());
  const waiting = watch(lock.write());
  const again = await granted(writer.downgrade().upgrade());
  writer.release();
  assert.throws(() => writer.downgrade(), LockError);
  await expectStates([waiting], "waiting");
  again.release();
  assert.throws(() => again.downgrade(), LockError);
  await expectStates([waiting], "granted");
});

test("no listener is left on a signal", async () => {
  const lock = new RwLock();
  const { signal } = new AbortController();
  const [mine, other] = [await granted(lock.read({ signal })), await granted(lock.read())];
  const queue = [watch(mine.upgrade({ signal })), watch(lock.write({ signal }))];
  await refused(other.upgrade({ signal }));
  mine.release();
  other.release();
  await expectStates(queue, "rejected granted");
  assert.equal(getEventListeners(signal, "abort").length, 0);
});
