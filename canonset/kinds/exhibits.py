"""The exhibit of any task."""

from functools import singledispatch

from canonset.kinds.base import Task
from canonset.kinds.exhibit import Exhibit
from canonset.kinds.function import exhibit as function
from canonset.kinds.repo import exhibit as repo
from canonset.kinds.stdio import exhibit as stdio


@singledispatch
def exhibit(task: Task) -> Exhibit:
    return Exhibit(task.statement)


exhibit.register(repo.exhibit)
exhibit.register(function.exhibit)
exhibit.register(stdio.exhibit)
