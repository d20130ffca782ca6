"""Choosing new tests that catch a task's survivors, and proving them before they are suggested."""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from canonset.errors import MachineError, MalformedError
from canonset.kinds.harness import Example, UnwritableError
from canonset.model import text
from canonset.model.audit import Suggestion, Survivor
from canonset.model.findings import Code, Finding
from canonset.operations.audit.context import AuditContext
from canonset.operations.audit.results import result_of
from canonset.operations.audit.strength import Strength
from canonset.operations.audit.suggest_editors import Edit, Editor
from canonset.operations.proof import prove

_CURES = {Code.CASE_COUNT.value: ". Raise max_cases under [bank] in canonset.toml"}


class _Checked(NamedTuple):
    """What came of adding some tests to the task."""

    caught: frozenset[str] = frozenset()
    edits: Sequence[Edit] = ()
    fault: str = ""  # why they must not be added


def suggest(
    context: AuditContext, strength: Strength, editor: Editor | str, known: Sequence[Finding]
) -> tuple[Suggestion, Sequence[Edit]]:
    """`known` are the findings of the task's proof as it is, which no new test is blamed for."""
    if isinstance(editor, str):
        why = text.encodable(editor)
        return Suggestion(uncaught={one.id: why for one in strength.survivors}), ()
    return _Suggester(context, strength, editor, known).suggestion()


class _Suggester:
    """Tries each example alone, picks a few that catch the most, and proves those together."""

    def __init__(
        self, context: AuditContext, strength: Strength, editor: Editor, known: Sequence[Finding]
    ) -> None:
        self._context, self._strength, self._editor = context, strength, editor
        self._known = Counter(found.code for found in known)
        self._survivors = [one.id for one in strength.survivors]
        self._reasons: dict[str, str] = {}  # by survivor

    def suggestion(self) -> tuple[Suggestion, Sequence[Edit]]:
        catches = self._each_alone()
        chosen = _cover(catches)
        wanted = frozenset[str]().union(*catches.values())
        final = self._check(chosen, wanted) if chosen else _Checked()
        if final.fault or final.caught != wanted:
            chosen, final = self._one_by_one(chosen, catches)
        missed = (one for one in self._strength.survivors if one.id not in final.caught)
        suggestion = Suggestion(
            tests=len(chosen),
            caught=[name for name in self._survivors if name in final.caught],
            uncaught={one.id: text.encodable(self._reason(one)) for one in missed},
        )
        return suggestion, final.edits

    def _each_alone(self) -> dict[Example, frozenset[str]]:
        """The survivors that each example catches. One that is caught needs no test of its own."""
        deadline = time.monotonic() + self._context.options.budget
        tried: dict[Example, _Checked] = {}
        for name in self._survivors:
            example = self._strength.examples.get(name)
            if not example or any(name in one.caught for one in tried.values()):
                continue
            if example not in tried:
                if time.monotonic() > deadline:
                    self._reasons[name] = "no time was left to check its test. Raise --budget"
                    continue
                tried[example] = self._check([example], self._survivors, only_new_tests=True)
            if name not in tried[example].caught:
                self._reasons[name] = tried[example].fault or "its test did not catch it"
        return {example: one.caught for example, one in tried.items() if one.caught}

    def _one_by_one(
        self, chosen: Sequence[Example], catches: Mapping[Example, frozenset[str]]
    ) -> tuple[list[Example], _Checked]:
        """Keep as many as can stand together, such as those that a bank's rules have room for."""
        kept, best = list[Example](), _Checked()
        for example in chosen:
            checked = self._check([*kept, example], best.caught | catches[example])
            if checked.caught > best.caught:
                kept, best = [*kept, example], checked
            why = checked.fault or "its test did not catch it among the task's other tests"
            self._reasons |= dict.fromkeys(catches[example] - best.caught, why)
        return kept, best

    def _check(
        self, examples: Sequence[Example], survivors: Collection[str], only_new_tests: bool = False
    ) -> _Checked:
        """Prove the task with these tests added, as `verify` would, and run the survivors on it."""
        context, runtime = self._context, self._context.harness.runtime
        try:
            task, edits = self._editor.revised(context.harness, examples)
            [proof] = prove([task], runtime)
            if fault := self._new_finding(proof.findings):
                return _Checked(fault=fault)
            revised = proof.matrix and AuditContext(task, proof.matrix, context.options, runtime)
            if not revised or context.required.keys() - revised.required.keys():
                return _Checked(fault="with its test, the reference no longer passes every test")
            new = [test for test in revised.required if test not in context.required]
            options, required = revised.until_failure(), list(revised.required)
            if only_new_tests and new:
                options, required = options._replace(only=new, required=new), new
            names = sorted(survivors)
            runs = revised.try_all([self._strength.answers[n].files() for n in names], options)
        except UnwritableError as error:
            return _Checked(fault=f"its test cannot be written: {error}")
        except (MalformedError, MachineError) as error:
            return _Checked(fault=f"its test could not be checked: {error}")
        results = zip(names, (result_of(run, required) for run in runs), strict=True)
        return _Checked(frozenset(n for n, end in results if end in ("caught", "timeout")), edits)

    def _new_finding(self, findings: Sequence[Finding]) -> str:
        added = Counter(found.code for found in findings) - self._known
        for found in findings:
            if found.code in added:
                message = found.message.partition("\n")[0] + _CURES.get(found.code, "")
                return f"with its test, the task would get {found.code}: {message}"
        return ""

    def _reason(self, survivor: Survivor) -> str:
        if survivor.evidence:
            return self._reasons.get(survivor.id, "its evidence cannot be written as a test")
        return "no input was found for a test. It may still be wrong, so judge it by its diff"


def _cover(catches: Mapping[Example, frozenset[str]]) -> list[Example]:
    """Few examples that catch all that any of them catches, with the most useful first."""
    chosen, left = [], dict(catches)
    while any(left.values()):
        chosen.append(best := max(left, key=lambda example: len(left[example])))
        left = {example: names - left[best] for example, names in left.items()}
    return chosen
