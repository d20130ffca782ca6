// Puts tests in an order: "written", "reversed", or "shuffled-N" for any seed N.
"use strict";

const { createHash } = require("node:crypto");

/** Returns the tests and suites of one suite in the given order. */
function arranged(siblings, order, idOf) {
  if (!order.startsWith("shuffled"))
    return order === "reversed" ? [...siblings].reverse() : siblings;
  const lot = (one) =>
    createHash("sha256")
      .update(`${order} ${idOf(one)}`)
      .digest();
  const drawn = siblings.map((one) => [lot(one), one]);
  return drawn.sort(([a], [b]) => a.compare(b)).map(([, one]) => one);
}

module.exports = { arranged };
