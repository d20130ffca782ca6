"""Loading the task for `fuzz` and `generate`."""

from collections.abc import Sequence
from pathlib import Path

from canonset.errors import InputError
from canonset.kinds import Task, Unreadable
from canonset.kinds.stdio.harness import StdioHarness
from canonset.kinds.stdio.task import StdioTask
from canonset.model.findings import Code, Finding, errors_in, finding
from canonset.runtime import Runtime
from canonset.sources import Selection


def load(folder: Path) -> Task:
    selection = Selection([folder])
    task = next(iter(selection)) if folder.is_dir() and selection.paths == [folder] else None
    if not task or not (isinstance(task, StdioTask | Unreadable) or errors_in(task.lint())):
        raise InputError(f'{folder} is not the folder of a task with kind = "stdio"')
    return task


def harness_with(
    task: Task, tools: Sequence[str], runtime: Runtime
) -> StdioHarness | list[Finding]:
    """A harness with the primary solution and these tools compiled, or why there can be none."""
    parsed = task.examined[0] if isinstance(task, StdioTask) else None
    if not parsed:
        return task.lint()
    if missing := [name for name in tools if name not in parsed.tools]:
        why = f"it has no {missing[0]}.py, nor a {missing[0]} in another language"
        return [finding(Code.MALFORMED, why)]
    sources = [parsed.primary, *(parsed.tools[name] for name in tools)]
    harness = StdioHarness(parsed, sources, task.settings, runtime)
    return harness.build() or harness
