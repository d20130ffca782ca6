"""No particular language: the task's own image has whatever its command needs."""

import re
from collections.abc import Sequence

from canonset.environments.base import Requirements, Toolchain
from canonset.model.tree import Tree
from canonset.toolchains.node import Node
from canonset.toolchains.python import Python

_OTHER_TOOLS = (
    *("javac", "java", "mvn", "gradle", "ant", "kotlinc", "cc", "c++", "gcc", "g++", "clang"),
    *("clang++", "gfortran", "cmake", "ctest", "cargo", "go", "dotnet", "ruby", "php", "swift"),
)
_OWN_TOOLS = re.compile(r"python[\d.]*|pytest|node|np[mx]|yarn|pnpm|ava|qunit|tape")


def tools_of(commands: Sequence[str]) -> tuple[str, ...]:
    """The programs that tell what language the commands test. Python and Node need none."""
    words = {
        re.sub(r"^/\S*bin/", "", word) for word in re.findall(r"[\w./+-]+", " ".join(commands))
    }
    if others := tuple(name for name in _OTHER_TOOLS if name in words):
        return others
    return () if any(map(_OWN_TOOLS.fullmatch, words)) else ("sh",)


class Shell(Toolchain):
    """The toolchain of the runner "junit". It builds nothing itself."""

    name = "shell"
    has_python = True

    def for_task(self, requirements: Requirements, start: Tree) -> Toolchain:
        if requirements.has_own_image and not requirements.packages:
            return self
        return Node() if "package.json" in start and not requirements.python else Python()
