"""The view of a task of any kind."""

from functools import singledispatch

from canonset.kinds.base import Task
from canonset.kinds.function import view as function
from canonset.kinds.repo import view as repo
from canonset.kinds.stdio import view as stdio
from canonset.kinds.view import TaskView


@singledispatch
def view(task: Task) -> TaskView:
    return TaskView(task.statement)


view.register(repo.view)
view.register(function.view)
view.register(stdio.view)
