"""Runs canonset tasks in Inspect.

Inspect imports this package for all of its users, so the rest of canonset is loaded only on use.
"""

from canonset.adapters.inspect.samples import dataset
from canonset.adapters.inspect.sandbox import CanonsetSandbox
from canonset.adapters.inspect.scorer import resolved
from canonset.adapters.inspect.task import task_set

__all__ = ["CanonsetSandbox", "dataset", "resolved", "task_set"]
