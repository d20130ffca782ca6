"""What all runners share: run the suite, and run the rest of it when a test ends its process."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from canonset.guest import selection
from canonset.model.config import Limits
from canonset.model.run import Run
from canonset.model.tree import File, Tree
from canonset.runners.tally import Tally
from canonset.sandbox.base import Job, Layer
from canonset.sandbox.bench import Bench

_LOAD_SECONDS = 10


class Suite(NamedTuple):
    """The tests that a task asks for."""

    limits: Limits
    tests: Sequence[str] = ()
    ignore: Sequence[str] = ()
    pythonpath: Sequence[str] = ()
    sealed: Sequence[str] = ()  # With any, the run is guarded against tampering.
    command: str = ""  # These two are for the runner "junit".
    reports: Sequence[str] = ()

    @property
    def places(self) -> list[str]:
        """The files and folders in `tests`."""
        return list(dict.fromkeys(test.partition("::")[0] for test in self.tests))


class Runner(ABC):
    runtime: ClassVar[Literal["python", "node", "shell"]]
    package: ClassVar[str] = ""  # the pin of the runner itself, for a task that has none

    @abstractmethod
    def is_test_file(self, path: str) -> bool: ...

    @abstractmethod
    def holds_tests(self, path: str, data: bytes) -> bool:
        """Whether its author seems to expect tests to run from this file, whatever its name."""

    @abstractmethod
    def owned(
        self, path: str, edited: File | None, task: Tree, suite: Suite, packages: Sequence[str]
    ) -> File | None:
        """What stands at `path` after an answer's edit, which may not change how tests are run."""

    @abstractmethod
    def job(self, files: Tree, suite: Suite) -> Job | None:
        """A job with this runner's own arguments, or None if the tree has nothing to run."""

    def first_job(self, files: Tree, suite: Suite) -> Job | None:
        """`job`, with the arguments that every runner gets."""
        if not (job := self.job(files, suite)):
            return None
        limits = suite.limits
        arguments = {
            **job.arguments,
            "guarded": bool(suite.sealed),
            "sealed_modules": [path for path in suite.sealed if path.endswith(".py")],
            "only": _only(suite),
            "ignore": selection.expression(suite.ignore),
            # Importing a large library must not count against a tight limit meant for tests.
            "load_seconds": max(limits.test_seconds, min(_LOAD_SECONDS, limits.run_seconds / 4)),
            "settled": [],
            "serial": False,
        }
        return dataclasses.replace(job, arguments=arguments, sealed=suite.sealed)

    def run(
        self, files: Tree, suite: Suite, bench: Bench, seed: int, layer: Layer | None = None
    ) -> Run:
        if not (job := self.first_job(files, suite)):
            return Run({})
        job, limits = (
            dataclasses.replace(job, seed=seed, layer=layer, cold=bench.cold),
            suite.limits,
        )
        tally = Tally(limits)
        while tally.wants_more:
            left = limits.model_copy(update={"run_seconds": tally.seconds_left})
            rest = {**job.arguments, "settled": sorted(tally.settled), "serial": tally.serial}
            tally.add(bench.run(dataclasses.replace(job, arguments=rest, limits=left)))
        return tally.run()


def _only(suite: Suite) -> list[str]:
    """Ids are picked after loading, since a file that does not load has none to pick."""
    has_ids = any("::" in test for test in suite.tests)
    return list(suite.tests) if has_ids and "." not in suite.tests else []
