"""What this machine can do, and how to get the rest. It builds nothing."""

import shutil
from collections.abc import Callable

from canonset.environments import cache
from canonset.environments.base import Requirements
from canonset.errors import MachineError
from canonset.model.base import Frozen
from canonset.runtime import Runtime
from canonset.toolchains.node import Node, find_node
from canonset.toolchains.python import Python, find_python
from canonset.toolchains.stdio import Stdio


class Check(Frozen):
    name: str
    works: bool
    message: str


def doctor() -> list[Check]:
    """The last one says whether any sandbox works."""
    with Runtime(jobs=1, sandbox="auto") as auto, Runtime(jobs=1, sandbox="native") as native:
        return [
            _try("native sandbox", lambda: native.sandbox() and "user namespaces work"),
            _try("native: Python", _pythons),
            _try("native: Node", lambda: f"Node {find_node().version}"),
            _try("native: TypeScript", _npm),
            _try("native: stdio", _compilers),
            _try("docker sandbox", lambda: _docker(auto)),
            _try("cache", _cache),
            _try("auto", lambda: f"picks {auto.sandbox()}"),
        ]


def _try(name: str, look: Callable[[], str]) -> Check:
    try:
        return Check(name=name, works=True, message=look())
    except MachineError as error:
        return Check(name=name, works=False, message=str(error))


def _pythons() -> str:
    versions = []
    for minor in range(8, 17):
        try:
            versions.append(find_python(f"3.{minor}").version)
        except MachineError:
            continue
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
    from canonset.environments.recipes import tag_of
    from canonset.sandbox.docker import engine_errors

    engine = runtime.docker().engine
    with engine_errors("be reached"):
        info = engine.info()
        tags = [tag_of(Requirements(toolchain)) for toolchain in (Python(), Node(), Stdio())]
        images = [f"{t} {'is built' if engine.images(t) else 'builds on first use'}" for t in tags]
    if info.get("OSType") != "linux":
        raise MachineError("the engine runs Windows containers. Switch it to Linux containers")
    runtimes = ", ".join(sorted(info.get("Runtimes") or ()))
    return "\n".join([f"engine {info['ServerVersion']}, with the runtimes {runtimes}", *images])


def _cache() -> str:
    with cache.building(cache.folder("doctor")):
        return str(cache.folder())
