"""Reads how a JavaScript project starts its runner, from `scripts.test` in its package.json.

The script is never run, so linters, builds and coverage tools around the runner have no effect.
"""

from __future__ import annotations

import fnmatch
import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from canonset.guest import layout, shell
from canonset.model import lenient
from canonset.model.tree import File, Tree
from canonset.runners.npm_flags import DIALECTS, Flag

MANIFEST = "package.json"

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_RUN_SEVERAL = ("npm-run-all", "npm-run-all2", "run-s", "run-p")
_SHELLS = ("sh", "bash", "cross-env-shell")
_READ_ENV_FILES = ("dotenv", "dotenvx", "env-cmd")
_NODES = ("node", "tsx")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_RUNS_NO_TEST = frozenset({"--version", "-v", "--help", "--clearCache", "typecheck", "bench"})
_REFERENCE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})")
_ENV_LINE = re.compile(
    r"""(?m)^[ \t]*(?:export )?(\w+) *= *(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))""",
)


class Invocation(NamedTuple):
    """How the test script starts the runner, without the flags that would fight ours."""

    flags: Sequence[Flag] = ()  # for vitest, jest or mocha
    node_flags: Sequence[Flag] = ()  # for Node itself, on its command line
    node_options: Sequence[Flag] = ()  # for Node itself, in NODE_OPTIONS
    variables: Mapping[str, str] = {}
    env_files: Sequence[str] = ()
    specs: Sequence[str] = ()  # the files, folders and globs in which mocha looks for tests

    @property
    def loaded(self) -> list[str]:
        """The files and packages that are loaded ahead of the tests, as the script spells them."""
        flags = (*self.flags, *self.node_flags, *self.node_options)
        return [*self.env_files, *(value for flag in flags if flag.loads for value in flag.values)]

    def loads(self, path: str) -> bool:
        stem = re.sub(r"(?:/index)?\.\w+$", "", path)
        return any(
            _in_tree(name) == path or (name.startswith((".", "<")) and _in_tree(name) == stem)
            for name in self.loaded
        )

    def config(self, files: Tree) -> str:
        """Return the configuration file that the script names, if the tree has it."""
        named = (_in_tree(name) for flag in self.flags if flag.is_config for name in flag.values)
        return next((path for path in named if path in files), "")

    def arguments(self, files: Tree) -> dict[str, Any]:
        """Return what a driver needs in order to start the runner in the same way."""
        variables = {}
        for path in self.env_files:
            text = lenient.text(files.get(_in_tree(path), File(b"")).data)
            for name, double, single, bare in _ENV_LINE.findall(text):
                variables[name] = double or single or bare.strip()
        config = self.config(files)
        options = [word for flag in self.flags if not flag.is_config for word in flag.words]
        return {
            "options": [f"--config={config}", *options] if config else options,
            "node_flags": [word for flag in self.node_flags for word in flag.words],
            "node_options": [word for flag in self.node_options for word in flag.words],
            "variables": {**variables, **self.variables},
        }


class _Command(NamedTuple):
    words: list[str]
    variables: dict[str, str]
    env_files: list[str]


def invocation(manifest: File | None, runner: str) -> Invocation:
    """Read the first command of the test script that starts this runner."""
    scripts = _scripts(manifest)
    commands = list(_commands(scripts.pop("test", ""), scripts, _Command([], {}, [])))
    commands = [one for one in commands if _RUNS_NO_TEST.isdisjoint(one.words[:2])]
    if runner == "node":  # Without --test, the script runs a test file itself, after any build.
        commands = [one for one in commands if "--test" in one.words] or commands[-1:]
    for words, variables, env_files in commands:
        programs = [_program(word) for word in words]
        node = next((at for at, name in enumerate(programs) if name in _NODES), len(words))
        specs: Sequence[str] = ()
        if runner == "node" and node < len(words):
            flags, before = [], words[node + 1 :]
        elif runner in programs:
            at = programs.index(runner)
            own = words[at + 1 :]
            if runner == "mocha":
                own = [word for word in own if word != "--"]  # as in `istanbul cover _mocha -- -b`
                specs = tuple(DIALECTS[runner].operands(own))
            flags, before = DIALECTS[runner].read(own), words[node + 1 : at]
        else:
            continue
        options = [
            word for one in shell.commands(variables.pop("NODE_OPTIONS", "")) for word in one
        ]
        for flag in DIALECTS["node"].read_all(before):
            if flag.name.startswith("--env-file"):
                env_files = [*env_files, *flag.values]
        read = DIALECTS["node"].read
        return Invocation(flags, read(before), read(options), variables, env_files, specs)
    return Invocation()


