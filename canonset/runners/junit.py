"""The runner "junit"."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence

from canonset.guest import layout, shell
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
_INTERPRETER = re.compile(r"(?:ba|da|z)?sh|\.|source|python[\d.]*|node|ruby|perl|php")
_PRECEDES_A_PROGRAM = re.compile(
    r"-.*|\w+=.*|[\d.]+[sm]?|[!{]|if|then|else|do|env|exec|time|timeout|nice"
)


class JUnitRunner(Runner):
    """Runs any command that writes JUnit XML or TAP."""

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
        is_protected = _BUILDS.search(path) or self.is_test_file(path)
        return task.get(path) if is_protected or path in _scripts(suite.command) else edited

    def request(self, files: Tree, suite: Suite) -> Request | None:
        arguments = {"command": suite.command, "reports": suite.reports, "roots": suite.pythonpath}
        return Request("junit", arguments, suite.limits, files)


def _scripts(command: str) -> Iterator[str]:
    """Yield the paths that the command may start, directly or through an interpreter."""
    folder = ""
    for words in shell.commands(command):
        operands = [word for word in words if not _PRECEDES_A_PROGRAM.fullmatch(word)]
        if operands[:1] == ["cd"]:
            folder = posixpath.join(folder, operands[-1])
            continue
        for before, word in zip(["sh", *operands], operands):
            if _INTERPRETER.fullmatch(posixpath.basename(before)):
                # A subshell's `cd` does not last, so the path may also begin at the root.
                for path in (word, posixpath.join(folder, word)):
                    yield re.sub(f"^{layout.TESTBED}/", "", posixpath.normpath(path))
