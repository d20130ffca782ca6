"""A whole evaluation, ready to run."""

import os

from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.tool import bash, python

from canonset.adapters.inspect.samples import dataset
from canonset.adapters.inspect.scorer import resolved

MESSAGE_LIMIT = 100  # Without one, a model that never submits would be asked for ever.


@task
def task_set(
    path: str | os.PathLike[str],
    *,
    sandbox: str | None = None,
    record: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
) -> Task:
    """Inspect's ReAct agent, with `bash` and `python`, on the tasks of `dataset(path)`.

    Inspect's own `eval` and `task_with` can replace the solver and the limits.
    """
    return Task(
        dataset=dataset(path, sandbox=sandbox, record=record, jobs=jobs),
        solver=react(tools=[bash(), python()]),
        scorer=resolved(),
        message_limit=MESSAGE_LIMIT,
    )
