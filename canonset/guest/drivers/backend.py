"""Asks a Python project's build back end for its metadata, through the hooks of PEP 517."""

from __future__ import annotations

import builtins
import contextlib
import importlib
import io
import json
import os
import runpy
import sys
import tempfile
import traceback
from typing import Any, Callable

from .. import layout
from ..events import Events
from ..protocol import DriverRequest

_FILES = {"METADATA", "PKG-INFO", "requires.txt", "entry_points.txt"}


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    # Many a setup.py compiles its extensions for any command but egg_info.
    has_script = arguments["backend"].startswith("setuptools.") and os.path.exists("setup.py")
    for hook in (_requires, _egg_info if has_script else _metadata):
        answer = _in_a_child(hook, arguments["backend"], arguments["path"])
        if answer is None:
            return 1
        events.send("answer", **answer)
    return 0


def _requires(backend: Any) -> dict[str, Any]:
    return {"requires": list(getattr(backend, "get_requires_for_build_wheel", list)())}


def _metadata(backend: Any) -> dict[str, Any]:
    # For a back end without this hook pip builds a wheel, which may take an hour. Here it fails.
    folder = tempfile.mkdtemp()
    return _texts(os.path.join(folder, backend.prepare_metadata_for_build_wheel(folder)))


def _egg_info(backend: Any) -> dict[str, Any]:
    folder = tempfile.mkdtemp()
    sys.argv = ["setup.py", "--quiet", "egg_info", "--egg-base", folder]
    sys.path.insert(0, layout.TREE)
    with contextlib.suppress(SystemExit):  # If that was a failure, the folder is empty.
        runpy.run_path(os.path.abspath("setup.py"), run_name="__main__")
    return _texts(os.path.join(folder, os.listdir(folder)[0])) if os.listdir(folder) else {}


def _texts(folder: str) -> dict[str, Any]:
    texts = {}
    for name in _FILES.intersection(os.listdir(folder)):
        with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
            texts[name] = file.read()
    return texts


def _in_a_child(hook: Callable[[Any], dict[str, Any]], name: str, path: list[str]) -> Any:
    """Call a hook in a process of its own, as the standard asks. The answer is None if it fails."""
    with tempfile.TemporaryFile("w+") as channel:
        child = os.fork()
        if not child:
            try:
                opened = _record_opened_files()
                answer = hook(_load(name, path))
                json.dump({**answer, "read": _files_read(opened)}, channel)
                channel.flush()
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(0)
        os.waitpid(child, 0)
        channel.seek(0)
        return json.loads(channel.read() or "null")


def _load(name: str, path: list[str]) -> Any:
    sys.argv = ["setup.py"]
    # The tree is not on the path unless the project says so, or its modules would shadow ours.
    rest = [folder for folder in sys.path if folder not in ("", layout.TREE)]
    sys.path[:] = [*map(os.path.abspath, path), *rest]
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def _record_opened_files() -> list[Any]:
    opened: list[Any] = []
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(lambda event, args: opened.append(args[0]) if event == "open" else None)
        return opened
    real_open = io.open

    def recording_open(file: Any, *arguments: Any, **options: Any) -> Any:
        opened.append(file)
        return real_open(file, *arguments, **options)

    for module in (builtins, io):
        vars(module)["open"] = recording_open
    vars(importlib.import_module("tokenize"))["_builtin_open"] = recording_open
    return opened


def _files_read(opened: list[Any]) -> list[str]:
    """The paths in the tree that the back end opened or imported."""
    modules: list[Any] = [
        getattr(module, "__file__", None) for module in list(sys.modules.values())
    ]
    paths = set()
    for one in [*opened, *modules]:
        with contextlib.suppress(TypeError):  # It was a descriptor, or a module without a file.
            paths.add(os.path.relpath(os.path.realpath(os.fsdecode(one)), layout.TREE))
    return sorted(path for path in paths if not path.startswith(".."))
