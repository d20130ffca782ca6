"""A driver is a module that carries out one kind of request, in the task's process.

Each has `drive(request, events) -> exit status`. It may also have two steps that the worker
takes before it forks: `warm_up()` at its start, and the slower `rehearse()` after a few requests.
`episode` differs: it stays in the monitor's process, and starts the task's processes itself.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NoReturn

from .. import events, layout
from ..files import write_all
from ..protocol import DriverRequest, WorkerRequest

# These only start other programs, so they stay on the worker's Python, however old the task's is.
_NEVER_COLD = ("command", "junit")


def prepare(name: str, step: str) -> None:
    if name:
        getattr(_load(name), step, lambda: None)()


def run(request: WorkerRequest) -> int:
    """Run the driver in this fork, or in a new interpreter if our imports could affect it."""
    if os.path.isdir(layout.PRODUCTS):
        from .. import products

        products.lay(rebuilds=bool(request["arguments"].get("build_commands")))
    shadowed = next((name for name in request["modules"] if name in sys.modules), "")
    if (request["cold"] or shadowed) and request["driver"] not in _NEVER_COLD:
        _restart(request, shadowed)
    return drive(request)


def drive(request: DriverRequest, shadowed: str = "") -> int:
    """Run the driver. `shadowed` is the module, if any, whose name made this run cold."""
    channel = events.Events(request["token"], request["limits"]["memory_mb"])
    channel.send("ready", shadowed=shadowed)
    arguments = request["arguments"]
    if arguments.get("build_commands"):
        from . import build

        if build.run(arguments["build_commands"], arguments["build_sealed"], channel):
            return 1
    _replace_main()
    return int(_load(request["driver"]).drive(request, channel))


def hand_over(value: object) -> int:
    """Write the value to a nameless file as JSON, and return a descriptor for another program."""
    return hand_over_bytes(json.dumps(value).encode())


def hand_over_bytes(data: bytes) -> int:
    path = f"{layout.HOME}/.handed-over-{os.getpid()}"
    handle = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    os.unlink(path)
    write_all(handle, data)
    os.lseek(handle, 0, os.SEEK_SET)
    os.set_inheritable(handle, True)
    return handle


def _replace_main() -> None:
    """Hide our main module from multiprocessing, whose new interpreters could not import it.

    multiprocessing skips that import if the main module is a package's `__main__`.
    """
    sys.modules[f"{layout.PACKAGE}.main"] = sys.modules["__main__"]
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__spec__ = ModuleSpec(f"{layout.PACKAGE}.__main__", None)


def _load(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")


def _restart(request: WorkerRequest, shadowed: str) -> NoReturn:
    kept = {k: v for k, v in request.items() if k in DriverRequest.__annotations__}
    handle = hand_over({**kept, "shadowed": shadowed})
    os.set_inheritable(events.FD, True)
    os.chdir(layout.GUEST)
    os.execvp("python3", ["python3", "-m", f"{layout.PACKAGE}.cold", str(handle)])
