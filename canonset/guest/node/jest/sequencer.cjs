// Picks the files to run, and sorts them by name. jest itself would sort them by size.
"use strict";

const { arrange, isWanted } = require("../settings.cjs");

module.exports = class Sequencer {
  sort(tests) {
    const byPath = (a, b) => (a.path > b.path) - (a.path < b.path);
    return arrange(tests.filter((test) => isWanted(test.path)).sort(byPath), (test) => test.path);
  }

  cacheResults() {}
};
