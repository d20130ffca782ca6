// Module hooks for `import`. They work both in this thread and in Node 20's loader thread.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";

const { isTypeScript, locate, transform } = createRequire(import.meta.url)("./typescript.cjs");

const pathOf = (url) => (url?.startsWith("file:") ? fileURLToPath(url) : undefined);
const isRequire = (context) => [...(context.conditions ?? [])].includes("require");

export function resolve(specifier, context, next) {
  const file = isRequire(context) ? undefined : locate(specifier, pathOf(context.parentURL));
  if (!file) return next(specifier, context);
  // TypeScript imports JSON with no attribute, which Node refuses.
  const bare = file.endsWith(".json") && !context.importAttributes?.type;
  return next(pathToFileURL(file).href + (bare ? "?as-module" : ""), context);
}

export function load(url, context, next) {
  const file = isRequire(context) ? undefined : pathOf(url);
  const module = (source) => ({ format: "module", source, shortCircuit: true });
  if (url.endsWith(".json?as-module")) {
    return module(`export default JSON.parse(${JSON.stringify(readFileSync(file, "utf8"))});`);
  }
  return isTypeScript(file) ? module(transform(file, "esm")) : next(url, context);
}
