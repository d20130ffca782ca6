"""The runner "junit"."""

from __future__ import annotations

import re
from collections.abc import Sequence

from canonset.model.tree import File, Tree
from canonset.runners.base import Runner, Suite
from canonset.sandbox.base import Request

_TEST = re.compile(r"(?:^|/)test_[^/]*$|(?:[._-](?:test|spec)|Tests?)\.\w+$")
_BUILDS = re.compile(
    r"(?:^|/)(?:pom\.xml|(?:build|settings)\.(?:gradle(?:\.kts)?|sbt|rs|xml)|(?:GNUm|[Mm])akefile"
    r"|CMakeLists\.txt|Cargo\.toml|Rakefile|package\.json|phpunit\.xml[^/]*|conftest\.py"
    r"|gradlew|mvnw|[^/]*\.csproj|\.rspec|\.mocharc[^/]*|\.taprc|ava\.config\.\w+"
    r"|\.(?:mvn|cargo|config)/.*)$"
)


class JUnitRunner(Runner):
    """Runs any command that writes JUnit XML."""

    toolchain_class = "canonset.toolchains.shell:Shell"
    runs_command = True

    def is_test_file(self, path: str) -> bool:
        return bool(_TEST.search(path))

    def holds_tests(self, path: str, data: bytes) -> bool:
        return False  # A report does not say which file a test came from.

    def owned(
        self, path: str, edited: File | None, task: Tree, suite: Suite, packages: Sequence[str]
    ) -> File | None:
        # The command cannot be told to leave a file out, so an answer's own tests are removed.
        is_protected = _BUILDS.search(path) or self.is_test_file(path) or _runs(suite.command, path)
        return task.get(path) if is_protected else edited

    def request(self, files: Tree, suite: Suite) -> Request | None:
        arguments = {"command": suite.command, "reports": suite.reports, "roots": suite.pythonpath}
        return Request("junit", arguments, suite.limits, files)


def _runs(command: str, path: str) -> bool:
    """Whether the command starts this script."""
    return bool(re.search(rf"(?:^|[;&|]|\b(?:ba)?sh )\s*(?:\./)?{re.escape(path)}(?!\S)", command))
