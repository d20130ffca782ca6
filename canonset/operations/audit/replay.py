"""Running one trial of an audit again, to see what a finding is about."""

from collections import Counter
from functools import partial

from canonset.errors import InputError, MalformedError
from canonset.kinds import Task
from canonset.model.base import Frozen
from canonset.model.findings import errors_in
from canonset.model.run import FAILING, Status
from canonset.model.trial import Trial
from canonset.runtime import Runtime


class Replayed(Frozen):
    """What became of one test, or of a file or suite that failed as a whole."""

    id: str
    statuses: dict[Status, int]
    message: str = ""


class Replay(Frozen):
    """A row of `audit --replay`."""

    id: str
    trial: str
    tests: list[Replayed]
    output: str  # of the first run with a failure

    @property
    def has_failures(self) -> bool:
        return any(FAILING.intersection(test.statuses) for test in self.tests)


def replay(task: Task, trial: Trial, times: int, runtime: Runtime) -> Replay:
    place = task.origin.place
    if errors_in(task.lint()):
        raise InputError(f"{place} cannot be run. `canonset lint` says why")
    try:
        harness = task.harness(runtime)
        varied = {"order": trial.order, "clock": trial.days}
        lacking = [name for name, value in varied.items() if value and name not in harness.features]
        if lacking or trial.side not in harness.sides:
            raise InputError(f"{place}: this task has no {(*lacking, trial.side)[0]} to replay")
        options = trial.options._replace(brief=False)
        runs = runtime.map(partial(harness.run, harness.side(trial.side)), [options] * times)
    except MalformedError as error:
        raise InputError(f"{place}: {error}") from None

    tests = []
    for name in dict.fromkeys(name for run in runs for name in (*run.tests, *run.broken)):
        outcomes = [run.outcome(name) for run in runs]
        statuses = Counter(outcome.status for outcome in outcomes)
        message = next((outcome.message for outcome in outcomes if outcome.message), "")
        tests.append(Replayed(id=name, statuses=statuses, message=message))
    shown = next((run for run in runs if not run.all_pass or run.broken), runs[0])
    return Replay(id=task.id, trial=str(trial), tests=tests, output=shown.output)
