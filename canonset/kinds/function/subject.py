"""A function problem under audit."""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence

from canonset.guest.ordering import arranged
from canonset.kinds.function import running
from canonset.kinds.function.probing import Probe
from canonset.kinds.function.problem import Candidate, Cases
from canonset.kinds.function.task import SOLUTION
from canonset.kinds.subject import Comparison, Shortcut, Subject, scaled
from canonset.model.config import Limits
from canonset.model.matrix import Matrix
from canonset.model.run import MISSING, Run
from canonset.model.tree import File, Tree
from canonset.model.trial import Feature, Trial
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS
from canonset.sandbox.prepared import PreparedSandbox

_GRACE_SECONDS = 0.4
_QUICK_SECONDS = 0.25  # A slower problem is repeated alone, where its budget counts.
_MOST_CONSTANTS = 3


class FunctionSubject(Subject):
    batch_size = 16
    where_to_mark = 'the problem\'s "equivalent"'

    def __init__(
        self,
        starter: Candidate,
        solution: Candidate,
        statement: str,
        limits: Limits,
        sandbox: PreparedSandbox,
    ) -> None:
        self.limits, self.sandbox = limits, sandbox
        self._starter, self._solution = starter, solution
        self._probe = Probe(solution, statement, limits, sandbox)
        self.start, self.reference = _tree(starter.source), _tree(solution.source)
        self.tests = {"tests.py": File(_as_code(solution).encode(errors="replace"))}
        features: list[Feature] = ["hash-seed", "clock"]
        self.features = [*features, "order"] if len(solution.tests.ids) > 1 else features

    def run(self, trial: Trial) -> Run:
        candidate, ids = self.candidate(trial)
        run = running.alone(candidate, self.limits, self.sandbox, trial.seed, trial.seconds_ahead)
        return run._replace(tests=dict(zip(ids, run.tests.values(), strict=False)))

    def candidate(self, trial: Trial) -> tuple[Candidate, list[str]]:
        """With its tests in the trial's order, and their ids."""
        candidate = self._starter if trial.side == "start" else self._solution
        tests = candidate.tests
        ids = arranged(trial.only or tests.ids, trial.order)
        if isinstance(tests, Cases):
            places = list(map(tests.ids.index, ids))
            columns = (tests.inputs, tests.expected, tests.spelled)
            tests = Cases(tests.function, *([column[n] for n in places] for column in columns))
        else:
            tests = tests._replace(tests={test: tests.tests[test] for test in ids})
        return candidate._replace(tests=tests), ids

    def try_all(
        self, answers: Sequence[Tree], required: Collection[str], usual: float
    ) -> list[Run]:
        limits = scaled(self.limits, usual, _GRACE_SECONDS)
        candidates = [self._solution._replace(source=_source(answer)) for answer in answers]
        runs = []
        for candidate, (run, _) in zip(
            candidates, running.together(candidates, limits, self.sandbox, SEEDS[0]), strict=True
        ):
            if not run or run.all_pass:  # Nothing that a batch says against a problem stands.
                run = running.alone(candidate, limits, self.sandbox, SEEDS[0], fail_fast=True)
            first = next(iter(run.tests.values()), MISSING)
            is_unloaded = first.status == "error" and first.cause in ("exception", "import")
            runs.append(run._replace(tests={}, scopes={SOLUTION: first}) if is_unloaded else run)
        return runs

    def shortcuts(self) -> list[Shortcut]:
        calls = [call for call in self._probe.calls if call.arguments]
        if not calls:
            return []
        constants = list(dict.fromkeys(call.value for call in calls))[:_MOST_CONSTANTS]
        results = {f"always returns {value[:60]}": value for value in constants}
        results |= {
            f"returns its argument number {n + 1}": f"arguments[{n}]"
            for n in range(len(calls[0].arguments))
        }
        code = f"def {calls[0].function}(*arguments):\n    return "
        return [
            Shortcut(f"an answer that {does}", _tree(f"{code}{result}\n"))
            for does, result in results.items()
        ]

    def compare(self, answer: Tree, line: int, seed: int) -> Comparison:
        return self._probe.compare(_source(answer), line, seed)


def steady(
    matrices: Mapping[FunctionSubject, Matrix], trials: Sequence[Trial], runtime: Runtime
) -> Iterator[FunctionSubject]:
    """Each trial takes one sandbox for all of them. They share their settings."""
    quick = [
        subject
        for subject, matrix in matrices.items()
        if all(run.seconds < _QUICK_SECONDS for run in (matrix.start, *matrix.references))
    ]
    agreements = runtime.map(functools.partial(_agree, quick, matrices), trials if quick else ())
    return (subject for n, subject in enumerate(quick) if all(row[n] for row in agreements))


def _agree(
    subjects: Sequence[FunctionSubject], matrices: Mapping[FunctionSubject, Matrix], trial: Trial
) -> list[bool]:
    candidates, orders = zip(*(subject.candidate(trial) for subject in subjects), strict=True)
    limits, sandbox = subjects[0].limits, subjects[0].sandbox
    batch = running.together(candidates, limits, sandbox, trial.seed, False, trial.seconds_ahead)
    agreed = []
    for subject, ids, (run, _) in zip(subjects, orders, batch, strict=True):
        matrix = matrices[subject]
        now = run and [outcome.status for outcome in run.tests.values()]
        before = [matrix.start] if trial.side == "start" else matrix.references
        agreed.append(all(now == [one.outcome(test).status for test in ids] for one in before))
    return agreed


def _as_code(solution: Candidate) -> str:
    """The tests, as they would read in a file."""
    tests = solution.tests
    if isinstance(tests, Cases):
        lines = (f"assert {tests.function}(...) == {value}" for value in tests.spelled)
        return "\n".join([*lines, f"from solution import {tests.function}"])
    imports = (f"from solution import {name}" for name in tests.exports)
    return "\n".join([*tests.tests.values(), tests.setup, *imports])


def _tree(source: str) -> Tree:
    return {SOLUTION: File(source.encode(errors="replace"))}


def _source(answer: Tree) -> str:
    return answer[SOLUTION].data.decode(errors="replace")
