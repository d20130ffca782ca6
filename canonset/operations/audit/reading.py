"""The checks of an audit that only read the task, and run nothing."""

from collections.abc import Iterator, Sequence

from canonset.model.findings import Finding
from canonset.mutants import ChangedFile
from canonset.operations.audit import leaks, shown, thin
from canonset.operations.audit.context import AuditContext


def examine(context: AuditContext, changes: Sequence[ChangedFile]) -> Iterator[Finding]:
    statement, harness = context.task.statement, context.harness
    yield from thin.examine(statement, harness.start.files, changes)
    yield from leaks.examine(statement, harness.start.files, changes)
    if context.required:
        yield from shown.examine(statement, harness, context.matrix.fail_to_pass, changes)
