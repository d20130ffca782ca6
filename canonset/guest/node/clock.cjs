// Sets the wall clock and files' timestamps ahead. Loaded through NODE_OPTIONS, so it
// reaches every process of a run. Clocks that measure durations stay as they are.
"use strict";

const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const vm = require("node:vm");

const AHEAD = Number(process.env.CANONSET_SECONDS_AHEAD ?? 0) * 1000;

/** This function's source is also evaluated in other realms, so it must be self-contained. */
function shiftDate(ahead) {
  const Real = Date;
  const { now } = Real;
  Real.now = () => now() + ahead;
  globalThis.Date = Real.prototype.constructor = new Proxy(Real, {
    apply: () => new Real(now() + ahead).toString(),
    construct: (_, given, kind) =>
      Reflect.construct(Real, given.length ? given : [now() + ahead], kind),
  });
}

function later(stats) {
  for (const name of stats ? ["atime", "mtime", "ctime", "birthtime"] : []) {
    const isBig = typeof stats[`${name}Ms`] === "bigint";
    stats[`${name}Ms`] += isBig ? BigInt(AHEAD) : AHEAD;
    if (isBig) stats[`${name}Ns`] += BigInt(AHEAD) * 1_000_000n;
    stats[name] = new Date(Math.round(Number(stats[`${name}Ms`])));
  }
  return stats;
}

const earlier = (moment) => Number(moment) / (typeof moment === "object" ? 1000 : 1) - AHEAD / 1000;

function replace(holder, name, change) {
  if (holder[name])
    holder[name] = new Proxy(holder[name], { apply: (real, _, given) => change(real, given) });
}

if (AHEAD) {
  shiftDate(AHEAD);
  // Jest gives each test file a realm of its own, with a Date of its own.
  replace(vm, "createContext", (real, given) => {
    const context = real(...given);
    if (!Object.hasOwn(given[0] ?? {}, "Date"))
      vm.runInContext(`(${shiftDate})(${AHEAD})`, context);
    return context;
  });
  for (const name of ["stat", "lstat", "fstat"]) {
    replace(fs, `${name}Sync`, (real, given) => later(real(...given)));
    replace(fs.promises, name, (real, given) => real(...given).then(later));
    replace(fs, name, (real, given) =>
      real(...given.slice(0, -1), (error, stats) => given.at(-1)(error, later(stats))),
    );
  }
  for (const name of ["utimes", "lutimes", "futimes"]) {
    const set = (real, [file, read, written, ...rest]) =>
      real(file, earlier(read), earlier(written), ...rest);
    for (const [holder, key] of [
      [fs, name],
      [fs, `${name}Sync`],
      [fs.promises, name],
    ])
      replace(holder, key, set);
  }
  syncBuiltinESMExports();
}
