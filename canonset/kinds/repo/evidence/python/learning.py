"""What the reference does on the tests' scripts and on new ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from canonset.kinds.repo.evidence.python import scripts
from canonset.kinds.repo.evidence.python.equivalence import Module
from canonset.kinds.repo.evidence.python.recording import Recorded, Recording
from canonset.kinds.repo.evidence.python.running import (
    FOR_AN_ANSWER,
    FOR_THE_REFERENCE,
    Outcome,
    Result,
    ScriptRunner,
)
from canonset.kinds.repo.evidence.python.scripts import HOLE, Code, Script, Step
from canonset.kinds.repo.evidence.python.varying import ScriptMaker
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.runtime.threads import OnceCache

_EACH_ROUND = 500
_PARENTS_FOR_A_PART = 3
_FEWEST_REFUSED = 50
_FOR_THE_TESTS_OWN = {**FOR_THE_REFERENCE, "seconds_each": 1, "seconds_in_all": 5}


class Known(NamedTuple):
    """A script, and its result on the reference."""

    script: Script
    result: Result
    is_new: bool = False
    is_out_of_range: bool = False  # It has a number beyond those of the tests.
    is_wild: bool = False  # It may lack a property that the statement seems to demand.
    is_refused: bool = False  # Its last step seems to be one that the statement does not allow.

    @property
    def is_allowed(self) -> bool:
        return not self.is_wild and not self.is_refused


class Subject:
    """A file of the reference that has survivors."""

    def __init__(
        self, task: ParsedRepo, path: str, recording: Recording, runner: ScriptRunner, seed: int
    ) -> None:
        self.task, self.path, self.recording, self.runner = task, path, recording, runner
        self.seed, self.files = seed, task.reference.files
        self.module = Module(self.files[path].data)
        file = self.files[path]._replace(data=self.module.marked.source.encode())
        self.marked = {**self.files, path: file}
        # Those that call into the file come first, in case there is no time for all.
        some = sorted(recording.scripts, key=lambda r: all(step.path != path for step in r.script))
        given = [one.script for one in some] if self.module.marked.parts else []
        results = runner.run(self.marked, given, [path], _FOR_THE_TESTS_OWN)
        self._replayed = [(some[number], result) for number, result in sorted(results.items())]
        self._families = OnceCache()

    def family(self, parts: set[int]) -> "Family":
        """The scripts about each function or class through which the tests reach these parts."""
        topics = frozenset(_topic(one) for one, result in self._replayed if result.reached & parts)
        own = [pair for pair in self._replayed if _topic(pair[0]) in topics]
        return self._families.get(topics, partial(Family, self, own))


class Family:
    """Some of the tests' scripts, and variations of them whose results are steady."""

    def __init__(self, subject: Subject, own: Sequence[tuple[Recorded, Result]]) -> None:
        self._subject = subject
        self._all = [Known(one.script, result) for one, result in own if _is_true_to(one, result)]
        self._seeds = seeds = [one.script for one in self._all]
        self._unsteady = set[str]()
        self._names_none = bool(re.search(r"\bNone\b|\bnull\b|nothing", subject.task.statement))
        self._has_all = len(seeds) == len(own)
        steps = (
            pair for one in self._all for pair in zip(one.script, one.result.steps, strict=True)
        )
        results = {
            (scripts.name_of(step.code), got.views.get("{}") == "None")
            for step, got in steps
            if not got.error
        }
        self._never_none = {name for name, _ in results if (name, True) not in results}
        source = subject.module.source_of({n for one in self._all for n in one.result.reached})
        self._maker = ScriptMaker(seeds, source, subject.task.statement, subject.seed)
        self._once = OnceCache()
        self._grow(seeds, _EACH_ROUND)
        self._grow(_on_rare_paths(self._all), _EACH_ROUND)
        self.first = self._steady(self._all)

    def further(self) -> list[Known]:
        """Many more scripts, further from the tests', for a survivor that the first do not show."""

        def learn() -> list[Known]:
            done = len(self._all)
            self._grow(_on_rare_paths(self._all), 3 * _EACH_ROUND, changes=4)
            self._grow(_on_rare_paths(self._all), _EACH_ROUND, is_wild=True)
            return self._steady(self._all[done:])

        return self._once.get("further", learn)

    @property
    def is_exhaustive(self) -> bool:
        """Whether there is nothing to vary, as with a function that has no parameters."""
        return all(len(one) == 1 and not one[0].code.arguments for one in self._seeds)

    @property
    def is_used_up(self) -> bool:
        """Whether the reference refuses all further scripts, as when it takes only 1 to 8."""
        tame = [one for one in self.further() if not one.is_wild]
        return len(tame) >= _FEWEST_REFUSED and all(one.is_refused for one in tame)

    @property
    def is_complete(self) -> bool:
        """Whether the scripts stand for all that can be done with what they call."""
        given = defaultdict[str, set[int | str]](set)
        for code in (code for script in self._seeds for code in scripts.calls(script)):
            keywords = re.findall(rf"(\w+)={HOLE}", code.form)
            places = [*range(len(code.arguments) - len(keywords)), *keywords]
            pairs = zip(places, code.arguments, strict=True)
            given[code.name].update(place for place, value in pairs if _can_vary(value))
        module, unspelled = self._subject.module, self._subject.recording.unspelled
        return (
            self._has_all
            and not self._unsteady
            and unspelled.isdisjoint(given)
            and not any(module.has_other_parameters(*pair) for pair in given.items())
        )

    def _grow(
        self, parents: Sequence[Script], wanted: int, changes: int = 2, is_wild: bool = False
    ) -> None:
        subject, maker = self._subject, self._maker
        new = list(map(maker.with_reads, maker.more(parents, wanted, changes, is_wild)))
        results = subject.runner.run(subject.marked, new, [subject.path], FOR_THE_REFERENCE)
        for number, result in sorted(results.items()):
            if result.steps and not result.stopped:
                pairs = enumerate(zip(new[number], result.steps, strict=False), 1)
                refused = next((n for n, pair in pairs if self._refuses(*pair, result)), 0)
                script = new[number][: refused or len(result.steps)]
                result = result._replace(steps=result.steps[: len(script)])
                is_far = maker.is_out_of_range(script)
                self._all.append(Known(script, result, True, is_far, is_wild, bool(refused)))

    def _refuses(self, step: Step, outcome: Outcome, result: Result) -> bool:
        """A None that nothing asks for means that the reference fell off its end."""
        is_meant = self._names_none or result.reached & self._subject.module.early_nones
        is_none = outcome.views.get("{}") == "None" and not is_meant
        return outcome.is_accident or (is_none and scripts.name_of(step.code) in self._never_none)

    def _steady(self, known: Sequence[Known]) -> list[Known]:
        """Run the scripts again backwards, at another time and with another hash seed.

        A function that is unsteady on one input may agree on another by chance, so it is left out.
        """
        subject, known = self._subject, known[::-1]
        some = [one.script for one in known]
        again = subject.runner.run(
            subject.files, some, [subject.path], FOR_AN_ANSWER, elsewhen=True
        )
        for number, result in again.items():
            trios = zip(some[number], known[number].result.steps, result.steps, strict=False)
            unlike = [s for s, a, b in trios if (a.views, a.error) != (b.views, b.error)]
            blamed = some[number] if result.is_random else unlike[:1]
            self._unsteady.update(scripts.name_of(step.code) for step in blamed)
        return [
            known[number]
            for number, result in sorted(again.items(), reverse=True)
            if not result.stopped
            and self._unsteady.isdisjoint(scripts.name_of(step.code) for step in some[number])
        ]


