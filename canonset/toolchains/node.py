"""Node.js. Packages come from npm, and esbuild compiles TypeScript."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from canonset.environments import cache, recipes
from canonset.environments.base import NativePlan, Requirements, Toolchain
from canonset.environments.native import bare_sandbox
from canonset.environments.programs import HostProgram, is_older, output_of, own_python
from canonset.errors import MachineError
from canonset.guest import layout

_OLDEST = "20.6"
_PREFIX = "/opt/node"
_OPTIONS = ("--prefix", layout.ENV, "--no-audit", "--no-fund")


class Node(Toolchain):
    """The toolchain of the runners node, vitest, jest and mocha."""

    name = describer = "node"
    features = frozenset({"clock"})

    def native(self, requirements: Requirements) -> NativePlan:
        node, packages = find_node(), requirements.packages
        npm, commands = ["npm", *_OPTIONS, "--no-update-notifier"], []
        if packages or requirements.typescript:
            commands.append(["cp", "node/package.json", "node/package-lock.json", layout.ENV])
            commands.append([*npm, "ci", "--ignore-scripts"])
        if packages:
            commands.append([*npm, "install", "--", *packages])
        shares = node.shares(_PREFIX)
        folder = f"{_PREFIX}/bin" if shares else os.path.dirname(node.executable)
        sandbox = replace(bare_sandbox(own_python()).sharing(*shares), path=(folder,))
        pins = (cache.RECIPES / "images/node/package-lock.json").read_bytes()
        key = node.identity, pins, packages, requirements.typescript
        return NativePlan(sandbox, key, f"Node {node.version}", commands)

    def base_image(self, requirements: Requirements) -> str:
        return os.environ.get("CANONSET_NODE_IMAGE") or "node:22-bookworm-slim"

    def install_steps(self, requirements: Requirements) -> list[str]:
        step = recipes.run_step("npm", "install", *_OPTIONS, "--", *requirements.packages)
        user = [] if requirements.has_own_image else recipes.become_user(layout.ENV)
        return [*user, *recipes.INDEX_STEPS, step]

    def adoption_script(self, requirements: Requirements) -> str:
        script = f"cp $0/node/* {layout.ENV} && npm ci --prefix {layout.ENV} --ignore-scripts"
        return script if requirements.typescript else ""


def find_node() -> HostProgram:
    cure = f"Install Node {_OLDEST} or later, or use --sandbox docker"
    if not (found := shutil.which("node")):
        raise MachineError(f"`node` is not on PATH. {cure}")
    executable = os.path.realpath(found)
    # A version manager puts a launcher on PATH. Only the real program works in a sandbox.
    if "shims" in Path(found).parts or Path(executable).name not in ("node", "nodejs"):
        executable = output_of(found, "-p", "process.execPath") or executable
    version = output_of(executable, "--version").removeprefix("v")
    if is_older(version, _OLDEST):
        raise MachineError(f"`node` on PATH is version {version or 'unknown'}. {cure}")
    return HostProgram(executable, str(Path(executable).parents[1]), version)
