"""`doctor`: what works on this machine, and how to get the rest."""

import contextlib
import shutil
from collections.abc import Callable

from canonset.environments import cache, recipes
from canonset.environments.base import Requirements
from canonset.errors import MachineError
from canonset.model.base import Frozen
from canonset.runtime import Runtime
from canonset.toolchains.go import Go, find_go
from canonset.toolchains.node import Node, find_node
from canonset.toolchains.python import Python, find_python
from canonset.toolchains.rust import Rust, find_rust
from canonset.toolchains.stdio import Stdio


class Check(Frozen):
    """Whether one thing works on this machine. If it does not, the message says what to do."""

    name: str
    works: bool
    message: str


def doctor() -> list[Check]:
    """Run every check. The last one says whether any sandbox works."""
    with Runtime(jobs=1, sandbox="auto") as runtime:
        return [
            _try("native sandbox", lambda: _native(runtime)),
            _try("native: Python", _pythons),
            _try("native: Node", lambda: f"Node {find_node().version}"),
            _try("native: TypeScript", _npm),
            _try("native: Go", lambda: f"Go {find_go().version}"),
            _try("native: Rust", lambda: f"Rust {find_rust().version}"),
            _try("native: stdio", _compilers),
            _try("docker sandbox", lambda: _docker(runtime)),
            _try("cache", _cache),
            _try("auto", lambda: f"picks {runtime.sandbox()}"),
        ]


def _try(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name=name, works=True, message=check())
    except MachineError as error:
        return Check(name=name, works=False, message=str(error))


def _native(runtime: Runtime) -> str:
    runtime.sandboxes.provider("native")
    return "user namespaces work"


def _pythons() -> str:
    versions = []
    for minor in range(8, 17):
        with contextlib.suppress(MachineError):
            versions.append(find_python(f"3.{minor}").version)
    return f"{', '.join(versions)}; `uv python install VERSION` adds another"


def _npm() -> str:
    if not shutil.which("npm"):
        raise MachineError("`npm` is not on PATH. Install it, or use --sandbox docker")
    return "npm fetches esbuild on first use"


def _compilers() -> str:
    wanted = ("gcc", "g++", "javac", "java", "node")
    if missing := [name for name in wanted if not shutil.which(name)]:
        raise MachineError(f"not on PATH: {', '.join(missing)}. Install any that your tasks need")
    return ", ".join(wanted)


def _docker(runtime: Runtime) -> str:
    from canonset.sandbox.docker import engine_errors

    engine = runtime.docker().engine
    with engine_errors("be reached"):
        info = engine.info()
        toolchains = Python(), Node(), Go(), Rust(), Stdio()
        tags = [recipes.tag_of(Requirements(one)) for one in toolchains]
        images = [f"{t} {'is built' if engine.images(t) else 'builds on first use'}" for t in tags]
    if info.get("OSType") != "linux":
        raise MachineError("the engine runs Windows containers. Switch it to Linux containers")
    runtimes = ", ".join(sorted(info.get("Runtimes") or ()))
    return "\n".join([f"engine {info['ServerVersion']}, with the runtimes {runtimes}", *images])


def _cache() -> str:
    with cache.building(cache.folder("doctor")):
        return str(cache.folder())
