"""Test runners: which tests a tree has, and what became of each."""

from __future__ import annotations

from canonset.runners.base import Runner, Suite
from canonset.runners.frameworks import JestRunner, VitestRunner
from canonset.runners.junit import JUnitRunner
from canonset.runners.node import NodeRunner
from canonset.runners.pytest import PytestRunner

RUNNERS: dict[str, Runner] = {
    "pytest": PytestRunner(),
    "node": NodeRunner(),
    "vitest": VitestRunner(),
    "jest": JestRunner(),
    "junit": JUnitRunner(),
}

__all__ = ["RUNNERS", "Runner", "Suite"]
