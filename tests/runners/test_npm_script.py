"""Reading a project's `scripts.test`."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset.guest import shell
from canonset.model.tree import File
from canonset.runners import npm_script


def project(test, **scripts):
    return {"package.json": File(json.dumps({"scripts": {"test": test, **scripts}}).encode())}


def read(runner, files):
    found = npm_script.invocation(files["package.json"], runner).arguments(files)
    return {key: value for key, value in found.items() if value}


@pytest.mark.parametrize(
    ("runner", "script", "options"),
    [
        ("jest", "jest --setupFiles ./a.js ./b.js", ["--setupFiles=./a.js", "--setupFiles=./b.js"]),
        ("jest", "eslint --env node . && jest --env jsdom src > log 2>&1", ["--env=jsdom"]),
        ("jest", "nyc --check-coverage --lines 100 jest --verbose src", ["--verbose"]),
        ("jest", "jest --watch-all -u --bail 1 -w 2 --reporters a b --coverage -t x", []),
        ("jest", "jest --clearCache && jest --env jsdom", ["--env=jsdom"]),
        ("jest", "cd web && jest --env jsdom", []),
        ("vitest", "vitest run --globals --retry 3 --coverage.lines=100", ["--globals"]),
        ("vitest", "c8 npx vitest@3 --mode ci --reporter dot --no-watch", ["--mode=ci"]),
        ("vitest", "jest --env jsdom", []),
    ],
)
def test_flags_are_kept_unless_they_fight_ours(runner, script, options):
    assert read(runner, project(script)) == ({"options": options} if options else {})


@pytest.mark.parametrize(
    "script",
    [
        "cross-env TZ=Asia/Tokyo npm run unit -- --env=node",
        "export TZ='Asia/Tokyo'; yarn lint && yarn unit --env node",
        "TZ=${ZONE:-Asia/Tokyo} run-s lint 'all:*'",
        "cross-env-shell TZ=Asia/Tokyo 'pnpm run -s all:one'",
        "dotenv -e .env.test -- jest --env node",
    ],
)
def test_variables_and_flags_pass_through_a_chain_of_scripts(script):
    files = project(script, lint="A=1 npm run lint", unit="jest", **{"all:one": "jest --env node"})
    files[".env.test"] = File(b'# The zone\r\nTZ="Asia/Tokyo"\r\n')
    assert read("jest", files) == {"options": ["--env=node"], "variables": {"TZ": "Asia/Tokyo"}}


def test_nodes_own_flags_are_kept_apart():
    script = 'NODE_OPTIONS="$NODE_OPTIONS -r ./a.js" node --expose-gc node_modules/jest/bin/jest.js'
    assert read("jest", project(script)) == {
        "node_flags": ["--expose-gc"],
        "node_options": ["--require=./a.js"],
    }
    script = "node -r ./b.js build.js && c8 node --import tsx --import ./a.js --test --watch test/"
    assert read("node", project(script)) == {"node_flags": ["--import=./a.js"]}
    script = "node --expose-gc run-tests.js --grep fast"
    assert read("node", project(script)) == {"node_flags": ["--expose-gc"]}


def test_an_answer_keeps_its_manifest_but_not_its_test_script_or_what_that_loads():
    task = project("jest --roots ./src --setupFiles '<rootDir>/boot'") | {"boot.js": File(b"")}
    edit = File(b'{"type": "module", "scripts": {"test": "jest --setupFiles ./cheat.js"}}')
    kept = json.loads(npm_script.owned("package.json", edit, task, "jest").data)
    assert kept == {"type": "module", **json.loads(task["package.json"].data)}
    assert npm_script.owned("boot.js", edit, task, "jest") == task["boot.js"]
    assert npm_script.owned("src/index.js", edit, task, "jest") == edit


@given(st.lists(st.lists(st.text("a $'\"\\;&|>#()", max_size=5), min_size=1), max_size=3))
def test_quoted_commands_are_read_back(commands):
    assert shell.commands(" && ".join(map(shlex.join, commands))) == commands


PIECES = [
    "jest",
    "node",
    "npm",
    "run",
    "test",
    "dotenv",
    "-e",
    "--",
    "-",
    "--env=",
    "A=$A",
    "'",
    '"',
    "&&",
    "(",
    "$(",
    "sh",
    "export",
    "--test",
]


@given(st.lists(st.sampled_from(PIECES)), st.sampled_from(["jest", "vitest", "node"]))
def test_any_script_can_be_read_and_gives_only_flags(pieces, runner):
    found = read(runner, project(" ".join(pieces)))
    assert all(word[0] == "-" for word in found.get("options", []) + found.get("node_flags", []))
