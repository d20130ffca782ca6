"""The checks of an audit that only read the task, and so need no passing reference."""

from collections.abc import Iterator, Sequence

from canonset.model.findings import Finding
from canonset.mutants import ChangedFile
from canonset.operations.audit import leaks
from canonset.operations.audit.context import AuditContext


def examine(context: AuditContext, changes: Sequence[ChangedFile]) -> Iterator[Finding]:
    yield from leaks.examine(context.task.statement, context.harness.start.files, changes)
