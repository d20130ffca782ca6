"""What the audit's tests share."""

import shlex

import canonset
from canonset.executors.local import LocalExecutor
from canonset.operations.audit import run
from canonset.operations.audit.context import AuditOptions
from support import messages


def audit_with(runtime, path, **options):
    """Audit the tasks at `path`, with no repeats unless asked, and return their rows."""
    results = run.audit(
        canonset.load_tasks(path), AuditOptions(**{"repeats": 0} | options), LocalExecutor(runtime)
    )
    return [result.row for result in results]


def about(row, code):
    """The tests, or the places, that the findings with this code begin with."""
    return [f.message.split()[0].rpartition("::")[2] for f in row.findings if f.code == code]


def commands(row):
    """The arguments of each replay command that the findings suggest, after the task's path."""
    lines = [line for line in messages(row).split("\n") if line.startswith("To see it: ")]
    return [shlex.split(line)[4:] for line in lines]
