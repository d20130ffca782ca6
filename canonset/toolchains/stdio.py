"""Ready-made compilers and interpreters: this machine's natively, and Debian's in an image."""

import os
import shutil
import site
from dataclasses import replace
from pathlib import Path

from canonset.environments import recipes
from canonset.environments.base import SUPERVISOR, NativePlan, Requirements, Toolchain
from canonset.environments.native import bare_sandbox
from canonset.environments.programs import HostProgram, own_python
from canonset.errors import MachineError
from canonset.sandbox.native import Share
from canonset.toolchains.node import find_node

_FINDERS = {"node": find_node}  # For these programs, a search of PATH is not enough.


class Stdio(Toolchain):
    """The toolchain of stdio tasks, whose solutions may be in several languages."""

    name = "stdio"
    forks_runs = True

    def native(self, requirements: Requirements) -> NativePlan:
        python = own_python()
        found = [_find(name) for name in requirements.programs if name != "python3"]
        shares = {share for program in found for share in program.shares(program.prefix)}
        bare = bare_sandbox(python)
        # A solution gets the standard library, and not whatever this machine has installed.
        installed = filter(os.path.isdir, site.getsitepackages([python.prefix]))
        masks = [Share(str(bare.guest / "empty"), folder) for folder in installed]
        sandbox = replace(
            bare.sharing(*sorted(shares - set(bare.shares)), *masks),
            python=(python.executable,),
            path=tuple(os.path.dirname(program.executable) for program in (python, *found)),
            aliases=(*bare.aliases, *((f"{share.source}/", "/opt/tools/") for share in shares)),
        )
        identities = [program.identity for program in (python, *found)]
        return NativePlan(sandbox, (requirements.programs, identities))

    def install_steps(self, requirements: Requirements) -> list[str]:
        install = ("apt-get", "install", "-qq", "--no-install-recommends", "--")
        return ["RUN apt-get update -qq", recipes.run_step(*install, *requirements.packages)]

    def worker_python(self, requirements: Requirements) -> tuple[tuple[str, ...], bool]:
        return (SUPERVISOR,), False  # Without -S, solutions have built-ins such as `exit`.


def _find(name: str) -> HostProgram:
    if name in _FINDERS:
        return _FINDERS[name]()
    if not (found := shutil.which(name)):
        raise MachineError(f"`{name}` is not on PATH. Install it, or use --sandbox docker")
    # A link under /usr works in the sandbox too, and its target may have another name.
    is_system = os.path.realpath(os.path.dirname(found)).startswith("/usr/")
    executable = found if is_system else os.path.realpath(found)
    return HostProgram(executable, os.path.realpath(Path(executable).parents[1]), "")
