"use strict";

function isContainer(value) {
  return Object(value) === value;
}

function isObject(value) {
  return isContainer(value) && !Array.isArray(value);
}

/** The object at `parent[key]`, made if need be. */
function branch(parent, key) {
  if (!isObject(parent[key])) parent[key] = {};
  return parent[key];
}

/** Lay `source` over `target`, deeply, and return `target`. */
function merge(target, source) {
  for (const [key, value] of Object.entries(source)) {
    if (isObject(value)) merge(branch(target, key), value);
    else target[key] = structuredClone(value);
  }
  return target;
}

/** Store `value` at a path such as "editor.font.size", and return `target`. */
function set(target, path, value) {
  const keys = path.split(".");
  const last = keys.pop();
  keys.reduce(branch, target)[last] = structuredClone(value);
  return target;
}

/** The value at `path`, or `fallback` if there is none. */
function get(target, path, fallback) {
  let current = target;
  for (const key of path.split(".")) {
    if (!isContainer(current) || !(key in current)) return fallback;
    current = current[key];
  }
  return current;
}

module.exports = { get, merge, set };
