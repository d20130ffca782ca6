"""Reading a stdio task's files into programs and cases, and finding what is wrong with them."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from canonset.environments.base import Requirements
from canonset.errors import MalformedError
from canonset.kinds.folder import statement_problems
from canonset.kinds.stdio.compare import Printed
from canonset.kinds.stdio.kattis_compare import KattisComparison
from canonset.kinds.stdio.languages import Source, known, source_at
from canonset.kinds.stdio.layout import HEADERS, MANIFEST, tool_of, visible
from canonset.kinds.stdio.spec import StdioSpec
from canonset.model import text
from canonset.model.config import Limits, Settings, read_toml, validate
from canonset.model.findings import Code, Finding, finding
from canonset.model.tree import Tree
from canonset.toolchains.stdio import Stdio

_JUDGES = ("checker", "validator")
_SLUG = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_INCLUDES = re.compile(
    r'//.*|/\*[\s\S]*?\*/|^[ \t]*#[ \t]*include[ \t]*[<"][ \t]*([^>"\s]+)|"(?:[^"\\\n]|\\.)*"',
    re.MULTILINE,
)


class Case(NamedTuple):
    """An input and its expected output."""

    name: str  # such as "hidden/7"
    given: bytes
    expected: bytes

    @property
    def is_visible(self) -> bool:
        return self.name.startswith("visible/")

    def printed(self, output: bytes) -> Printed:
        return Printed(self.given, self.expected, output, self.name)


@dataclass(frozen=True)
class ParsedStdio:
    """A stdio task whose settings and programs are well formed."""

    spec: StdioSpec
    limits: Limits
    primary: Source
    accepted: list[Source]  # without the primary
    rejected: list[Source]
    tools: dict[str, Source]
    visible_files: Tree
    cases: list[Case]
    case_findings: list[Finding]  # These do not stop the commands that write cases.

    @property
    def solutions(self) -> list[Source]:
        return [self.primary, *self.accepted, *self.rejected]

    @property
    def validators(self) -> dict[str, Source]:
        return {name: one for name, one in self.tools.items() if name.startswith("validator")}

    @property
    def judges(self) -> list[Source]:
        return [one for name, one in self.tools.items() if name.startswith(_JUDGES)]

    def requirements(self, sources: Sequence[Source]) -> Requirements:
        """What it takes to run these programs, and the checker and the validators."""
        languages = [source.language for source in (*sources, *self.judges)]
        commands = [words for one in languages for words in (one.compile, one.run) if words]
        programs = {words[0] for words in commands if not words[0].startswith((".", "{"))}
        packages = {package for one in languages for package in one.apt}
        return Requirements(
            Stdio(), packages=tuple(sorted(packages)), programs=tuple(sorted(programs))
        )


def examine(name: str, files: Tree, settings: Settings) -> tuple[ParsedStdio | None, list[Finding]]:
    try:
        spec = validate(StdioSpec, read_toml(files["task.toml"].data))
    except MalformedError as error:
        return None, [finding(Code.MALFORMED, f"task.toml: {error}")]
    problems = list(statement_problems(files))
    problems += (
        f"{path} is a link that leads to no file. Put a copy there instead"
        for path, file in files.items()
        if file.mode == "link" and not _is_ignored(path)
    )
    sources = list(_sources(files, settings, problems))
    accepted = {
        s.path.removeprefix("solutions/accepted/"): s for s in sources if "/accepted/" in s.path
    }
    primary = accepted.pop(spec.primary.removeprefix("solutions/accepted/"), None)
    if not primary:
        hint = text.suggestion(spec.primary, accepted)
        problems.append(
            f'task.toml: the primary "{spec.primary}" is not in solutions/accepted/{hint}'
        )
    tools: dict[str, Source] = {}
    for source in (source for source in sources if "/" not in source.path):
        if (other := tools.setdefault(_tool_name(source.path), source)) != source:
            problems.append(f"there is both a {other.path} and a {source.path}. Keep one")
    problems += (f"task.toml: {why}" for why in _argument_problems(spec, tools, files))
    for language in spec.answer_languages or ():
        if language not in known(settings):
            hint = text.suggestion(language, known(settings))
            problems.append(f'task.toml: "{language}" in answer_languages is not known{hint}')

    findings = [finding(Code.MALFORMED, problem) for problem in problems]
    if not _SLUG.fullmatch(name):
        findings.append(
            finding(Code.BAD_SLUG, f'name the folder in kebab-case, like "two-sum", not "{name}"')
        )
    banned = (
        settings.stdio.banned_includes if spec.banned_includes is None else spec.banned_includes
    )
    for source in sources:
        for header in sorted(set(banned).intersection(_INCLUDES.findall(source.text))):
            why = f"{source.path} includes <{header}>. Include the headers that it needs instead"
            findings.append(finding(Code.BANNED_INCLUDE, why))
    if problems or not primary:
        return None, findings
    rejected = [source for source in sources if source.path.startswith("solutions/rejected/")]
    limits = spec.limits.over(settings.limits)
    return ParsedStdio(
        spec, limits, primary, [*accepted.values()], rejected, tools, visible(files), *_cases(files)
    ), findings


def _tool_name(path: str) -> str:
    """Only validators may be several, so only they keep a name such as "validator.bounds"."""
    tool = tool_of(path) or ""
    return posixpath.splitext(path)[0].lower() if tool == "validator" else tool


def _argument_problems(spec: StdioSpec, tools: Collection[str], files: Tree) -> Iterator[str]:
    """Find whatever under [arguments] would have no effect, or cannot be understood."""
    if not spec.arguments:
        return
    places = {"visible", "hidden"}
    for path in files:
        if path.startswith("cases/") and path.endswith(".in"):
            parts = path.split("/")[1:]
            places.update("/".join(parts[:end]) for end in range(1, len(parts) + 1))
    takers = [name for name in tools if name.startswith(_JUDGES)]
    for place, by_tool in spec.arguments.items():
        table = f'[arguments."{place}"]'
        if place not in places:
            hint = text.suggestion(place, places)
            yield f"{table} names no folder or .in file under cases/{hint}"
        for tool, words in by_tool.items():
            if tool in takers:
                continue
            if tool != "checker" or spec.comparison != "kattis":
                yield f'{table}: the task has no checker or validator called "{tool}"'
                continue
            try:
                KattisComparison.of(words)
            except ValueError as error:
                yield f"{table}: {error}"


def _is_ignored(path: str) -> bool:
    if path.startswith("cases/") and path.endswith((".in.txt", ".out.txt")):
        return False  # An editor added the .txt, which must not make a case pass for a note.
    return posixpath.basename(path).startswith(".") or path.endswith((".md", ".txt", *HEADERS))


def _sources(files: Tree, settings: Settings, problems: list[str]) -> Iterator[Source]:
    for path in sorted(files):
        folder, name = posixpath.split(path)
        is_tool = not folder and tool_of(name)
        if _is_ignored(path) or not (is_tool or path.startswith("solutions/")):
            continue
        if folder not in ("", "solutions/accepted", "solutions/rejected"):
            problems.append(f"{path} would never run. Only files in accepted/ and rejected/ do")
        elif source := source_at(path, files, settings):
            yield source
        else:
            problems.append(
                f"{path} is in no known language. Add one to canonset.toml, or remove it"
            )


def _cases(files: Tree) -> tuple[list[Case], list[Finding]]:
    cases, problems = [], []
    paths = [p for p in files if p.startswith("cases/") and p != MANIFEST and not _is_ignored(p)]
    for path in sorted(paths, key=_visible_first_in_natural_order):
        stem, extension = posixpath.splitext(path)
        partner = stem + {".in": ".out", ".out": ".in"}.get(extension, "")
        if partner == stem or not path.startswith(("cases/visible/", "cases/hidden/")):
            problems.append(
                f"{path} would never run. A case is NAME.in and NAME.out, in visible/ or hidden/"
            )
        elif partner not in files:
            problems.append(f"{path} has no {posixpath.basename(partner)} beside it")
        elif extension == ".in":
            given, expected = (
                as_saved_cleanly(files[path].data),
                as_saved_cleanly(files[partner].data),
            )
            cases.append(Case(stem.removeprefix("cases/"), given, expected))

    findings = [finding(Code.MALFORMED, problem) for problem in problems]
    if not paths:
        findings.append(
            finding(Code.NO_TESTS, "cases/ is empty. Write some, or run `canonset generate`")
        )
    seen: dict[bytes, str] = {}
    for case in cases:
        if (first := seen.setdefault(case.given.rstrip(), case.name)) != case.name:
            findings.append(
                finding(Code.DUPLICATE_INPUT, f"{case.name} has the same input as {first}")
            )
    return cases, findings


def as_saved_cleanly(data: bytes) -> bytes:
    """Drop a byte order mark, and turn CRLF into LF if every line ends in it."""
    data = text.to_utf8(data)
    is_crlf = b"\r" in data and data.count(b"\r\n") == data.count(b"\n")
    return data.replace(b"\r\n", b"\n") if is_crlf else data


def _visible_first_in_natural_order(path: str) -> tuple[bool, str]:
    return "/visible/" not in path, re.sub(r"\d+", lambda number: number[0].zfill(12), path)
