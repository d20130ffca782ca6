"""Stability: do the tests give the same results under any seed, in any order, and next year?"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple, get_args

from canonset.errors import MachineError
from canonset.kinds import Task
from canonset.kinds.harness import PlannedRun
from canonset.model.audit import Stability
from canonset.model.candidate import Feature, Side, Trial
from canonset.model.findings import Code, Finding, finding
from canonset.model.run import FAILING, PASSED, Matrix, Run
from canonset.operations.audit.context import AuditContext, AuditOptions
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS

_DAYS = 366
_QUICK_SECONDS = 0.25  # A slower task is examined alone, where its budget applies.
_SHUFFLES = 2
_FEW_SEEDS = 3
_CONFIRMATIONS = 3
_MOST_SEARCHES = 3  # for the test that another depends on
_SHARE = 0.5  # of the budget
_DOUBT = 0.05
_WHOLE_RUN = "the run"
_ON: dict[Side, str] = {"start": "on the starting code", "reference": "on the reference"}
_VERBS = {"pass": "passes", "fail": "fails", "skip": "is skipped", "missing": "is missing"}


class TrialRun(NamedTuple):
    """A trial and the run that it gave."""

    trial: Trial
    run: Run


def plan(
    options: AuditOptions, features: Collection[Feature], uses_hashes: bool = True
) -> list[Trial]:
    """The trials to run on each side, ordered so that any first part of them is a fair sample."""
    if not options.repeats:
        return []
    orders = ["reversed", *(f"shuffled-{options.seed * _SHUFFLES + n}" for n in range(_SHUFFLES))]
    probes = [Trial(order=order) for order in orders if "order" in features]
    probes[1:1] = [Trial(days=_DAYS)] if "clock" in features else []
    # Half of the repeats share a hash seed. That separates chance from the effect of the seed.
    others = max(options.repeats // 2 - 1, 0) if "hash-seed" in features else 0
    if not uses_hashes:  # Each seed costs a new worker, which is most of what a small task costs.
        others = min(others, _FEW_SEEDS)
    reseeded = [Trial(seed=SEEDS[1] + options.seed * others + n) for n in range(others)]
    usual = probes + [Trial()] * (options.repeats - others)
    return [trial for turn in zip_longest(usual, reseeded) for trial in turn if trial]


def summary(trials: Sequence[Trial], untried: int = 0) -> Stability:
    repeats = [trial for trial in trials if _is_plain(trial)]
    seeds = sorted({trial.seed for trial in repeats})
    return Stability(
        repeats=len(repeats),
        hash_seeds=seeds if len(seeds) > 1 else [],
        orders=[trial.order for trial in trials if trial.order],
        days_ahead=round(max((trial.days for trial in trials), default=0)),
        flake_rate=round(1 - _DOUBT ** (1 / len(repeats)), 3) if repeats else 1,
        untried=untried,
    )


def screen(matrices: Mapping[Task, Matrix], options: AuditOptions, runtime: Runtime) -> set[Task]:
    """The tasks that a batch shows to be stable. Each trial takes one sandbox for all of them."""
    quick = {
        task: task.harness(runtime)
        for task, matrix in matrices.items()
        if task.batch_size > 1
        and all(run.seconds < _QUICK_SECONDS for run in (matrix.start, *matrix.references))
    }

    def upset_by(trial: Trial) -> Iterator[Task]:
        steps = [PlannedRun(one, one.side(trial.side), trial.options) for one in quick.values()]
        for task, run in zip(quick, steps[0].harness.run_batch(steps), strict=True):
            matrix = matrices[task]
            before = [matrix.start] if trial.side == "start" else matrix.references
            if not run or any(_statuses(run) != _statuses(one) for one in before):
                yield task

    trials = plan(options, get_args(Feature)) if quick else []
    both_sides = [trial._replace(side=side) for trial in trials for side in get_args(Side)]
    try:
        return set(quick).difference(*runtime.map(lambda one: set(upset_by(one)), both_sides))
    except MachineError:
        return set()  # Each task is then examined alone, and its row reports the fault.


def _statuses(run: Run) -> dict[str, str]:
    return {test: outcome.status for test, outcome in run.tests.items()}


def examine(context: AuditContext) -> tuple[list[Finding], Stability]:
    def both_sides(trial: Trial) -> list[TrialRun]:  # They run in turn, to share a worker.
        trials = [trial._replace(side=side) for side in context.harness.sides]
        return [TrialRun(one, context.run(one)) for one in trials]

    trials = plan(context.options, context.harness.features, context.harness.may_depend_on_hashes)
    done = context.affordable(both_sides, trials, _SHARE)
    if left := len(trials) - len(done):
        context.notes.append(
            f"{left} of {len(trials)} trials of stability were left out. Raise --budget"
        )
    matrix = context.matrix
    seen = [
        TrialRun(Trial(seed=seed), run) for seed, run in zip(SEEDS, matrix.references, strict=True)
    ]
    seen += [TrialRun(Trial("start"), matrix.start), *(one for _, both in done for one in both)]
    findings = list(_Diagnosis(context, seen).findings()) if done else []
    return findings, summary([trial for trial, _ in done], left)


def _is_plain(trial: Trial) -> bool:
    return not trial.order and not trial.days


def _state(test: str, seen: TrialRun) -> str:
    """The test's status in this run, or empty if the run was cut short before it.

    On the starting code, every way of not passing counts as a failure.
    """
    trial, run = seen
    if test == _WHOLE_RUN:
        return "" if trial.side == "start" else "fail" if run.incomplete or run.broken else "pass"
    outcome = run.outcome(test)
    if outcome.status == "missing" and run.incomplete:
        return ""
    is_failure = outcome.status in FAILING or (trial.side == "start" and outcome != PASSED)
    return "fail" if is_failure else outcome.status


def _states(test: str, runs: Iterable[TrialRun]) -> set[str]:
    return {_state(test, seen) for seen in runs} - {""}


def _reason(test: str, runs: Iterable[TrialRun]) -> str:
    for _, run in runs:
        reasons = [run.outcome(test).message]
        if test == _WHOLE_RUN:
            reasons = [run.incomplete, *(f"{at} {why.message}" for at, why in run.broken.items())]
        if reason := next(filter(None, reasons), ""):
            return f": {reason.strip()}"
    return ""


class _Diagnosis:
    """Finds the cause of each difference between runs. Its own runs ignore the budget."""

    def __init__(self, context: AuditContext, seen: Sequence[TrialRun]) -> None:
        self._context = context
        self._seen = seen
        self._reruns: dict[Trial, list[TrialRun]] = {}
        self._reported: set[tuple[str, str]] = set()
        self._searches = 0

    def findings(self) -> Iterator[Finding]:
        sides = self._context.harness.sides[::-1]
        steady: dict[Side, dict[str, str]] = {side: {} for side in sides}
        for side in sides:
            runs = [one for one in self._seen if one.trial.side == side and _is_plain(one.trial)]
            for test in dict.fromkeys(
                [*(test for _, run in runs for test in run.tests), _WHOLE_RUN]
            ):
                if len(states := _states(test, runs)) == 1:
                    steady[side][test] = states.pop()
                elif states and self._is_new(Code.FLAKY, test):
                    yield self._flaky(test, runs)
        for side in sides:
            for seen in self._seen:
                if seen.trial.side == side and not _is_plain(seen.trial):
                    yield from self._differences(seen, steady[side])

    def _is_new(self, code: str, test: str) -> bool:
        """Note a finding, and say whether it is new.

        A parametrised test is reported once, and a flaky test is reported for nothing else.
        """
        family = test.partition("[")[0]
        is_new = self._reported.isdisjoint({(code, family), (Code.FLAKY, family)})
        # The run as a whole comes last, and is reported only if no test has this code.
        self._reported |= {(code, family), (code, _WHOLE_RUN)}
        return is_new

    def _again(self, trial: Trial) -> list[TrialRun]:
        if trial not in self._reruns:
            runs = self._context.each(self._context.run, [trial] * _CONFIRMATIONS)
            self._reruns[trial] = [TrialRun(trial, run) for run in runs]
        return self._reruns[trial]

    def _flaky(self, test: str, runs: list[TrialRun]) -> Finding:
        states = Counter(state for seen in runs if (state := _state(test, seen)))
        wanted = "fail" if runs[0].trial.side == "start" else "pass"
        odd = next(seen for seen in runs if _state(test, seen) not in (wanted, ""))
        counts = " and ".join(f"{_VERBS[state]} in {n}" for state, n in sorted(states.items()))
        message = f"{test} {counts} of {states.total()} runs {_ON[odd.trial.side]}"
        message += _reason(test, [odd, *runs])

        by_seed = defaultdict[int, list[TrialRun]](list)
        for seen in runs:
            by_seed[seen.trial.seed].append(seen)
        follows_seed = "hash-seed" in self._context.harness.features and all(
            len(_states(test, same)) <= 1 for same in by_seed.values()
        )
        if follows_seed and len(_states(test, [odd, *self._again(odd.trial)])) == 1:
            seeds = [n for n, same in by_seed.items() if _state(test, odd) in _states(test, same)]
            cause = (
                f"It depends on the hash seed, and {_VERBS[_state(test, odd)]} with PYTHONHASHSEED "
                f"{', '.join(map(str, sorted(seeds)))}. Do not rely on the order of a set"
            )
            return self._finding(Code.FLAKY, message, cause, odd.trial)
        cause = "It varies when nothing else does. Look for unseeded randomness, timing or threads"
        if "missing" in states:
            cause = "Its id changes from run to run. Keep random values and times out of ids"
        return self._finding(Code.FLAKY, message, cause, odd.trial, "--repeats", max(len(runs), 20))

    def _differences(self, seen: TrialRun, steady: dict[str, str]) -> Iterator[Finding]:
        trial = seen.trial
        code = Code.ORDER_DEPENDENT if trial.order else Code.CLOCK_DEPENDENT
        how = f"in {trial.order} order" if trial.order else f"with the clock {_DAYS} days ahead"
        for test, usual in steady.items():
            now = _state(test, seen)
            matters = now == "pass" or (usual == "pass" and trial.side == "reference")
            if now in (usual, "") or not matters or not self._is_new(code, test):
                continue
            tried, controls = [seen, *self._again(trial)], self._controls(test, trial, usual)
            message = f"{test} {_VERBS[usual]} {_ON[trial.side]}, but {how} it {_VERBS[now]}"
            message += _reason(test, [seen])
            if len(_states(test, tried)) > 1 or len(_states(test, controls)) > 1:
                self._is_new(Code.FLAKY, test)
                cause = "It does not do so every time. Look for randomness, timing or threads"
                yield self._finding(Code.FLAKY, message, cause, trial, "--repeats", 20)
            elif _states(test, controls) != {usual}:
                why = "the mechanism that does so is enough to change its result"
                why += ", or it passes only today" if trial.days else ""
                self._context.notes.append(f"{test} could not be tried {how}: {why}")
            else:
                yield self._finding(code, message, self._cause(test, trial, now), trial)

    def _controls(self, test: str, trial: Trial, usual: str) -> list[TrialRun]:
        """Runs that use the same mechanism but should change nothing, to rule out the mechanism.

        A test that compares the shifted clock with another fails a day back and a day ahead.
        One that will expire passes on at least one of them.
        """
        if trial.order:
            return self._again(trial._replace(order="written"))
        back = self._again(trial._replace(days=-1))
        return back if _states(test, back) == {usual} else self._again(trial._replace(days=1))

    def _cause(self, test: str, trial: Trial, now: str) -> str:
        if trial.days:
            what = "Its id holds" if now == "missing" else "It depends on"
            return f"{what} today's date. Give it a fixed one"
        self._searches += 1
        if test == _WHOLE_RUN or self._searches > _MOST_SEARCHES:
            return "Tests share some state. Give each its own"
        alone = self._among(test, [], trial)
        other = self._culprit(test, trial if now != alone else Trial(trial.side), alone)
        if alone == "pass":
            return f"Alone it passes, but {other} leaves something behind. Clean that up"
        return f"Alone it fails: it needs what {other} leaves behind. Give it its own set-up"

    def _culprit(self, test: str, trial: Trial, alone: str) -> str:
        """Bisect the other tests, to find the one that changes this test's result."""
        suspects = [other for other in self._context.matrix.tests if other != test]
        while len(suspects) > 1:
            halves = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
            suspects = next((h for h in halves if self._among(test, h, trial) != alone), [])
        return suspects[0] if suspects else "some other test"

    def _among(self, test: str, others: Sequence[str], trial: Trial) -> str:
        wanted = {test, *others}
        only = tuple(other for other in self._context.matrix.tests if other in wanted)
        [run] = self._context.each(self._context.run, [trial._replace(only=only)])
        return _state(test, TrialRun(trial, run))

    def _finding(
        self, code: Code, message: str, cause: str, trial: Trial, *more: object
    ) -> Finding:
        command = self._context.command("--replay", trial, *more)
        return finding(code, f"{message}\n{cause}\nTo see it: {command}")
