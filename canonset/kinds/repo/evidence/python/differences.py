"""Whether a fair test could tell two results of a script apart, and how to say so."""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from canonset.guest.probes import TIMEOUT
from canonset.kinds.function import values
from canonset.kinds.function.compare import equal
from canonset.kinds.harness import Difference, Example
from canonset.kinds.python_source import parse
from canonset.kinds.repo.evidence.examples import on_one_line
from canonset.kinds.repo.evidence.python import scripts
from canonset.kinds.repo.evidence.python.running import (
    Outcome,
    Result,
)
from canonset.kinds.repo.evidence.python.scripts import Script

_LONGEST_SETUP = 400


class Lead(NamedTuple):
    """A script whose last step differs."""

    script: Script
    form: str  # the way to look at its result that shows the difference
    right: Outcome
    wrong: Outcome | None  # None if it does not return

    @property
    def expects_a_sequence(self) -> bool:
        return self.right.views.get(self.form, "").startswith(("[", "("))

    @property
    def is_of_order(self) -> bool:
        """Whether both results hold the same things, only in other places."""
        pair = [one.views.get(self.form, "") for one in (self.right, self.wrong) if one]
        words = [sorted(re.findall(r"\w+", text)) for text in pair if text.startswith(("[", "("))]
        return len(words) == 2 and words[0] == words[1]


class Checks:
    """What the hidden tests already check, and so what a new test may check too."""

    def __init__(self, tests: str, errors: set[tuple[str, str]]) -> None:
        self._tests, self._errors = tests, errors

    def lead(self, script: Script, right: Result, wrong: Result) -> Lead | None:
        """The first step at which the results differ, if a fair test could check that step."""
        for number, expected in enumerate(right.steps):
            lead = Lead(script[: number + 1], expected.form, expected, None)
            if expected.error and not self._is_expected(lead.script, expected):
                return None
            if number >= len(wrong.steps):
                actual = None
                if wrong.stopped != TIMEOUT:
                    return None
            else:
                actual = wrong.steps[number]
            lead = lead._replace(wrong=actual)
            if expected.error:
                if not actual or actual.error != expected.error:
                    return lead
                return lead if self._message(expected) not in actual.message else None
            if not actual or actual.error:
                return lead._replace(form=next(iter(expected.views), "{}"))
            for form, value in expected.views.items():
                if form in actual.views and not _same(value, actual.views[form]):
                    return lead._replace(form=form)
                if form not in actual.views and "None" in (value, actual.views.get("{}")):
                    return lead._replace(form=form)
        return None

    def _is_expected(self, script: Script, outcome: Outcome) -> bool:
        expected = (scripts.name_of(script[-1].code), outcome.error) in self._errors
        return expected and bool(outcome.spelled)

    def _message(self, outcome: Outcome) -> str:
        """The exception's message, if a test already asks for those very words."""
        is_checked = re.search(rf"""["']{re.escape(outcome.message)}["']""", self._tests)
        return outcome.message if outcome.is_deliberate and is_checked else ""

    def difference(self, lead: Lead, path: str, known_imports: Mapping[str, str]) -> Difference:
        right, wrong = lead.right, lead.wrong
        *setup, last = scripts.folded(lead.script, receivers=True).values()
        given = lead.form.replace("{}", str(last.code))
        message = self._message(right)
        expected = right.spelled if right.error else right.views.get(lead.form, "")
        if wrong and wrong.error == right.error != "":
            evidence = f"raises {wrong.error}({wrong.message!r}), not {right.error}({message!r})"
        elif right.error:
            is_silent = wrong and not wrong.error and lead.form not in wrong.views
            does = "succeeds" if is_silent else _described(wrong, lead.form)
            evidence = f"{does}, but should raise {right.error}"
        elif expected and expected != "None":
            evidence = f"{_described(wrong, lead.form)}, not {values.shown(expected)}"
        elif wrong and not wrong.error:
            evidence = f"{_described(wrong, lead.form)}, not None"
        else:
            evidence, expected = f"{_described(wrong, lead.form)}, but should succeed", ""
        steps = tuple(map(str, setup))
        after = f", after {_abridged(steps)}" if steps else ""
        code = parse("\n".join([*steps, given, expected]))
        names = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
        imports = tuple(line for name, line in known_imports.items() if name in names)
        example = Example(
            given, expected, bool(right.error), steps, path, message, imports, last.home
        )
        return Difference(f"{values.shown(given)} {evidence}{after}", example=example)


def _same(one: str, other: str) -> bool:
    """Whether a test that expects one of these values would accept the other."""
    if one == other:
        return True
    try:
        a, b = ast.literal_eval(one), ast.literal_eval(other)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return False
    return bool(a == b) or ("." in one and equal(a, b))


def _described(outcome: Outcome | None, form: str) -> str:
    if not outcome:
        return "does not return"
    if outcome.error:
        return f"raises {outcome.error}"
    if form in outcome.views:
        return f"gives {values.shown(outcome.views[form])}"
    if form != "{}" and outcome.views.get("{}") == "None":
        return "fails on None"
    return "gives an object"


def _abridged(steps: Sequence[str]) -> str:
    text = on_one_line(steps)
    return text if len(text) <= _LONGEST_SETUP else f"{text[:_LONGEST_SETUP]}..."
