// Finds and transforms TypeScript, each file on its own, with no type check.
// A bundle would be simpler, but then one missing module would fail every test in the file.
"use strict";

const fs = require("node:fs");
const { isBuiltin } = require("node:module");
const path = require("node:path");

// Bound now, because tests mock these.
const { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } = fs;

const TREE = fs.realpathSync("/testbed");
const CACHE = "/dev/shm/.typescript";
const ESBUILD = `/opt/env/node_modules/@esbuild/linux-${process.arch}/bin/esbuild`;
const EXTENSIONS = [".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".json"];
const OPTIONS = ["--platform=node", "--sourcemap=inline", "--log-level=error", "--color=false"];
// Much TypeScript is written to become CommonJS, and uses these names.
const COMMONJS_NAMES = [
  "--define:require=__here.require",
  "--define:__filename=__here.file",
  "--define:__dirname=__here.folder",
  '--banner:js=import { createRequire as __requireAt } from "node:module";' +
    'import { fileURLToPath as __pathOf } from "node:url";' +
    "const __here = { require: __requireAt(import.meta.url), file: __pathOf(import.meta.url) };" +
    '__here.folder = __here.file.slice(0, __here.file.lastIndexOf("/"));',
];

const isTypeScript = (file) => /\.(?:[cm]?ts|tsx)$/.test(file ?? "");
const isFile = (file) => statSync(file, { throwIfNoEntry: false })?.isFile();

/** Resolves an import by TypeScript's rules, which find files that Node's rules do not. */
function locate(specifier, importer) {
  if (!isTypeScript(importer) || isBuiltin(specifier)) return undefined;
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

/** Resolves a bare specifier by `paths` and `baseUrl` in the tree's tsconfig.json. */
function aliases(specifier) {
  compilerOptions ??= readCompilerOptions(`${TREE}/tsconfig.json`);
  const { baseUrl, paths = {}, pathsBase } = compilerOptions;
  const targets = Object.entries(paths).flatMap(([pattern, replacements]) => {
    const [before, after] = pattern.split("*");
    if (after === undefined) return pattern === specifier ? replacements : [];
    if (!specifier.startsWith(before) || !specifier.endsWith(after)) return [];
    const middle = specifier.slice(before.length, specifier.length - after.length);
    return replacements.map((replacement) => replacement.replace("*", () => middle));
  });
  if (baseUrl !== undefined) targets.push(specifier);
  return targets.map((target) => path.resolve(baseUrl ?? pathsBase, target));
}

function readCompilerOptions(file, depth = 0) {
  const keepStrings = (noise) => new RegExp(`("(?:[^"\\\\]|\\\\.)*")|${noise}`, "gs");
  try {
    const json = readFileSync(isFile(file) ? file : `${file}.json`, "utf8")
      .replace(keepStrings("^\uFEFF|//[^\\n]*|/\\*.*?\\*/"), "$1")
      .replace(keepStrings(",(?=\\s*[}\\]])"), "$1");
    const { extends: parents = [], compilerOptions: { baseUrl, paths } = {} } = JSON.parse(json);
    const here = path.dirname(file);
    const inherited = depth < 9 ? [parents].flat() : [];
    return Object.assign(
      {},
      ...inherited.map((name) => readCompilerOptions(path.resolve(here, name), depth + 1)),
      baseUrl !== undefined && { baseUrl: path.resolve(here, baseUrl) },
      paths && { paths, pathsBase: here },
    );
  } catch {
    return {};
  }
}

/** Transforms `file` to "esm" or "cjs". The test files of a run share one cache of results. */
function transform(file, format) {
  if (mkdirSync(`${CACHE}/tree`, { recursive: true })) transformTree(format);
  const cached = cachePath(file, format);
  if (isFile(cached)) return readFileSync(cached, "utf8");
  const done = esbuild([file], format, path.dirname(file));
  if (done.status !== 0) {
    throw done.error ?? new SyntaxError(`${file}: ${done.stderr.replace(/^.*?\[ERROR\] /, "")}`);
  }
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(`${CACHE}/${process.pid}`, done.stdout);
  keep(`${CACHE}/${process.pid}`, cached);
  return done.stdout;
}

/** Transforms all files in one call. If that fails, each is transformed when it is imported. */
function transformTree(format) {
  // The driver may have laid in the output for the task's own files.
  const files = sources(TREE).filter((file) => !isFile(cachePath(file, format)));
  if (!files.length) return;
  const options = [`--outbase=${TREE}`, `--outdir=${CACHE}/tree`];
  if (esbuild([...files, ...options], format, TREE).status !== 0) return;
  for (const file of files) {
    const output = `${CACHE}/tree${file.slice(TREE.length).replace(/\.\w+$/, ".js")}`;
    if (isFile(output)) keep(output, cachePath(file, format));
  }
}

function sources(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = `${folder}/${entry.name}`;
    if (entry.name === "node_modules" || entry.name.startsWith(".")) return [];
    if (entry.isDirectory()) return sources(file);
    return entry.isFile() && /(?<!\.d)\.tsx?$/.test(file) ? [file] : [];
  });
}

// A test may rewrite a source file and import it again.
const cachePath = (file, format) =>
  `${CACHE}/files${file}.${statSync(file, { bigint: true }).ctimeNs}.${format}`;

function keep(output, cached) {
  mkdirSync(path.dirname(cached), { recursive: true });
  renameSync(output, cached);
}

function esbuild(words, format, cwd) {
  const options = [`--format=${format}`, `--target=node${process.versions.node}`, ...OPTIONS];
  options.push(...(format === "esm" ? COMMONJS_NAMES : ["--supported:dynamic-import=false"]));
  const { spawnSync } = require("node:child_process");
  return spawnSync(ESBUILD, [...words, ...options], { cwd, encoding: "utf8", maxBuffer: Infinity });
}

module.exports = { isTypeScript, locate, transform, transformTree };
