"""Detecting how a JavaScript project's tests run, and repairing the guess."""

import json
import subprocess
import tomllib
from dataclasses import replace
from datetime import date

import pytest
from support import History, cli, need, rows, write

from canonset.errors import MalformedError
from canonset.model.run import Outcome, Run
from canonset.model.tree import File
from canonset.projects import changes
from canonset.projects.detector import Failure, Project
from canonset.projects.node import pins
from canonset.projects.node.detector import NodeDetector

TEST = "it('works', () => {});\n"
BUGGY = "exports.clamp = (x, lo, hi) => Math.max(lo, x);\n"
FIXED = "exports.clamp = (x, lo, hi) => Math.min(hi, Math.max(lo, x));\n"
NPM_LOCK = {"package-lock.json": "{}"}


def texts_of(files):
    return {path: one if isinstance(one, str) else json.dumps(one) for path, one in files.items()}


def detect(start, changed=None, **given):
    """The detector of a commit that makes these changes, and one to the code."""
    changed = {"test/a.js": TEST} if changed is None else changed
    before, after = (
        {path: File(text.encode()) for path, text in texts_of(files).items()}
        for files in (start, start | changed | {"fix.js": "//"})
    )
    change = changes.split(before, after, changes.test_paths(before, after))
    return NodeDetector(Project(change, [date(2025, 1, 15)], **{"changed_tests": True, **given}))


def project(script="mocha", development=("mocha",), **fields):
    versions = development if isinstance(development, dict) else dict.fromkeys(development, "^1")
    return {"package.json": {"scripts": {"test": script}, "devDependencies": versions, **fields}}


@pytest.mark.parametrize(
    ("script", "declared", "test", "runner"),
    [
        ("nyc _mocha -r ts-node/register", ["mocha", "jest"], TEST, "mocha"),
        ("eslint . && node node_modules/jest/bin/jest.js", ["mocha", "jest"], TEST, "jest"),
        ("turbo test", ["vitest"], TEST, "vitest"),
        ("jest", ["jest"], "import {it} from 'node:test';\n" + TEST, "node"),
        ("c8 borp", ["borp", "mocha"], TEST, "node"),
        ("xo && ava", ["ava"], TEST, "junit"),
    ],
)
def test_the_runner_is_told_by_imports_then_scripts_then_packages(script, declared, test, runner):
    assert detect(project(script, declared), {"test/a.js": test}).outline().runner == runner


def test_a_framework_without_a_runner_asks_for_a_command_and_then_keeps_what_that_names():
    start = project("c8 uvu", ["uvu", "c8", "eslint", "to-xml"]) | NPM_LOCK
    with pytest.raises(MalformedError, match=r"uvu.*--command.*--reports"):
        detect(start).recipe(None)
    detector = detect(start, command="npm test | to-xml")
    assert detector.chosen == {"uvu", "c8", "to-xml"}
    assert "'devDependencies[eslint]'" in detector.recipe(None).environment["setup"][0]


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"test/res.send.js": TEST, "test/support/a.js": TEST}, ["test/res.send.js"]),
        ({"test.js": "check()", "a.test-d.ts": TEST, "test/types/a.ts": TEST}, ["test.js"]),
        ({"src/__snapshots__/b.test.js.snap": "new"}, ["src/b.test.js"]),
        ({"test/fixtures/pages/new.html": "new"}, ["test/pages.ts"]),
        ({"test/utils.js": "exports.a = 1"}, ["test/other.js"]),
    ],
)
def test_a_changed_file_leads_to_the_tests_that_use_it(changed, expected):
    start = {
        "src/b.test.js": TEST,
        "test/pages.ts": "read('fixtures/pages');\n" + TEST,
        "test/other.js": "require('./utils');\n" + TEST,
    }
    assert detect(project() | start, changed).changed_tests() == expected


def test_only_the_packages_that_tests_and_their_settings_reach_are_chosen():
    declared = ["mocha", "eslint", "@s/used", "hook", "rollup", "cross-env", "nyc"]
    start = project("cross-env A=1 nyc mocha", declared, dependencies={"a": "^1"})
    start |= {".mocharc.yml": "require: hook/register", "rollup.config.js": "require('rollup')"}
    detector = detect(start, {"test/a.js": "require('@s/used/part');\n" + TEST})
    assert detector.chosen == {"a", "mocha", "@s/used", "hook", "cross-env"}


