"""Kattis and ICPC problem packages, in the legacy format and in those from 2023-07 to 2025-09.

Whatever could change an answer's verdict is either carried over or refused by name.
"""

import configparser
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.formats.kattis import cases, programs
from canonset.formats.kattis.keys import ProblemLimits
from canonset.formats.kattis.package import Package
from canonset.kinds.stdio.programs import TOOL_LIMITS
from canonset.model import text
from canonset.model.config import Settings, validate
from canonset.model.tree import File, Tree

_STATEMENT = re.compile(r"/problem(\.[\w-]+)?\.(md|tex)$")
_CREDITS = ("source", "source_url", "author", "credits", "rights_owner", "license", "embargo_until")
_USUAL_SECONDS = 2.0


class Converted(NamedTuple):
    """A package as a stdio task, with a list of what could not be carried over."""

    name: str
    files: Tree
    left_behind: list[str]


def read(folder: Path, settings: Settings) -> Converted:
    if not (folder / "problem.yaml").is_file():
        raise InputError(f"{folder} has no problem.yaml. Name the folder of one unpacked package")
    try:
        with disk.errors("read", folder):
            return _convert(Package(folder, settings), os.path.basename(os.path.abspath(folder)))
    except MalformedError as error:
        raise InputError(f"{folder}: {error}") from None


def _convert(package: Package, name: str) -> Converted:
    import tomli_w

    _refuse_what_cannot_be_judged(package)
    problem, files = package.problem, package.converted
    title = _statement(package) or name
    spec: dict[str, Any] = {"kind": "stdio", "title": title}
    spec |= _rules_for_answers(package)
    spec["primary"] = programs.take_submissions(package)
    if has_checker := programs.take_output_validator(package):
        spec["checker"] = {
            "accept": 42,
            "reject": 43,
            "arguments": ["{input}", "{expected}", "{scratch}"],
            "stdin": "actual",
            "expected_is_output": False,
        }
    else:
        spec["comparison"] = "kattis"
    if validators := programs.take_input_validators(package):
        spec["validator"] = {"accept": 42, "reject": "other"}
    if any(b"bits/stdc++.h" in file.data for file in files.values()):
        spec["banned_includes"] = []
    spec["limits"] = _limits(package)
    if arguments := cases.take(package, has_checker, validators):
        spec["arguments"] = arguments

    credits = [f"- {key}: {value}\n" for key in _CREDITS if (value := getattr(problem, key))]
    files["notes.md"] = File("".join(["# From a Kattis package\n\n", *credits]).encode())
    files["task.toml"] = File(tomli_w.dumps(spec).encode())
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") or "problem"
    return Converted(slug, files, package.left_behind)


def _refuse_what_cannot_be_judged(package: Package) -> None:
    problem = package.problem
    for kind in ("interactive", "multi-pass", "submit-answer"):
        if kind in (*problem.type, *problem.validation):
            raise MalformedError(f"it is {kind}, and canonset runs plain stdin/stdout")
    if problem.libraries:
        raise MalformedError('problem.yaml has "libraries", which canonset cannot provide')
    for path in package.under("include"):
        language = path.split("/")[1]
        if language == "default" or programs.language_named(language, package.settings):
            raise MalformedError(f"{path} is added to each submission, which canonset cannot do")
    if package.under("static_validator", "static_validators"):
        raise MalformedError("it has a static_validator, and canonset judges only outputs")
    if problem.is_scoring:
        package.note("scores and grader_flags: an answer must pass every case, samples too")
    if problem.allow_file_writing is False:
        package.note("allow_file_writing: a program may always write in its own folder")


def _statement(package: Package) -> str:
    """Take the statement, in English and in Markdown if possible. Returns the title, if any."""
    found = list(filter(_STATEMENT.search, package.under("statement", "problem_statement")))
    if not found:
        raise MalformedError("it has no problem.md or problem.tex in its statement's folder")
    best = min(found, key=lambda n: (not re.search(r"problem(\.en)?\.\w+$", n), n.endswith("tex")))
    statement = package.take_with_constants(best)
    package.converted["statement.md"] = File(statement)
    if best.endswith("tex"):
        package.note(f"{best}: statement.md holds its LaTeX as it is")
    name = package.problem.name
    name = name.get("en", next(iter(name.values()), "")) if isinstance(name, dict) else name
    in_latex = re.search(rb"\\problemname\{(.+)\}", statement)
    return str(name or (in_latex[1].decode(errors="replace") if in_latex else ""))


def _rules_for_answers(package: Package) -> dict[str, Any]:
    """The rules also go into the statement, which is all that an agent is told."""
    rules: dict[str, Any] = {}
    codes = package.problem.languages
    if codes and "all" not in codes:
        known = {programs.language_named(code, package.settings) for code in codes}
        if not (languages := sorted(filter(None, known))):
            raise MalformedError(f'canonset knows none of its "languages": {", ".join(codes)}')
        rules["answer_languages"] = languages
        package.add_to_statement(f"The allowed languages are: {', '.join(languages)}.".encode())
    if most := package.problem.limits.code:
        rules["answer_kb"] = most
        package.add_to_statement(f"The source code may take up at most {most} KiB.".encode())
    return rules


def _limits(package: Package) -> dict[str, float]:
    given = package.problem.limits
    if not (seconds := given.time_limit or _time_limit_elsewhere(package)):
        package.note(
            f"the time limit, which Kattis derives from time multipliers: it is "
            f"{_USUAL_SECONDS:g} s here. Set test_seconds in task.toml to change it"
        )
    for key, ours in (
        ("compilation_time", TOOL_LIMITS.test_seconds),
        ("compilation_memory", TOOL_LIMITS.memory_mb),
        ("validation_time", TOOL_LIMITS.test_seconds),
        ("validation_memory", TOOL_LIMITS.memory_mb),
        ("validation_output", TOOL_LIMITS.output_mb),
    ):
        if getattr(given, key) not in (None, ours):
            package.note(f"limits.{key}: it is {ours:g} here")
    sizes = {"memory_mb": given.memory, "output_mb": given.output}
    limits = {key: size for key, size in sizes.items() if size}
    return {"test_seconds": seconds or _USUAL_SECONDS, **limits}


def _time_limit_elsewhere(package: Package) -> float | None:
    """The legacy format has no key for the time limit, so judges keep it in files of their own."""
    for path in filter(package.has, (".timelimit", "domjudge-problem.ini")):
        try:
            value = text.decode(package.take(path))
            if path.endswith(".ini"):
                ini = configparser.ConfigParser(interpolation=None, strict=False)
                ini.read_string(f"[problem]\n{value}")
                value = ini["problem"].get("timelimit", "")
            if value := value.strip().strip("'\""):
                return validate(ProblemLimits, {"time_limit": value}).time_limit
        except (configparser.Error, MalformedError) as error:
            raise MalformedError(f"{path}: {error}") from None
    return None
