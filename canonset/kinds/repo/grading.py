"""Running an answer to a repo task."""

from collections.abc import Callable, Sequence

from canonset.environments.base import Needs
from canonset.kinds import answers
from canonset.kinds.answers import Attempt
from canonset.kinds.repo.parts import Parts
from canonset.kinds.repo.protection import Protected, protect
from canonset.model.answer import Answer
from canonset.model.row import finding
from canonset.model.run import Run
from canonset.runners.node import has_typescript
from canonset.sandbox.base import SEEDS
from canonset.sandbox.bench import Bench


def attempt(
    parts: Parts, answer: Answer, required: Sequence[str], bench_for: Callable[[Needs], Bench]
) -> Attempt:
    files, repairs = answers.files_of(answer, parts.start.files)
    needs = parts.needs
    if parts.spec.runner == "node" and has_typescript(files):
        needs = needs._replace(typescript=True)
    bench = bench_for(needs)
    packages = bench.environment.packages
    protected = protect(parts, files, required, packages)
    run = _guarded(parts, protected, bench.for_one_answer())

    # A conftest that came with the tree has passed `protect`.
    alarms = {
        alarm
        for alarm in run.alarms
        if alarm.removesuffix(" became a plugin") not in protected.files
    }
    if alarms:  # Some projects' own tests patch their runner.
        if needs not in parts.usual_alarms:
            reference = protect(parts, parts.reference.files, required, packages)
            parts.usual_alarms[needs] = _guarded(parts, reference, bench).alarms
        alarms -= parts.usual_alarms[needs]
    told = "; ".join(sorted(alarms)[:5])
    tampering = [finding("tampering", f"the answer interferes with its tests: {told}")] * bool(
        alarms
    )
    return Attempt(run, [*repairs, *protected.findings, *tampering])


def _guarded(parts: Parts, protected: Protected, bench: Bench) -> Run:
    ignore = [*parts.suite.ignore, *protected.own_tests]
    suite = parts.suite._replace(ignore=ignore, sealed=protected.sealed)
    return parts.runner.run(protected.files, suite, bench, SEEDS[0], parts.layer)