@pytest.mark.parametrize(
    ("lock", "fields", "tool", "command"),
    [
        (NPM_LOCK, {}, [], "npm ci "),
        ({"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, {}, ["pnpm@8.15.9"], "pnpm install --froz"),
        (
            {"pnpm-lock.yaml": "", "yarn.lock": ""},
            {"packageManager": "pnpm@9.1.0+sha512.0"},
            ["pnpm@9.1.0"],
            "pnpm install",
        ),
        ({"yarn.lock": "# yarn lockfile v1"}, {}, ["yarn@1.22.22"], "yarn install --frozen"),
        ({"yarn.lock": "__metadata:\n  version: 6"}, {}, ["@yarnpkg/cli-dist@3.8.7"], "YARN_"),
    ],
)
def test_a_lock_is_installed_by_its_own_tool(lock, fields, tool, command):
    environment = detect(project(**fields) | lock | {"a.js": ""}).recipe(None).environment
    assert environment["packages"] == tool
    assert environment["setup"][-1].startswith(command)
    assert environment["setup_files"] == sorted(["package.json", next(iter(lock))])


def test_the_starting_lock_is_not_used_if_the_change_needs_another_package():
    start = project() | NPM_LOCK
    assert detect(start, {"test/a.js": TEST, **project(development=["mocha", "eslint"])}).lock
    assert not detect(start, {"test/a.js": TEST, **project(dependencies={"new": "^1"})}).lock


def test_what_is_not_from_the_index_never_becomes_a_name_on_it():
    others = {"a": "github:o/a", "b": "o/b#main", "c": "file:vendor/c", "d": "workspace:*"}
    others |= {"member": "^1", "@private/e": "^1", "f": "link:../f", "g": "git+ssh://host/g"}
    start = project("node --test", [], dependencies=others, workspaces=["packages/*"])
    start |= {"packages/m/package.json": {"name": "member"}, ".npmrc": "@private:registry=//host"}
    recipe = detect(start | {"vendor/c/index.js": ""}).recipe(None)  # Nothing is left to resolve.
    assert [command.partition("ln -s ")[2] for command in recipe.environment["setup"]] == [
        "/testbed/vendor/c node_modules/c",
        "/testbed/packages/m node_modules/member",
    ]
    assert recipe.notes == ["Left out, as not from the index: @private/e, a, b, d, f, g."]
    indirect = {"node_modules/a": {"version": "1.0.0", "resolved": "git+ssh://host/a.git#0"}}
    assert pins.pins_in(indirect | {"node_modules/b": {"version": "2.0.0"}}) == {"b": "2.0.0"}


def test_a_development_package_from_git_is_installed_only_for_a_test_that_imports_it():
    start = project(development={"mocha": "^1", "a": "o/a"}) | {"test/b.js": "require('a')"}
    assert replace(detect(start), takes_all=True).chosen == {"mocha"}
    assert not detect(start | {"pnpm-lock.yaml": ""}).lock
    assert detect(start, {"test/a.js": f"require('./b');\n{TEST}"}).chosen == {"mocha", "a"}


def test_overrides_are_read_in_each_tools_spelling():
    fields = {
        "overrides": {"a": "$mocha"},
        "resolutions": {"**/b": "2", "x/c": "3", "d": "patch:d"},
        "pnpm": {"overrides": {"@s/e": "5", "x>f": "6"}},
    }
    found = pins.overrides_of(detect(project(**fields)).workspace)
    assert found == {"a": "^1", "b": "2", "@s/e": "5"}


MONOREPO = project("turbo test", []) | {
    "pnpm-workspace.yaml": "packages: ['packages/*']\ncatalog: {jest: 29.10}",
    "pnpm-lock.yaml": "",
    "packages/app/package.json": {
        "name": "app",
        "dependencies": {"core": "workspace:*"},
        "devDependencies": {"jest": "catalog:"},
    },
    "packages/core/package.json": {"name": "core", "scripts": {"build": "tsc"}},
    "packages/site/package.json": {"name": "site", "dependencies": {"next": "^1"}},
}


def test_a_monorepo_installs_and_runs_only_what_the_tested_member_needs():
    detector = detect(MONOREPO, {"packages/app/a.test.js": TEST}, changed_tests=False)
    recipe = detector.recipe(None)
    assert (recipe.runner, recipe.tests) == ("jest", ["packages/app"])
    assert detector.workspace.declared == {"core": "workspace:*", "jest": "29.10"}
    install = recipe.environment["setup"][-1]
    assert ("{packages/core}" in install, "site" in install) == (True, False)


@pytest.mark.parametrize(
    ("specifier", "build"),
    [("../dist/a.js", ["npm run build"]), ("..", ["npm run build"]), ("../lib/new.js", [])],
)
def test_a_project_is_built_if_its_tests_import_output_that_is_not_in_the_tree(specifier, build):
    start = {"package.json": {"main": "dist/a.js", "scripts": {"build": "tsc"}}, "lib/a.js": ""}
    detector = detect(start, {"test/a.js": f"require('{specifier}');\n{TEST}"})
    assert detector.outline().environment["build"] == build


def repairs_of(detector, message, has_run=True, is_fatal=True):
    run = Run({}, scopes={"test/a.js": Outcome("error", "import", message)}) if has_run else None
    return list(detector.repairs(Failure(detector.outline(), message, run, is_fatal), None))


@pytest.mark.parametrize(
    ("message", "change", "note"),
    [
        ("Cannot find module 'extra/a'", {"added": {"extra"}}, "Added extra,"),
        ("Cannot find module '/testbed/dist/a.js'", {"builds": True}, "Built the project"),
        ("Could not locate the bindings file", {"runs_scripts": True}, "install scripts"),
        ("too old for canonset, which runs mocha 3", {"releases": {"mocha": "^3.5.3"}}, "too old"),
        ("ERR_UNKNOWN_BUILTIN_MODULE", {"releases": {"mocha": "^10"}}, "a newer Node"),
        ("Cannot find module 'unheard-of'", {"takes_all": True}, "every development package"),
    ],
)
def test_the_first_repair_addresses_what_the_failure_says(message, change, note):
    start = project(development={"mocha": "^12", "extra": "^1"})
    start["package.json"]["scripts"]["build"] = "tsc"
    detector = detect(start)
    first = repairs_of(detector, message)[0]
    assert first.detector == replace(detector, **change)
    assert note in first.note


def test_a_plain_failing_test_is_worth_no_repair():
    assert repairs_of(detect(project()), "AssertionError: 1 != 2", is_fatal=False) == []


def test_a_failed_install_drops_what_no_test_imports_then_leaves_the_lock_then_moves_the_day():
    start = project(development=["mocha", "ts-node", "chai"]) | NPM_LOCK
    detector = detect(start, {"test/a.js": f"require('chai');\n{TEST}"})
    output = "npm error 404 'ts-node@1' is not here\nnpm error 404 'chai@1' is not here"
    dropped, unlocked = (one.detector for one in repairs_of(detector, output, has_run=False))
    assert dropped.chosen == {"mocha", "chai"}
    assert (bool(detector.lock), unlocked.lock) == (True, None)
    (moved,) = repairs_of(unlocked, "npm error ETARGET", has_run=False)
    assert moved.detector.day == date(2025, 4, 15)


def make(here, start, changed, sandbox="native"):
    need("node", "npm")
    history = History(here / "project")
    history.commit("Start", texts_of(start))
    sha = history.commit("Clamp above", changed)
    words = ("--repo", history.folder, "--commit", sha, "--changed-tests", "--sandbox", sandbox)
    (row,) = rows(cli("new", "t", *words, "--json").stdout)
    return row, tomllib.loads((here / "t/task.toml").read_text())["environment"]


@pytest.mark.slow
def test_a_member_runs_under_its_own_settings_against_the_candidates_sibling(here, sandbox):
    need("npm")
    start = {
        "package.json": {"workspaces": ["packages/*"], "devDependencies": {"is-odd": "3.0.1"}},
        "packages/core/package.json": {"name": "core", "version": "1.0.0"},
        "packages/core/index.js": BUGGY,
        "packages/app/package.json": {
            "name": "app",
            "scripts": {"test": "mocha -r ./prepare.js"},
            "dependencies": {"core": "1.0.0"},
            "devDependencies": {"mocha": "10.8.2", "is-even": "1.0.0"},
        },
        "packages/app/prepare.js": "globalThis.equal = require('assert').equal;",
    }
    locked = write(here / "locked", texts_of(start))
    subprocess.run(["npm", "install", "--package-lock-only"], cwd=locked, check=True)
    start["package-lock.json"] = (locked / "package-lock.json").read_text()
    test = "it('high', () => equal(require('core').clamp(9, 0, 5), 5));"
    changed = {"packages/core/index.js": FIXED, "packages/app/test/a.js": test}
    row, environment = make(here, start, changed, sandbox)
    assert (row["verdict"], row["fail_to_pass"]) == ("valid", ["packages/app/test/a.js::high"])
    assert environment["setup"][-1].startswith("npm ci")
    assert {"is-odd@3.0.1", "is-even@1.0.0"}.isdisjoint(row["environment"]["packages"])


@pytest.mark.slow
def test_a_project_with_overrides_is_built_and_runs_its_tape_tests(here):
    manifest = {
        "scripts": {"test": "tape test/*.js", "build": "mkdir dist && cp calc.js dist"},
        "devDependencies": {"tape": "4.0.0"},
        "overrides": {"inherits": "2.0.1"},
    }
    test = """
        const test = require("tape"), { clamp } = require("../dist/calc");
        test("low", (t) => { t.equal(clamp(-1, 0, 5), 0); t.end(); });
        test("high", (t) => { t.ok(1); t.equal(clamp(9, 0, 5), 5); t.ok(1); t.end(); });
    """
    start = {"package.json": manifest, "calc.js": BUGGY}
    row, _ = make(here, start, {"calc.js": FIXED, "test/a.js": test})
    assert (row["fail_to_pass"], row["pass_to_pass"]) == (["test/a.js::high"], ["test/a.js::low"])
    assert "inherits@2.0.1" in row["environment"]["packages"]
