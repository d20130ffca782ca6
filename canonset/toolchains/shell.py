"""No particular language: the task's own image has whatever its command needs."""

from canonset.environments.base import Requirements, Toolchain
from canonset.model.tree import Tree
from canonset.toolchains.node import Node
from canonset.toolchains.python import Python


class Shell(Toolchain):
    """The toolchain of the runner "junit". It builds nothing itself."""

    name = "shell"
    has_python = True

    def for_task(self, requirements: Requirements, start: Tree) -> Toolchain:
        if requirements.has_own_image and not requirements.packages:
            return self
        return Node() if "package.json" in start and not requirements.python else Python()
