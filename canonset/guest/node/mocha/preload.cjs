// Hooks into the project's mocha before its command line starts. Checked on mocha 3, 6, 11 and 12.
"use strict";

const { realpathSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");

// mocha may start itself again with flags for Node, so every process loads this file.
const home = process.env.CANONSET_MOCHA;
if (home && isMainThread && process.argv[1]?.includes("mocha")) {
  if (realpathSync(process.argv[1]).startsWith(`${home}/`)) {
    const exported = require(home);
    require("./runner.cjs").install(exported.default ?? exported);
  }
}
