"""No particular language: the task's own image has whatever its command needs."""

import re
from collections.abc import Sequence

from canonset.environments.base import Requirements, Toolchain
from canonset.model.tree import Tree
from canonset.toolchains.go import Go
from canonset.toolchains.node import Node
from canonset.toolchains.python import Python
from canonset.toolchains.rust import Rust

_OTHER_TOOLS = (
    *("javac", "java", "mvn", "gradle", "ant", "kotlinc", "cc", "c++", "gcc", "g++", "clang"),
    *("clang++", "gfortran", "cmake", "ctest", "cargo", "go", "dotnet", "ruby", "php", "swift"),
)
_OWN_TOOLS = re.compile(r"python[\d.]*|pytest|node|np[mx]|yarn|pnpm|ava|qunit|tape")
# A toolchain for each of these programs, and the file that marks a project of its language.
_COMPILED = {"go": (Go, "go.mod"), "cargo": (Rust, "Cargo.toml")}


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
        is_plain = not (requirements.packages or requirements.python or requirements.setup)
        for tool, (toolchain, manifest) in _COMPILED.items():
            # The command may reach the tool through make or a script.
            is_implied = requirements.tools == ("sh",) and manifest in start
            is_wanted = tool in requirements.tools or is_implied
            if is_wanted and is_plain:
                return toolchain()
        return Node() if "package.json" in start and not requirements.python else Python()
