// Lets `import` and `require` load TypeScript. Loaded with --import, ahead of the test file.
import Module from "node:module";
import "./commonjs.cjs";

if (Module.registerHooks) {
  const { resolve, load } = await import("./hooks.mjs");
  Module.registerHooks({ resolve, load });
} else {
  Module.register("./hooks.mjs", import.meta.url);
}
