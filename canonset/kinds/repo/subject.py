"""A repo task under audit."""

import re
from collections.abc import Collection, Sequence

from canonset import patches
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.kinds.repo.protection import match_tests
from canonset.kinds.subject import Subject, scaled
from canonset.model import tree
from canonset.model.run import FAILING, Run
from canonset.model.tree import Tree
from canonset.model.trial import Feature, Trial
from canonset.runners import Suite
from canonset.sandbox.base import SEEDS
from canonset.sandbox.prepared import PreparedSandbox

_GRACE_SECONDS = 2
_HASHES = re.compile(
    rb"(?i:set\b|hash)|\.add\(|\{[^{}:]*(?:,|\bfor\b|\*)[^{}:]*\}"  # a set, however it is made
    rb"|\.(?:keys|items)\(\) *[-&|^]|[-&|^]=? *[\w.]+\.(?:keys|items)\(\)"
)
_UNSUPPORTED: dict[Feature, str] = {
    "order": "Other orders were not tried: the runner {} cannot reorder tests",
    "clock": "A later clock was not tried: the runner {} cannot shift it",
    "fail-fast": "Each mutant ran every test: the runner {} cannot stop at the first failure",
}


class RepoSubject(Subject):
    is_patch = True

    def __init__(self, parts: ParsedRepo, sandbox: PreparedSandbox) -> None:
        self._parts, self._sandbox = parts, sandbox
        self.start, self.reference = parts.start.files, parts.reference.files
        self.tests = parts.hidden
        self.features = parts.runner.supports
        trees = (self.start, self.reference, self.tests)
        sources = (f.data for files in trees for path, f in files.items() if path.endswith(".py"))
        has_libraries = bool(parts.spec.environment.model_fields_set - {"python", "pythonpath"})
        self.may_hash = has_libraries or bool(parts.dockerfile) or any(map(_HASHES.search, sources))
        self.lacks = [
            text.format(f'"{parts.spec.runner}"')
            for feature, text in _UNSUPPORTED.items()
            if feature not in self.features
        ]

    def run(self, trial: Trial) -> Run:
        suite = self._parts.suite._replace(
            order=trial.order, seconds_ahead=trial.seconds_ahead, brief=not trial.shows_output
        )
        if trial.only:
            suite = suite._replace(tests=trial.only)
        return self._run(self.start if trial.side == "start" else self.reference, suite, trial.seed)

    def try_all(
        self, answers: Sequence[Tree], required: Collection[str], usual: float
    ) -> list[Run]:
        suite = self._parts.suite
        suite = suite._replace(limits=scaled(suite.limits, usual, _GRACE_SECONDS), brief=True)

        def attempt(answer: Tree) -> Run:
            run = self._run(answer, suite._replace(fail_fast=True))
            failed = [test for test, outcome in run.tests.items() if outcome.status in FAILING]
            # A test that proves nothing cannot catch an answer, and must not stop those that can.
            is_moot = failed and not run.broken and not any(test in required for test in failed)
            return self._run(answer, suite) if is_moot else run

        return list(map(attempt, answers))

    def is_test(self, path: str) -> bool:
        return path in self.tests or match_tests(self.tests, self._parts.runner)(path)

    def as_rejected(self, name: str, answer: Tree) -> tuple[str, bytes]:
        return f"solutions/rejected/{name}.patch", patches.between(self.start, answer).encode()

    def _run(self, files: Tree, suite: Suite, seed: int = SEEDS[0]) -> Run:
        whole = tree.overlay(files, self.tests)
        return self._parts.runner.run(whole, suite, self._sandbox, seed, self._parts.layer)
