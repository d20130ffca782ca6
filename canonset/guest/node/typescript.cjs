// Finds and transforms TypeScript, one file at a time, with no type check.
// A bundle would be simpler, but there one missing module fails every test of its file.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

// Bound now, because tests mock these.
const { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } = fs;

const TREE = "/testbed";
const CACHE = "/dev/shm/.typescript";
const ESBUILD = `/opt/env/node_modules/@esbuild/linux-${process.arch}/bin/esbuild`;
const EXTENSIONS = [".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".json"];
const REQUIRE_IN_A_MODULE =
  'import { createRequire as __createRequire } from "node:module";' +
  "const __requireHere = __createRequire(import.meta.url);";

const isTypeScript = (file) => /\.(?:[cm]?ts|tsx)$/.test(file ?? "");
const isFile = (file) => statSync(file, { throwIfNoEntry: false })?.isFile();

/** The file that TypeScript means by this import, where Node's own rules might not find it. */
function locate(specifier, importer) {
  if (!isTypeScript(importer) || specifier.startsWith("node:")) return undefined;
  const relative = /^\.\.?(?:\/|$)/.test(specifier);
  const bases = relative ? [path.resolve(path.dirname(importer), specifier)] : aliases(specifier);
  return bases
    .flatMap((base) => [
      base,
      base.replace(/\.([cm]?)js(x?)$/, ".$1ts$2"),
      ...EXTENSIONS.map((extension) => base + extension),
      ...EXTENSIONS.map((extension) => `${base}/index${extension}`),
    ])
    .find((file) => {
      try {
        return isFile(file);
      } catch {
        return false;
      }
    });
}

let compilerOptions;

/** Where `paths` and `baseUrl` in the tree's tsconfig.json send a bare specifier. */
function aliases(specifier) {
  compilerOptions ??= readCompilerOptions();
  const { baseUrl, paths = {} } = compilerOptions;
  const targets = Object.entries(paths).flatMap(([pattern, replacements]) => {
    const [before, after] = pattern.split("*");
    if (after === undefined) return pattern === specifier ? replacements : [];
    if (!specifier.startsWith(before) || !specifier.endsWith(after)) return [];
    const middle = specifier.slice(before.length, specifier.length - after.length);
    return replacements.map((replacement) => replacement.replace("*", () => middle));
  });
  if (baseUrl !== undefined && !require("node:module").isBuiltin(specifier)) targets.push(specifier);
  return targets.map((target) => path.resolve(TREE, baseUrl ?? ".", target));
}

function readCompilerOptions() {
  const keepStrings = (noise) => new RegExp(`("(?:[^"\\\\]|\\\\.)*")|${noise}`, "gs");
  try {
    const json = readFileSync(`${TREE}/tsconfig.json`, "utf8")
      .replace(keepStrings("^\uFEFF|//[^\\n]*|/\\*.*?\\*/"), "$1")
      .replace(keepStrings(",(?=\\s*[}\\]])"), "$1");
    return JSON.parse(json).compilerOptions ?? {};
  } catch {
    return {};
  }
}

/** JavaScript for `file`, as "esm" or "cjs". A run's test files share the work through a cache. */
function transform(file, format) {
  const { ctimeNs } = statSync(file, { bigint: true });
  const cached = `${CACHE}${file}.${ctimeNs}.${format}`;
  if (isFile(cached)) return readFileSync(cached, "utf8");
  const code = esbuild(file, format);
  mkdirSync(path.dirname(cached), { recursive: true });
  writeFileSync(`${cached}.${process.pid}`, code);
  renameSync(`${cached}.${process.pid}`, cached);
  return code;
}

function esbuild(file, format) {
  const options = [`--format=${format}`, `--target=node${process.versions.node}`];
  if (format === "esm") {
    options.push(
      `--define:__filename=${JSON.stringify(file)}`,
      `--define:__dirname=${JSON.stringify(path.dirname(file))}`,
      "--define:require=__requireHere",
      `--banner:js=${REQUIRE_IN_A_MODULE}`,
    );
  }
  options.push("--platform=node", "--sourcemap=inline", "--log-level=error", "--color=false");
  const done = require("node:child_process").spawnSync(ESBUILD, [file, ...options], {
    cwd: path.dirname(file),
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (done.status === 0) return done.stdout;
  throw done.error ?? new SyntaxError(`${file}: ${done.stderr.replace(/^.*?\[ERROR\] /, "")}`);
}

module.exports = { isTypeScript, locate, transform };
