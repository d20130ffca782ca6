"""Repo tasks: a starting tree, a reference, and hidden tests that are laid over either."""

from canonset.kinds.repo.task import RepoTask

__all__ = ["RepoTask"]
