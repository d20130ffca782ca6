"""Kattis and ICPC problem packages, in the legacy format and the 2023 one."""

import contextlib
import itertools
import os
import posixpath
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.kinds.stdio.languages import language_of
from canonset.kinds.stdio.layout import HEADERS
from canonset.model import text
from canonset.model.config import Settings
from canonset.model.tree import File, Tree

_WRONG = ("wrong_answer", "time_limit_exceeded", "run_time_error", "rejected", "brute_force")
_STATEMENT = re.compile(r"/problem(\.[\w-]+)?\.(md|tex)$")
_USUAL_SECONDS = 2.0


class Converted(NamedTuple):
    """A package as a stdio task, with a list of what could not be carried over."""

    name: str
    files: Tree
    left_behind: list[str]


def read(package: Path, settings: Settings) -> Converted:
    if not (package / "problem.yaml").is_file():
        raise InputError(f"{package} has no problem.yaml. Name the folder of one unpacked package")
    try:
        with disk.errors("read", package):
            return _Package(package, settings).convert()
    except MalformedError as error:
        raise InputError(f"{package}: {error}") from None


class _Package:
    """One package being converted. Files that no step takes are reported as left behind."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._root = folder.resolve()
        self._name = os.path.basename(os.path.abspath(folder))
        self._settings = settings
        self._notes: list[str] = []
        self._unused = dict(self._walk(self._root, ""))
        self._files: dict[str, File] = {}
        self._config = self._yaml("problem.yaml")

    def convert(self) -> Converted:
        import tomli_w

        kinds = f"{self._config.get('type', '')} {self._config.get('validation', '')}"
        if unsupported := re.search("interactive|multi-pass|submit-answer", kinds):
            raise MalformedError(f"it is {unsupported[0]}, and canonset runs plain stdin/stdout")
        if "scor" in kinds:
            self._notes.append("scores and groups: every case counts alike")
        title, primary = self._statement(), self._submissions()
        spec: dict[str, Any] = {"kind": "stdio", "title": title, "primary": primary}
        spec |= self._output_validator() | self._input_validator() | {"limits": self._limits()}
        self._cases()
        if any(b"bits/stdc++.h" in file.data for file in self._files.values()):
            spec["banned_includes"] = []
        keys = ("source", "source_url", "author", "credits", "rights_owner", "license")
        credits = [f"- {key}: {self._config[key]}\n" for key in keys if key in self._config]
        self._files["notes.md"] = File("".join(["# From a Kattis package\n\n", *credits]).encode())
        self._files["task.toml"] = File(tomli_w.dumps(spec).encode())
        slug = re.sub(r"[^a-z0-9]+", "-", self._name.lower()).strip("-") or "problem"
        return Converted(slug, self._files, [*self._notes, *self._unused])

    def _walk(self, folder: Path, prefix: str) -> list[tuple[str, Path]]:
        """Links are followed, as long as they stay in the package."""
        found = []
        for path in sorted(folder.iterdir()):
            name = prefix + path.name
            if not path.resolve().is_relative_to(self._root) or name.count("/") > 20:
                self._notes.append(f"{name}: a link that leaves the package, or loops")
            elif path.is_dir() and path.name != ".git":
                found += self._walk(path, f"{name}/")
            elif path.is_file():
                found.append((name, path))
        return found

    def _take(self, name: str) -> File:
        return File(self._unused.pop(name).read_bytes())

    def _under(self, *folders: str) -> list[str]:
        return [name for name in self._unused if name.startswith(tuple(f"{f}/" for f in folders))]

    def _yaml(self, name: str) -> dict[str, Any]:
        import yaml

        try:
            data = yaml.safe_load(text.decode(self._take(name).data)) or {}
        except (yaml.YAMLError, MalformedError, RecursionError, KeyError) as error:
            raise MalformedError(f"{name} cannot be read: {error}") from None
        if not isinstance(data, dict):
            raise MalformedError(f"{name} must be a mapping of keys")
        return data

    def _statement(self) -> str:
        """Take the statement, in English and in Markdown if possible. Returns the title."""
        found = list(filter(_STATEMENT.search, self._under("statement", "problem_statement")))
        if not found:
            raise MalformedError("it has no problem.md or problem.tex in its statement's folder")
        best = min(
            found, key=lambda n: (not re.search(r"problem(\.en)?\.\w+$", n), n.endswith("tex"))
        )
        statement = self._files["statement.md"] = self._take(best)
        if best.endswith("tex"):
            self._notes.append(f"{best}: statement.md holds its LaTeX as it is")
        name = self._config.get("name")
        name = name.get("en", next(iter(name.values()), "")) if isinstance(name, dict) else name
        in_latex = re.search(rb"\\problemname\{(.+)\}", statement.data)
        return str(name or (in_latex and in_latex[1].decode(errors="replace")) or self._name)

    def _can_run(self, name: str) -> bool:
        is_python_2 = re.match(rb"#!.*python2", self._unused[name].read_bytes())
        return bool(language_of(name, self._settings)) and not is_python_2

    def _submissions(self) -> str:
        """Take the submissions that canonset can run. Returns the primary solution's name."""
        for name in self._under("submissions"):
            _, verdict, *rest = name.split("/")
            if len(rest) == 1 and verdict in ("accepted", *_WRONG) and self._can_run(name):
                place = f"rejected/{verdict}-" if verdict in _WRONG else "accepted/"
                self._files[f"solutions/{place}{rest[0]}"] = self._take(name)
        accepted = [posixpath.basename(path) for path in self._files if "/accepted/" in path]
        if not accepted:
            raise MalformedError("no accepted submission is in a language that canonset knows")

        def rank(name: str) -> tuple[bool, bool]:
            found = language_of(name, self._settings)
            return (False, False) if not found else (found[1].is_strict, found[0] == "cpp")

        return max(accepted, key=rank)

    def _program(self, tool: str, *folders: str) -> bool:
        """Take the first validator that is a single source file, with its headers."""
        for name in filter(self._can_run, self._under(*folders)):
            folder = posixpath.dirname(name)
            is_alone = folder in folders or sum(map(self._can_run, self._under(folder))) == 1
            if is_alone:
                self._files[tool + posixpath.splitext(name)[1]] = self._take(name)
                for header in (n for n in self._under(folder) if n.endswith(HEADERS)):
                    self._files[posixpath.basename(header)] = self._take(header)
                return True
        return False

    def _input_validator(self) -> dict[str, Any]:
        if not self._program("validator", "input_validators", "input_format_validators"):
            return {}
        return {"validator": {"accept": 42, "reject": "other"}}

    def _output_validator(self) -> dict[str, Any]:
        flags = shlex.split(str(self._config.get("validator_flags") or ""))
        for name in ("data/testdata.yaml", "data/test_group.yaml"):
            group = self._yaml(name) if name in self._unused else {}
            given = group.get("output_validator_args") or group.get("output_validator_flags") or []
            flags += map(str, given) if isinstance(given, list) else shlex.split(str(given))
        if "custom" in str(self._config.get("validation")) or self._under("output_validator"):
            if not self._program("checker", "output_validators", "output_validator"):
                raise MalformedError("its output validator is not one file in a known language")
            words = ["{input}", "{expected}", "{scratch}", *flags]
            return {"checker": {"accept": 42, "reject": 43, "arguments": words, "stdin": "actual"}}

        spec: dict[str, Any] = {
            "ignore_spacing": "space_change_sensitive" not in flags,
            "ignore_case": "case_sensitive" not in flags,
        }
        for flag, value in itertools.pairwise(flags):
            if flag.startswith("float_"):
                with contextlib.suppress(ValueError):
                    spec["tolerance"] = max(float(value), spec.get("tolerance", 0.0))
                if flag != "float_tolerance":
                    self._notes.append(f"{flag}: the tolerance here is both relative and absolute")
        return spec

    def _limits(self) -> dict[str, float]:
        given = self._config.get("limits")
        given = given if isinstance(given, dict) else {}
        if ".timelimit" in self._unused:
            with contextlib.suppress(ValueError):
                given.setdefault("time_limit", float(self._take(".timelimit").data))
        if "time_limit" not in given:
            self._notes.append(
                f"the time limit, which Kattis derives: it is {_USUAL_SECONDS:g} s here"
            )
        keys = {"time_limit": "test_seconds", "memory": "memory_mb", "output": "output_mb"}
        numbers = {key: value for key, value in given.items() if isinstance(value, int | float)}
        limits = {keys[key]: value for key, value in numbers.items() if key in keys}
        return {"test_seconds": _USUAL_SECONDS} | limits

    def _cases(self) -> None:
        for theirs, ours in (("data/sample/", "cases/visible/"), ("data/secret/", "cases/hidden/")):
            stems = [name[:-3] for name in self._under(theirs[:-1]) if name.endswith(".in")]
            for stem in (stem for stem in stems if f"{stem}.ans" in self._unused):
                path = ours + stem.removeprefix(theirs)
                self._files[f"{path}.in"] = self._take(f"{stem}.in")
                self._files[f"{path}.out"] = self._take(f"{stem}.ans")
