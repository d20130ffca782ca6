"""What `fuzz` and `generate` share."""

from collections.abc import Sequence
from pathlib import Path

from canonset.errors import CanonsetError, InputError
from canonset.kinds import Task, Unreadable
from canonset.kinds.stdio import StdioTask
from canonset.kinds.stdio.judge import Judge
from canonset.model.findings import Code, Finding, errors_in, finding
from canonset.runtime import Runtime
from canonset.sources import Selection


class UnusableError(CanonsetError):
    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings


def load(folder: Path) -> Task:
    selection = Selection([folder])
    task = next(iter(selection)) if folder.is_dir() and selection.paths == [folder] else None
    if not task or not (isinstance(task, StdioTask | Unreadable) or errors_in(task.lint())):
        raise InputError(f'{folder} is not the folder of a task with kind = "stdio"')
    return task


def judge_with(task: Task, tools: Sequence[str], runtime: Runtime) -> Judge:
    """With the primary solution and these tools built."""
    parts = task.examined[0] if isinstance(task, StdioTask) else None
    if not parts:
        raise UnusableError(task.lint())
    if missing := [name for name in tools if name not in parts.tools]:
        why = f"it has no {missing[0]}.py, nor a {missing[0]} in another language"
        raise UnusableError([finding(Code.MALFORMED, why)])
    sources = [parts.primary, *(parts.tools[name] for name in tools)]
    judge = Judge(parts, sources, runtime, task.settings.sandbox)
    if judge.findings:
        raise UnusableError(judge.findings)
    return judge
