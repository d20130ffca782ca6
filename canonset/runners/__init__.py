"""Test runners find a tree's tests, run them, and report the outcome of each.

Exported images run this package too, so it must work on Python 3.8 without other libraries.
"""

from __future__ import annotations

from canonset.runners.base import Runner, Suite
from canonset.runners.cargo import CargoRunner
from canonset.runners.frameworks import JestRunner, VitestRunner
from canonset.runners.go import GoRunner
from canonset.runners.junit import JUnitRunner
from canonset.runners.mocha import MochaRunner
from canonset.runners.node import NodeRunner
from canonset.runners.pytest import PytestRunner
from canonset.runners.unittest import UnittestRunner

RUNNERS: dict[str, Runner] = {
    "pytest": PytestRunner(),
    "unittest": UnittestRunner(),
    "node": NodeRunner(),
    "vitest": VitestRunner(),
    "jest": JestRunner(),
    "mocha": MochaRunner(),
    "go": GoRunner(),
    "cargo": CargoRunner(),
    "junit": JUnitRunner(),
}

__all__ = ["RUNNERS", "Runner", "Suite"]
