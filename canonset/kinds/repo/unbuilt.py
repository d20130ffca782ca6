"""Finding out whether the tests ever compile the sources that a reference changes."""

import posixpath
from collections.abc import Callable

from canonset.kinds.repo.parsed import ParsedRepo
from canonset.kinds.repo.protection import match_tests
from canonset.model import tree
from canonset.model.findings import Code, Finding, finding
from canonset.model.run import Matrix, Run
from canonset.model.tree import File, Tree

_COMPILED = frozenset(
    {".c", ".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".cu", ".mm"}
    | {".pyx", ".pxd", ".pxi", ".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08"}
    | {".rs", ".go", ".zig", ".java", ".kt", ".scala", ".cs", ".swift"}
)
_NONSENSE = File(b"No compiler accepts this ) ] }\n")


def findings(parsed: ParsedRepo, matrix: Matrix, run: Callable[[Tree], Run]) -> list[Finding]:
    """Warn if the tests end the same way when the changed sources are replaced by nonsense."""
    reference = matrix.references[0]
    if not (sources := _changed_sources(parsed)) or not reference.tests or reference.incomplete:
        return []
    spoiled = run({**parsed.reference.files, **dict.fromkeys(sources, _NONSENSE)})
    if _statuses(spoiled) != _statuses(reference):
        return []
    why = "but nothing builds it: the tests end the same way if it holds nonsense"
    cure = "Compile it in `build`, under [environment]"
    return [
        finding(Code.UNBUILT_SOURCE, f"the reference changes {path}, {why}. {cure}")
        for path in sources
    ]


def _changed_sources(parsed: ParsedRepo) -> list[str]:
    """Leave out the language of the tests themselves, which must be compiled for them to run."""
    tests = [path for path in parsed.hidden if parsed.runner.is_test_file(path)]
    tests += [p for p, file in parsed.hidden.items() if parsed.runner.holds_tests(p, file.data)]
    suffixes = _COMPILED.difference(map(_suffix, tests))
    is_test = match_tests(parsed.hidden, parsed.runner)
    return [
        path
        for path in tree.changed(parsed.start.files, parsed.reference.files)
        if _suffix(path) in suffixes and path in parsed.reference.files
        if path not in parsed.hidden and not is_test(path)
    ]


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _statuses(run: Run) -> dict[str, str]:
    return {name: outcome.status for name, outcome in {**run.scopes, **run.tests}.items()}
