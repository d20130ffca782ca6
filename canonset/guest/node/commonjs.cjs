// Lets `require` load TypeScript. Loaded ahead of the test file.
"use strict";

const Module = require("node:module");
const { locate, transform } = require("./typescript.cjs");

for (const extension of [".ts", ".tsx", ".mts", ".cts"]) {
  require.extensions[extension] = (module, file) => module._compile(transform(file, "cjs"), file);
}
const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (specifier, parent, ...rest) {
  const file = locate(specifier, parent?.filename);
  return resolveFilename.call(this, file ?? specifier, parent, ...rest);
};
