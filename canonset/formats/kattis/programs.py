"""A package's submissions and validators."""

import posixpath
import re
from typing import NamedTuple

from canonset.errors import MalformedError
from canonset.formats.kattis.expectations import Expectations
from canonset.formats.kattis.package import Package
from canonset.kinds.stdio.languages import known, language_of
from canonset.kinds.stdio.layout import HEADERS
from canonset.model.config import Settings
from canonset.model.tree import File

_OUR_LANGUAGES = {"python3": "python"}
_OUR_EXTENSIONS = {".py3": ".py", ".C": ".cpp", ".c++": ".cpp"}
_SCORE_FILE = re.compile(rb"score(_multiplier)?\.txt")
_LOCAL_INCLUDE = re.compile(rb'(#\s*include\s*")([^"\n]+)"')


class _Runnable(NamedTuple):
    """A program that canonset can run: one source file, and any headers."""

    source: str
    headers: list[str]
    extension: str
    language: str


def language_named(code: str, settings: Settings) -> str | None:
    """canonset's name for the language that has this code in Kattis, if it knows the language."""
    names = (code, _OUR_LANGUAGES.get(code))
    return next((name for name in names if name in known(settings)), None)


def take_submissions(package: Package) -> str:
    """Take the submissions that must pass or must fail. Returns the primary solution's name."""
    expectations = Expectations(package)
    accepted = {}
    for folder in sorted({path.split("/")[1] for path in package.under("submissions")}):
        for name, paths in _programs_in(package, f"submissions/{folder}").items():
            expected = expectations.of(f"{folder}/{name}")
            program = _runnable(package, paths)
            if not program or not expected.folder:
                continue
            if expected.language and (
                language_named(expected.language, package.settings) != program.language
            ):
                continue
            stem = name if program.source.count("/") > 2 else posixpath.splitext(name)[0]
            stem = stem if folder == "accepted" == expected.folder else f"{folder}-{stem}"
            path = _place(package, program, f"solutions/{expected.folder}/{stem}")
            if expected.folder == "accepted":
                is_strict = known(package.settings)[program.language].is_strict
                accepted[posixpath.basename(path)] = is_strict, program.language == "cpp"
    if not accepted:
        raise MalformedError("no accepted submission is one file in a language that canonset knows")
    return max(accepted, key=accepted.__getitem__)


def take_input_validators(package: Package) -> dict[str, str]:
    """Returns the task's name for each validator, by every name that the package may call it."""
    found = {
        name: program
        for folder in ("input_validators", "input_format_validators")
        for name, paths in _programs_in(package, folder).items()
        if (program := _runnable(package, paths))
    }
    tools: dict[str, str] = {}
    for name, program in found.items():
        own = re.sub(r"[^a-z0-9]+", "-", name.lower())
        tool = "validator" if len(found) == 1 else f"validator.{own}"
        while tool in tools.values():
            tool += "_"
        _place(package, program, tool)
        tools[name] = tool
        tools.setdefault(posixpath.splitext(name)[0], tool)
    return tools


def take_output_validator(package: Package) -> bool:
    """Returns whether the package uses an output validator of its own."""
    problem = package.problem
    programs = list(_programs_in(package, "output_validators").values())
    if single := package.under("output_validator"):
        programs.append(single)
    is_implied = single if problem.is_legacy else programs
    if not ("custom" in problem.validation if problem.validation else is_implied):
        if programs:
            package.note('its output validator, since problem.yaml lacks "validation: custom"')
        return False
    if len(programs) != 1:
        raise MalformedError(f"it has {len(programs)} output validators, and must have one")
    if not (program := _runnable(package, programs[0])):
        raise MalformedError(
            "its output validator must be one source file in a known language, with no build or "
            f"run script, but it is {', '.join(programs[0])}"
        )
    if "score" in problem.validation or (problem.is_scoring and _writes_scores(package, program)):
        raise MalformedError(
            f"{program.source} gives each output a score, and canonset has only pass and fail"
        )
    _place(package, program, "checker")
    return True


def _writes_scores(package: Package, validator: _Runnable) -> bool:
    """The usual header can write a score, so that alone does not show that a validator does."""
    source = package.peek(validator.source)
    headers = b"".join(map(package.peek, validator.headers))
    return b"score" in source.lower() and bool(_SCORE_FILE.search(source + headers))


def _programs_in(package: Package, folder: str) -> dict[str, list[str]]:
    """The files of each program, by its name. A program is a file, or a folder of files."""
    programs: dict[str, list[str]] = {}
    for path in package.under(folder):
        if not path.endswith((".md", ".txt", "/README")):
            programs.setdefault(path.removeprefix(f"{folder}/").split("/")[0], []).append(path)
    # Headers that lie loose in the folder are no programs, but the programs beside them use them.
    loose = [programs.pop(name)[0] for name in list(programs) if name.endswith(HEADERS)]
    return {
        name: [*paths, *loose] if paths == [f"{folder}/{name}"] else paths
        for name, paths in programs.items()
    }


def _runnable(package: Package, paths: list[str]) -> _Runnable | None:
    sources = []
    for path in paths:
        if posixpath.basename(path) in ("build", "run"):
            return None
        extension = posixpath.splitext(path)[1]
        extension = _OUR_EXTENSIONS.get(extension, extension)
        language = language_of(extension, package.settings)
        if language and (data := package.peek(path)).strip():  # __init__.py is often empty.
            if re.match(rb"#!.*python2", data):
                return None
            headers = [other for other in paths if other.endswith(HEADERS)]
            sources.append(_Runnable(path, headers, extension, language[0]))
    return sources[0] if len(sources) == 1 else None


def _place(package: Package, program: _Runnable, stem: str) -> str:
    """Add a program to the task, and return its path there.

    Programs in one folder share their headers, so they are renamed if a name is already taken.
    """
    while stem + program.extension in package.converted:
        stem += "_"
    folder, name = posixpath.split(stem)
    home = posixpath.dirname(program.source)
    headers = {posixpath.relpath(h, home): package.take_with_constants(h) for h in program.headers}
    fits = all(
        "/" not in header
        and package.converted.get(posixpath.join(folder, header), File(data)) == File(data)
        for header, data in headers.items()
    )
    names = {header: header if fits else f"{name}-{header.replace('/', '-')}" for header in headers}

    def renamed(match: re.Match[bytes]) -> bytes:
        header = match[2].decode(errors="replace")
        return b'%b%b"' % (match[1], names[header].encode()) if header in names else match[0]

    files = {names[header]: data for header, data in headers.items()}
    files[name + program.extension] = package.take_with_constants(program.source)
    for path, data in files.items():
        package.converted[posixpath.join(folder, path)] = File(_LOCAL_INCLUDE.sub(renamed, data))
    return stem + program.extension
