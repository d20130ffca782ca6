"""Strength: do the tests reject every wrong version of the reference?"""

import functools
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from canonset import mutants, patches
from canonset.kinds.harness import Example
from canonset.model import text, tree
from canonset.model.audit import Mutants, Survivor
from canonset.model.findings import Code, Finding, finding
from canonset.model.tree import Tree
from canonset.mutants import ChangedFile, Mutant
from canonset.mutants.changes import identity
from canonset.operations.audit.context import AuditContext
from canonset.operations.audit.results import MutantResult, result_of
from canonset.operations.audit.selection import Selector, selector_for

_Verdict = tuple[MutantResult, Survivor | None]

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
        untested = self._try(hunks)
        self.findings += (_untested(survivor) for survivor in untested)
        # Any mutant of an untested hunk would survive too, and only repeat that finding.
        bare = [self.answers[survivor.id] for survivor in untested]
        worthwhile = [
            one
            for one in mutated
            if not any(one.path == hunk.path and one.lines.start in hunk.lines for hunk in bare)
        ]
        survivors = self._try(shortcuts + _spread(worthwhile, self._context.options.seed))
        self.findings += _weak(survivors)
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

    def _try(self, answers: Sequence[WrongAnswer]) -> list[Survivor]:
        """Run the answers, and return the survivors that are not equivalent to the reference."""
        tried = self._within_budget(answers)
        self._counts.update(result for result, _ in tried)
        self._counts["untried"] += len(answers) - len(tried)

        passing = [(result, survivor) for result, survivor in tried if survivor]
        passing.sort(key=lambda pair: (pair[1].path, pair[1].line))
        survivors = [survivor for result, survivor in passing if result == "missed"]
        self.survivors += survivors
        self.equivalents += (survivor for result, survivor in passing if result == "equivalent")
        return survivors

    def _within_budget(self, answers: Sequence[WrongAnswer]) -> list[_Verdict]:
        by_mutant = {answer.mutant: answer for answer in answers if answer.mutant}
        if self._selector and len(by_mutant) == len(answers):
            results = self._selector.results(list(by_mutant))
            return self._verdicts([by_mutant[one] for one in results], results.values())
        size = self._harness.mutants_per_batch
        batches = [answers[at : at + size] for at in range(0, len(answers), size)]
        return [one for _, some in self._context.affordable(self._judged, batches) for one in some]

    def _judged(self, answers: Sequence[WrongAnswer]) -> list[_Verdict]:
        runs = self._context.try_all([answer.files() for answer in answers])
        return self._verdicts(answers, [result_of(run, self._context.required) for run in runs])

    def _verdicts(
        self, answers: Sequence[WrongAnswer], results: Iterable[MutantResult]
    ) -> list[_Verdict]:
        return [
            self._with_evidence(answer) if result == "missed" else (result, None)
            for answer, result in zip(answers, results, strict=True)
        ]

    def _with_evidence(self, answer: WrongAnswer) -> tuple[MutantResult, Survivor]:
        """Decide whether an answer that passes is equivalent, and attach the evidence."""
        self.answers[answer.id] = answer
        files, excuse, difference = answer.files(), self._marks.get(answer.id), ""
        if not excuse:
            seed = self._context.options.seed
            difference, alike, example = self._harness.compare(files, answer.lines.start, seed)
            if example:
                self.examples[answer.id] = example
            if alike and answer.path:
                excuse = f"It agrees with the solution on {alike:,} inputs"
        reference = self._harness.reference.files
        touched = [answer.path] if answer.path else files
        before = {path: reference[path] for path in touched if path in reference}
        after = {path: files[path] for path in tree.changed(reference, files) if path in files}
        survivor = Survivor(
            id=answer.id,
            path=answer.path,
            line=answer.lines.start,
            description=text.encodable(answer.description),
            diff=patches.between(before, after),
            evidence=text.encodable(excuse or difference),
        )
        return "equivalent" if excuse else "missed", survivor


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
    return finding(Code.UNTESTED_HUNK, "\n".join([message, *_edited_lines(hunk)]))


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
