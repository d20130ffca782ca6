"""Strength: do the tests reject every wrong version of the reference?"""

import functools
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from canonset import mutants, patches
from canonset.kinds.harness import Difference, Example
from canonset.model import text, tree
from canonset.model.audit import Mutants, Survivor
from canonset.model.findings import Code, Finding, finding
from canonset.model.tree import Tree
from canonset.mutants import ChangedFile, Mutant
from canonset.mutants.changes import identity
from canonset.operations.audit.context import AuditContext
from canonset.operations.audit.results import MutantResult, result_of
from canonset.operations.audit.selection import Selector, selector_for

_SHOWN_LINES, _SHOWN_WIDTH = 8, 160


class WrongAnswer(NamedTuple):
    """An answer that the tests should reject."""

    id: str
    description: str
    files: Callable[[], Tree]
    path: str = ""
    lines: range = range(0)
    mutant: Mutant | None = None


class Strength:
    """Tries wrong answers on a task, and collects those that survive."""

    def __init__(self, context: AuditContext, marks: Mapping[str, str]) -> None:
        self.findings: list[Finding] = []
        self.survivors: list[Survivor] = []
        self.equivalents: list[Survivor] = []
        self.answers: dict[str, WrongAnswer] = {}  # the answers that pass, by id
        self.examples: dict[str, Example] = {}  # an input that catches a survivor, by its id
        self._context, self._harness, self._marks = context, context.harness, marks
        self._counts = Counter[str]()
        self._selector: Selector | None = None

    @property
    def counts(self) -> Mutants:
        return Mutants(**self._counts)

    def examine(self, changes: Sequence[ChangedFile]) -> None:
        harness = self._harness
        hunks = [*map(self._wrong, mutants.reverted_hunks(changes) if harness.has_hunks else ())]
        mutable = changes if harness.is_mutable else ()
        mutated = [self._wrong(one) for change in mutable for one in mutants.mutated_lines(change)]
        shortcuts = [_shortcut(does, files) for does, files in harness.shortcuts().items()]

        edits = [one.mutant for one in hunks + mutated if one.mutant]
        self._selector = selector_for(self._context, changes, edits)
        untested = self._passing(hunks)
        # Any mutant of an untested hunk would survive too, and only repeat that finding.
        bare = [hunk for hunk in untested if not self._marks.get(hunk.id)]
        worthwhile = [
            one
            for one in mutated
            if not any(one.path == hunk.path and one.lines.start in hunk.lines for hunk in bare)
        ]
        passing = self._passing(shortcuts + _spread(worthwhile, self._context.options.seed))
        differences = self._differences(untested + passing)
        for hunk in bare:  # The tests do not need the hunk, whether or not it changes any result.
            differences[hunk.id] = differences[hunk.id]._replace(agreements=0)
        self.findings += map(_untested, self._survivors(untested, differences))
        self.findings += _weak(self._survivors(passing, differences))
        self.survivors.sort(key=lambda survivor: not survivor.evidence)
        self.findings.sort(key=lambda found: "\nThen " not in found.message)
        self._context.notes += self._notes(mutable, {one.id for one in hunks + mutated + shortcuts})

    def _notes(self, changes: Sequence[ChangedFile], ids: set[str]) -> Iterator[str]:
        if untried := self._counts["untried"]:
            yield f"{untried:,} of {self._counts.total():,} mutants were left out. Raise --budget"
        if not ids:
            yield "The reference has nothing to mutate, so its tests' strength is not known"
        if unknown := [change.path for change in changes if not change.source]:
            languages = "Python, JavaScript, TypeScript, Go and Rust"
            yield f"Only {languages} are mutated: not {_some(unknown)}"
        if stale := sorted(self._marks.keys() - ids):
            marks = self._context.task.marks_place
            yield f"No mutant has the id {_some(stale)}. Remove it from {marks}"

    def _wrong(self, mutant: Mutant) -> WrongAnswer:
        files = functools.partial(mutant.applied_to, self._harness.reference.files)
        return WrongAnswer(mutant.id, mutant.description, files, mutant.path, mutant.lines, mutant)

    def _passing(self, answers: Sequence[WrongAnswer]) -> list[WrongAnswer]:
        """Run the answers, count the others, and return those that pass, in the code's order."""
        tried = self._within_budget(answers)
        self._counts.update(result for _, result in tried if result != "missed")
        self._counts["untried"] += len(answers) - len(tried)
        passing = [answer for answer, result in tried if result == "missed"]
        self.answers.update((answer.id, answer) for answer in passing)
        return sorted(passing, key=lambda answer: (answer.path, answer.lines.start))

    def _within_budget(
        self, answers: Sequence[WrongAnswer]
    ) -> list[tuple[WrongAnswer, MutantResult]]:
        by_mutant = {answer.mutant: answer for answer in answers if answer.mutant}
        if self._selector and len(by_mutant) == len(answers):
            results = self._selector.results(list(by_mutant))
            return [(by_mutant[one], result) for one, result in results.items()]
        size = self._harness.mutants_per_batch
        batches = [answers[at : at + size] for at in range(0, len(answers), size)]
        judged = self._context.affordable(self._judged, batches)
        return [pair for batch, results in judged for pair in zip(batch, results, strict=True)]

    def _judged(self, answers: Sequence[WrongAnswer]) -> list[MutantResult]:
        runs = self._context.try_all([answer.files() for answer in answers])
        return [result_of(run, self._context.required) for run in runs]

    def _differences(self, answers: Sequence[WrongAnswer]) -> dict[str, Difference]:
        """How each answer compares with the reference on new inputs, as far as the budget goes."""
        context = self._context

        def compare(answer: WrongAnswer) -> Difference:
            return self._harness.compare(answer.files(), answer.lines.start, context.options.seed)

        unmarked = [answer for answer in answers if not self._marks.get(answer.id)]
        if self._harness.compares_quickly:
            compared = list(zip(unmarked, context.each(compare, unmarked), strict=True))
        else:
            # The first comparison prepares the others, which would be charged for their wait.
            compared = context.affordable(compare, unmarked[:1])
            compared += context.affordable(compare, _spread(unmarked[1:], context.options.seed))
        if left := len(unmarked) - len(compared):
            share = f"{left:,} of {len(unmarked):,} survivors"
            context.notes.append(f"No evidence was sought for {share}. Raise --budget")
        return {one.id: Difference() for one in answers} | {one.id: how for one, how in compared}

    def _survivors(
        self, answers: Sequence[WrongAnswer], differences: Mapping[str, Difference]
    ) -> list[Survivor]:
        """Set the equivalent answers aside, and return the rest, those with evidence first."""
        survivors: list[Survivor] = []
        for answer in answers:
            evidence, alike, example = differences[answer.id]
            excuse = self._marks.get(answer.id)
            if alike and answer.path:
                excuse = f"It agrees with the solution on {alike:,} inputs"
            if example:
                self.examples[answer.id] = example
            self._counts["equivalent" if excuse else "missed"] += 1
            listed = self.equivalents if excuse else survivors
            listed.append(self._survivor(answer, excuse or evidence))
        self.survivors += survivors
        return sorted(survivors, key=lambda survivor: not survivor.evidence)

    def _survivor(self, answer: WrongAnswer, evidence: str) -> Survivor:
        files, reference = answer.files(), self._harness.reference.files
        touched = [answer.path] if answer.path else files
        before = {path: reference[path] for path in touched if path in reference}
        after = {path: files[path] for path in tree.changed(reference, files) if path in files}
        return Survivor(
            id=answer.id,
            path=answer.path,
            line=answer.lines.start,
            description=text.encodable(answer.description),
            diff=patches.between(before, after),
            evidence=text.encodable(evidence),
        )