def owned(path: str, edited: File | None, task: Tree, runner: str) -> File | None:
    """Return the file to use at `path`: the edit, without any change to how the runner starts."""
    original, wanted = task.get(path), invocation(task.get(MANIFEST), runner)
    if wanted.loads(path):
        return original
    if path != MANIFEST or invocation(edited, runner) == wanted:
        return edited
    if not (fields := fields_of(edited)):
        return original
    return File(json.dumps({**fields, "scripts": _scripts(original)}, indent=2).encode())


def _commands(line: str, scripts: dict[str, str], outer: _Command) -> Iterator[_Command]:
    """Yield the commands that a script runs, and those of the scripts that it calls.

    A script is taken out of `scripts` when it is called, so that a cycle ends.
    """
    exported = dict(outer.variables)
    for words in shell.commands(line):
        if words[0] == "cd":
            return  # What follows is about another folder.
        variables = exported if words[0] == "export" else dict(exported)
        env_files = list(outer.env_files)
        for at, word in enumerate(words):
            program, rest = _program(word), words[at + 1 :]
            if " " in word and not rest and _program(words[0]) in _SHELLS:
                yield from _commands(word, scripts, _Command([], variables, env_files))
            elif assignment := _ASSIGNMENT.match(word):
                variables[assignment[1]] = _expanded(assignment[2], variables)
            elif program in _READ_ENV_FILES:
                env_files += _env_files(rest)
            elif lines := _called(program, rest, scripts):
                for called in lines:
                    yield from _commands(called, scripts, _Command([], variables, env_files))
                break
            elif program in (*DIALECTS, *_NODES):
                expanded = [_expanded(one, variables) for one in words[at:]]
                yield _Command(expanded, variables, env_files)
                break


def _called(program: str, words: list[str], scripts: dict[str, str]) -> list[str]:
    """Return the scripts that this program runs, if that is its job."""
    names = [word for word in words if not word.startswith("-")]
    if program in _RUN_SEVERAL:
        chosen = dict.fromkeys(key for name in names for key in fnmatch.filter(scripts, name))
        return [scripts.pop(key) for key in chosen]
    name = next((name for name in names if name not in ("run", "run-script")), "")
    is_call = program in _PACKAGE_MANAGERS or (program == "node" and words[:1] == ["--run"])
    if not is_call or name not in scripts:
        return []
    passed = words[words.index(name) + 1 :]
    if "--" in passed or program == "npm":  # npm keeps the flags before `--` for itself.
        passed = passed[[*passed, "--"].index("--") + 1 :]
    return [" ".join([scripts.pop(name), *map(json.dumps, passed)])]


def _env_files(words: list[str]) -> list[str]:
    own = words[: words.index("--")] if "--" in words else words[:2]
    named = [own[at + 1] for at in range(len(own) - 1) if own[at] in ("-e", "-f", "--file")]
    return named or [".env"]


def _expanded(word: str, variables: Mapping[str, str]) -> str:
    known = {**layout.VARIABLES, "PWD": layout.TREE, "INIT_CWD": layout.TREE, **variables}
    word = word.replace("$(pwd)", layout.TREE)
    return _REFERENCE.sub(lambda name: known.get(name[1] or name[2]) or name[3] or "", word)


def _program(word: str) -> str:
    """Return "jest" for jest, jest@29, node_modules/jest/bin/jest.js and $(yarn bin jest)."""
    return re.sub(r"^_(?=mocha)|\.[cm]?js$|@.*|\)$", "", re.split(r"/|^\$\(.* ", word)[-1])


def _in_tree(name: str) -> str:
    return posixpath.normpath(re.sub(f"^(?:<rootDir>|{layout.TREE})/", "", name))


def _scripts(manifest: File | None) -> dict[str, str]:
    scripts = fields_of(manifest).get("scripts")
    items = scripts.items() if isinstance(scripts, dict) else ()
    return {name: line for name, line in items if isinstance(line, str)}


def fields_of(manifest: File | None) -> dict[str, Any]:
    """Return the fields of a package.json, or none if it cannot be read."""
    try:
        fields = json.loads(manifest.data) if manifest else {}
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
