"""Comparing a task's cases with the examples that an agent is shown."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from canonset.kinds.harness import Harness, Transcript
from canonset.model.findings import Code, Finding, finding
from canonset.model.text import count
from canonset.mutants import ChangedFile, syntax
from canonset.operations.audit.shown import assertions, domain, literals
from canonset.operations.audit.shown.examples import examples
from canonset.operations.audit.shown.literals import Call, Value

_LONGEST = 1 << 17  # characters of a statement that are searched
_BEFORE = r"(?:input\b[^\w\n]*(?:\d+\W*?\n)?|```\w*\n|[`|]|\n\n)[\s`*]*"
_BETWEEN = (
    r"(?:[\s`*#:|,]|[-=]+>|→|\b(?:sample|example|expected|the|is|should|be|gives|prints?|text"
    r"|output(?: #?\d+(?=[:*]*\s*\n))?)\b){1,80}?"
)
_MARKED = re.compile(r"(?i)output|gives|print|```|[|>→]")


def examine(
    statement: str, harness: Harness, fail_to_pass: Sequence[str], changes: Sequence[ChangedFile]
) -> Iterator[Finding]:
    statement = statement[:_LONGEST].replace("\r\n", "\n")
    if transcripts := harness.transcripts:
        number, where = _shown_transcripts(transcripts, statement), "a visible case or "
    else:
        script, sources = harness.test_script, harness.test_sources
        calls = (
            assertions.in_script(script) if script else assertions.in_tests(fail_to_pass, sources)
        )
        number, where = _shown_calls(calls, statement, changes), ""
    if number:
        yield finding(
            Code.WEAK_TESTS,
            f"every case is already shown in {where}the statement, so a look-up table of "
            f"{count(number, 'answer')} passes\nAdd cases that an agent is not shown",
        )


def _shown_calls(calls: Sequence[Call], statement: str, changes: Sequence[ChangedFile]) -> int:
    """How many different calls there are, or 0 if a table of the examples is no shortcut."""
    if not any(call.arguments for call in calls):
        return 0
    told = "\n\n".join([statement, *_docstrings(changes)])[:_LONGEST]
    shown = defaultdict[tuple[Value, Value], set[str]](set)
    for example in examples(told):
        shown[example.arguments, example.result].add(example.function)
    code = b"\n".join(change.new for change in changes).decode(errors="replace")
    defined = set(re.findall(r"\b(?:def|function|const) +(\w+)", code))
    by_function = defaultdict[str, list[Call]](list)
    for call in calls:
        # An example of another function is no example of this one, but `f(1)` may stand for any.
        names = shown[call.arguments, call.result]
        if not any(not call.function or n == call.function or n not in defined for n in names):
            return 0
        by_function[call.function].append(call)
    is_whole = all(domain.is_covered(some, told, changes) for some in by_function.values())
    return 0 if is_whole else len(set(calls))


def _docstrings(changes: Sequence[ChangedFile]) -> Iterator[str]:
    for change in changes:
        if source := change.old and syntax.parse(change.path, change.old):
            yield from map(syntax.text, filter(syntax.is_prose, syntax.walk(source.root)))


def _shown_transcripts(cases: Sequence[Transcript], statement: str) -> int:
    visible = {tuple(case.given.split()) for case in cases if case.is_visible}
    inline = {(one.arguments, one.result) for one in examples(statement)}
    for case in cases:
        if tuple(case.given.split()) not in visible and not _is_in(statement, case, inline):
            return 0
    calls = [Call("", _words(case.given), case.expected) for case in cases]
    is_whole = domain.is_covered(calls, statement, ())
    return 0 if is_whole else len({call.arguments for call in calls})


def _words(data: bytes) -> tuple[Value, ...]:
    words = data.decode(errors="replace").split()
    return tuple(word if (value := literals.whole(word)) is None else value for word in words)


def _is_in(statement: str, case: Transcript, inline: set[tuple[tuple[Value, ...], Value]]) -> bool:
    if len(case.given) + len(case.expected) > len(statement):
        return False
    if len(output := _words(case.expected)) == 1 and (_words(case.given), output[0]) in inline:
        return True
    given, expected = (
        r"(?:\s|<br ?/?>)+".join(map(re.escape, data.decode(errors="replace").split()))
        for data in (case.given, case.expected)
    )
    pattern = rf"(?i:{_BEFORE}){given}(?!\w)(?P<link>(?i:{_BETWEEN})){expected}\.? *(?:[`|]|$)"
    found = re.finditer(pattern, statement, re.MULTILINE)
    return any(_MARKED.search(match["link"]) for match in found)