def _topic(recorded: Recorded) -> str:
    return scripts.name_of(recorded.script[0].code)


def _can_vary(value: object) -> bool:
    return bool(value.name or value.is_variable) if isinstance(value, Code) else value is not None


def _is_true_to(recorded: Recorded, result: Result) -> bool:
    """Whether a script does the same without the tests' fixtures and mocks."""
    if result.stopped or len(result.steps) != len(recorded.script):
        return False
    pairs = zip(recorded.values, result.steps, strict=True)
    is_same = all(step.views.get("{}", value) == value for value, step in pairs if value)
    return is_same and result.steps[-1].error == recorded.error


def _on_rare_paths(known: Sequence[Known]) -> list[Script]:
    """The shortest scripts that reach each part. Those for a rare part are listed more often."""
    usable = [one for one in known if not one.is_refused]
    totals = Counter(part for one in usable for part in one.result.reached)
    taken = Counter[int]()
    parents = []
    for one in sorted(usable, key=lambda one: len(str(scripts.source(one.script)))):
        if wanted := [part for part in one.result.reached if taken[part] < _PARENTS_FOR_A_PART]:
            taken.update(wanted)
            parents += [one.script] * min(
                8, len(usable) // (4 * min(map(totals.__getitem__, wanted))) + 1
            )
    return parents + [one.script for one in known if not one.is_new]
