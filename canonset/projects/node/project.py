"""Choosing a JavaScript project's runner and packages."""

import json
import re
from typing import Any, NamedTuple

from canonset.errors import MalformedError
from canonset.model.tree import Tree
from canonset.projects.changes import is_test
from canonset.projects.detector import text_of
from canonset.runners import npm_script
from canonset.runners.frameworks import config_of

_SCRIPT = re.compile(r"\.(?:[cm]?[jt]sx?|vue|svelte)$")
_TYPE_TEST = re.compile(r"\.(?:test-d|tst|d)\.[cm]?ts$")
_SETTINGS = re.compile(r"(?:vite|vitest|jest|babel|postcss)[.-][^/]*|\.(?:babel|swc)rc[^/]*")
_TOOLING = re.compile(r"^(?:\.|docs?/|examples?/|bench|scripts/|playground/)|^[^/]*\.config\.\w+$")
_IMPORT = re.compile(
    rb"""(?:\bfrom|\bimport|\brequire)\s*\(?\s*["']((?:@[\w.-]+/)?\w[\w.-]*)["'/]"""
)
# Packages that a runner may load although no file imports them.
_LOADED_BY_RUNNER = {
    "vitest": re.compile(r"vitest|vite|jsdom|happy-dom"),
    "jest": re.compile(
        r"jest|jest-environment-.*|(?:ts|babel)-jest|@swc/.*|@babel/(?!eslint|cli).*"
        r"|babel-(?:preset|plugin).*|typescript|ts-node|@types/(?:jest|node)"
    ),
    "node": re.compile("(?!)"),
}
_FROM_AN_INDEX = re.compile(r"(?!\w+:|[./]|[\w-]+/)|npm:")


class NodeProject(NamedTuple):
    """What a JavaScript project needs in order to run its tests."""

    runner: str
    requirements: dict[str, str]  # Each package's locked version, or else its range.
    lock: str  # The text of package-lock.json, which pins indirect dependencies too.


def examine(files: Tree, hidden: Tree) -> NodeProject:
    """Choose the runner, and keep only the development packages that the tests can reach."""
    manifest = _json(files, "package.json")
    needed, declared = _table(manifest, "dependencies"), _table(manifest, "devDependencies")
    needed = _table(manifest, "peerDependencies") | needed
    runner = _runner(hidden, needed | declared, json.dumps(manifest.get("scripts")))

    settings = "".join(text_of(files, path) for path in files if _SETTINGS.fullmatch(path))
    settings += text_of(files, config_of(files))
    settings += json.dumps([manifest.get("jest"), manifest.get("babel")])
    settings += json.dumps(npm_script.invocation(files.get("package.json"), runner).loaded)
    imported = {
        name.decode()
        for path, file in files.items()
        if _SCRIPT.search(path) and not _TYPE_TEST.search(path)
        if is_test(path) or not _TOOLING.search(path)
        for name in _IMPORT.findall(file.data)
    }
    for name, versions in declared.items():
        is_named = re.search(rf"""["']{re.escape(name)}["'/]""", settings)
        if (
            name in imported
            or name in needed
            or is_named
            or _LOADED_BY_RUNNER[runner].fullmatch(name)
        ):
            needed[name] = versions
    if runner != "node":
        needed.setdefault(runner, "*")
    served = {name: versions for name, versions in needed.items() if _FROM_AN_INDEX.match(versions)}
    locked = {name: _locked_version(files, name, versions) for name, versions in served.items()}
    return NodeProject(runner, locked, text_of(files, "package-lock.json") if locked else "")


def _runner(hidden: Tree, declared: dict[str, str], scripts: str) -> str:
    tests = b"".join(file.data for file in hidden.values())
    for runner, module in (("node", "node:test"), ("vitest", "vitest"), ("jest", "@jest/globals")):
        if re.search(rf"""["']{module}["']""".encode(), tests):
            return runner
    known = [runner for runner in ("vitest", "jest") if runner in declared]
    if chosen := [runner for runner in known if runner in scripts] or known:
        return chosen[0]
    if other := next((name for name in ("mocha", "ava", "tap", "tape") if name in declared), ""):
        cure = 'Write the task by hand, with the runner "junit"'
        raise MalformedError(f"its tests use {other}. {cure}")
    return "node"


def _locked_version(files: Tree, name: str, versions: str) -> str:
    lock, quoted = _json(files, "package-lock.json"), re.escape(name)
    entry = _table(lock, "packages", f"node_modules/{name}") or _table(lock, "dependencies", name)
    wanted = re.escape(versions)
    in_pnpm = (
        rf"""(?m)^ +'?{quoted}'?:(?:\n +specifier: ['"]?{wanted}['"]?\n +version:)? (\d[\w.+-]*)"""
    )
    in_yarn = rf"""(?m)(?:^|[" ]){quoted}@(?:npm:)?{wanted}[",:].*\n +version:? "?(\d[\w.+-]*)"""
    importers = text_of(files, "pnpm-lock.yaml").partition("\npackages:")[0]
    importers = re.sub(r"(?ms)^specifiers:.*?(?=^\w)", "", importers)
    found = re.search(in_pnpm, importers) or re.search(in_yarn, text_of(files, "yarn.lock"))
    version = entry.get("version") or (found[1].partition("_")[0] if found else versions)
    return versions if versions.startswith("npm:") else version


def _json(files: Tree, path: str) -> dict[str, Any]:
    try:
        document = json.loads(text_of(files, path) or "{}")
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"its {path} is not JSON: {error}") from None
    return document if isinstance(document, dict) else {}


def _table(document: Any, *keys: str) -> dict[str, str]:
    """The string values of the object under `keys`. It is empty if there is no such object."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    items = document.items() if isinstance(document, dict) else ()
    return {name: value for name, value in items if isinstance(value, str)}
