"""Running an answer to a repo task."""

from collections.abc import Callable, Sequence

from canonset.environments.base import Requirements
from canonset.kinds import answers
from canonset.kinds.answers import Attempt
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.kinds.repo.protection import Protected, protect
from canonset.model.answer import Answer
from canonset.model.findings import Code, finding
from canonset.model.run import Run
from canonset.runners.node import has_typescript
from canonset.sandbox.base import SEEDS
from canonset.sandbox.prepared import PreparedSandbox


def attempt(
    parts: ParsedRepo,
    answer: Answer,
    required: Sequence[str],
    sandbox_for: Callable[[Requirements], PreparedSandbox],
) -> Attempt:
    files, repairs = answers.files_of(answer, parts.start.files)
    requirements = parts.requirements
    if parts.spec.runner == "node" and has_typescript(files):
        requirements = requirements._replace(typescript=True)
    sandbox = sandbox_for(requirements)
    packages = sandbox.environment.packages
    protected = protect(parts, files, required, packages)
    run = _guarded(parts, protected, sandbox.for_one_answer())

    # A conftest that came with the tree has passed `protect`.
    alarms = {
        alarm
        for alarm in run.alarms
        if alarm.removesuffix(" became a plugin") not in protected.files
    }
    if alarms:  # Some projects' own tests patch their runner.
        if requirements not in parts.usual_alarms:
            reference = protect(parts, parts.reference.files, required, packages)
            parts.usual_alarms[requirements] = _guarded(parts, reference, sandbox).alarms
        alarms -= parts.usual_alarms[requirements]
    told = "; ".join(sorted(alarms)[:5])
    tampering = [finding(Code.TAMPERING, f"the answer interferes with its tests: {told}")] * bool(
        alarms
    )
    return Attempt(run, [*repairs, *protected.findings, *tampering])


def _guarded(parts: ParsedRepo, protected: Protected, sandbox: PreparedSandbox) -> Run:
    ignore = [*parts.suite.ignore, *protected.own_tests]
    suite = parts.suite._replace(ignore=ignore, sealed=protected.sealed)
    return parts.runner.run(protected.files, suite, sandbox, SEEDS[0], parts.layer)
