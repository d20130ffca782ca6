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

    def usual_alarms() -> frozenset[str]:
        if requirements not in parts.usual_alarms:
            reference = protect(parts, parts.reference.files, required, packages)
            parts.usual_alarms[requirements] = _guarded(parts, reference, sandbox).alarms
        return parts.usual_alarms[requirements]

    why = "belongs to the task, so the answer's version is set aside"
    findings = [*repairs, *(finding(Code.PROTECTED_PATH, f"{p} {why}") for p in protected.restored)]
    if alarms := protected.alarms(run, usual_alarms):
        listed = "; ".join(sorted(alarms)[:5])
        findings.append(finding(Code.TAMPERING, f"the answer interferes with its tests: {listed}"))
    return Attempt(run, findings)


def _guarded(parts: ParsedRepo, protected: Protected, sandbox: PreparedSandbox) -> Run:
    suite = protected.guard(parts.suite)
    return parts.runner.run(protected.files, suite, sandbox, SEEDS[0], parts.layer)
