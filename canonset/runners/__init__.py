"""Test runners: which tests a tree has, and what became of each."""

from canonset.runners.base import Runner, Suite
from canonset.runners.node import NodeRunner
from canonset.runners.pytest import PytestRunner

RUNNERS: dict[str, Runner] = {"pytest": PytestRunner(), "node": NodeRunner()}

__all__ = ["RUNNERS", "Runner", "Suite"]
