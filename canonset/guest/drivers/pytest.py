"""Runs pytest in this process, with the tree importable."""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import sys
from importlib.machinery import PathFinder

from .. import STARTUP_MODULES, bytecode, clock, layout, namesakes
from ..events import Events
from ..protocol import DriverRequest

# pytest imports these lazily, by the time that its first test fails.
_LATE_IMPORTS = (
    "pdb",
    "faulthandler",
    "unittest",
    "getpass",
    "difflib",
    "readline",
    "_pytest._argcomplete",
)

_OPTIONS = (
    f"--rootdir={layout.TREE}",
    "--continue-on-collection-errors",
    "--color=no",
)


def warm_up() -> None:
    config = importlib.import_module("_pytest.config")
    plugins = [f"_pytest.{name}" for name in config.default_plugins]
    for name in (
        f"{__package__}.pytest_reporter",
        f"{__package__}.pytest_guard",
        f"{__package__}.pytest_inline",
        *plugins,
        *_LATE_IMPORTS,
    ):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


def rehearse() -> None:
    import pytest

    if hasattr(pytest, "Config"):  # The rehearsal needs pytest 7, which brought this name.
        from .pytest_rehearsal import rehearse

        rehearse()


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    folders = [*arguments["roots"], *_with_installed_copies(arguments["sources"])]
    roots = [os.path.normpath(f"{layout.TREE}/{folder}") for folder in folders]
    shadows = set(arguments["shadows"])
    for_children = clock.shift()
    # A task about pytest or pluggy runs on its own copy. For any other task, pytest is imported
    # first, so that the task's modules cannot shadow the ones that pytest needs.
    if not arguments["own_pytest"]:
        warm_up()
    if "attachment" in arguments:
        # An audit trusts a selection only as far as the reference passes it in the same way.
        compiled = bytecode.Entries(arguments["attachment"], only_exact=not arguments["selected"])
        compiled.serve_imports()
        if not arguments["own_pytest"]:
            compiled.serve_pytest()
    shadows -= namesakes.separate(arguments["added"], arguments["written"])
    if not arguments["own_pytest"]:
        _forget(shadows)
    if hasattr(gc, "freeze"):  # Python 3.6 lacks it, and is never warm.
        gc.freeze()  # A warm worker has done this too, and cold runs must behave the same.
    sys.path[:] = roots + [entry for entry in sys.path if entry not in ("", layout.GUEST)]
    os.environ["PYTHONPATH"] = os.pathsep.join(roots + for_children)

    events.send("open", allow=arguments["load_seconds"], id="", group=True)
    import pytest

    from .pytest_reporter import Reporter, Skipper

    reporter = Reporter(events, arguments, request["limits"]["test_seconds"])
    plugins: list[object] = [reporter, Skipper(reporter)]
    if arguments["inline"]:
        from .pytest_inline import InlinePlugin

        plugins.append(InlinePlugin(arguments["inline"]))
    if "inspection" in arguments:
        from .pytest_inspection import InspectionPlugin

        plugins.append(InspectionPlugin(events, arguments))
    elif arguments["guarded"]:
        from .pytest_guard import Guard

        plugins.append(Guard(events, arguments["sealed_modules"]))
    if arguments["watched"] or arguments["selected"]:
        from .pytest_selection import plugin_for

        plugins.append(plugin_for(arguments, events))
    stop = f"--maxfail={arguments['fail_fast']:d}"
    tracebacks = "--tb=no" if arguments["brief"] else "--tb=short"
    sys.argv = ["pytest", *_OPTIONS, stop, tracebacks, *arguments["paths"]]
    status = int(pytest.main(sys.argv[1:], plugins=plugins))
    reporter.finish()
    return status


def _with_installed_copies(sources: dict[str, list[str]]) -> list[str]:
    """Return the source folders that must be on the path, or tests would use an installed copy."""
    return [folder for folder, names in sources.items() if any(map(PathFinder.find_spec, names))]


def _forget(names: set[str]) -> None:
    """Unload modules that the task shadows, such as `calendar`. pytest keeps its own references."""
    names = names - STARTUP_MODULES - set(sys.builtin_module_names) - {"pytest", layout.PACKAGE}
    for name in [name for name in sys.modules if name.partition(".")[0] in names]:
        del sys.modules[name]
