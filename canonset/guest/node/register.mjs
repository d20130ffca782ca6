// Teaches `import` and `require` TypeScript. Loaded with --import, ahead of the test file.
import Module from "node:module";

const require = Module.createRequire(import.meta.url);
const { locate, transform } = require("./typescript.cjs");

if (Module.registerHooks) {
  const { resolve, load } = await import("./hooks.mjs");
  Module.registerHooks({ resolve, load });
} else {
  Module.register("./hooks.mjs", import.meta.url);
}

for (const extension of [".ts", ".tsx", ".mts", ".cts"]) {
  require.extensions[extension] = (module, file) => module._compile(transform(file, "cjs"), file);
}
const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (specifier, parent, ...rest) {
  const file = locate(specifier, parent?.filename);
  return resolveFilename.call(this, file ?? specifier, parent, ...rest);
};