def _shortcut(does: str, files: Tree) -> WrongAnswer:
    return WrongAnswer(
        identity("shortcut", tree.digest(files)), f"an answer that {does}", lambda: files
    )


def _spread(answers: Sequence[WrongAnswer], seed: int) -> list[WrongAnswer]:
    """Every line gets one mutant before any gets its second, in case the budget runs out."""
    by_line = defaultdict[tuple[str, int], list[WrongAnswer]](list)
    for answer in random.Random(seed).sample(answers, len(answers)):
        by_line[answer.path, answer.lines.start].append(answer)
    return [answer for turn in zip_longest(*by_line.values()) for answer in turn if answer]


def _untested(hunk: Survivor) -> Finding:
    message = f"{hunk.path}:{hunk.line}: every test passes when {hunk.description} [{hunk.id}]"
    evidence = [f"Then {hunk.evidence}"] if hunk.evidence else []
    return finding(Code.UNTESTED_HUNK, "\n".join([message, *_edited_lines(hunk), *evidence]))


def _weak(survivors: Sequence[Survivor]) -> Iterator[Finding]:
    """One finding for each line, since one new test often catches all of its survivors."""
    by_line = defaultdict[str, list[Survivor]](list)
    for survivor in survivors:
        by_line[f"{survivor.path}:{survivor.line}" if survivor.path else survivor.id].append(
            survivor
        )
    for place, some in by_line.items():
        lines = []
        for one in some:
            if one.path:
                lines.append(f"{place}: every test passes when {one.description} [{one.id}]")
                lines += _edited_lines(one)
            else:
                lines.append(f"{one.description} passes every test [{one.id}]")
            lines += [f"Then {one.evidence}"] if one.evidence else []
        yield finding(Code.WEAK_TESTS, "\n".join(lines))


def _edited_lines(survivor: Survivor) -> list[str]:
    body = survivor.diff.partition("\n@@")[2].split("\n")[1:]
    lines = []
    for sign in "-+":
        signed = [line.rstrip() for line in body if line.startswith(sign) and line[1:].strip()]
        lines += [line[:_SHOWN_WIDTH] for line in signed[:_SHOWN_LINES]]
        lines += [f"{sign} ..."] if signed[_SHOWN_LINES:] else []
    return lines


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else "")
