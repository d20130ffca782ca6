"""Reports an environment's runtime and packages, having checked that its runner starts."""

from __future__ import annotations

import glob
import json
import platform
import subprocess
from importlib import import_module, metadata

from .. import layout
from ..events import Events
from ..wire import Header


def drive(request: Header, events: Events) -> int:
    describe = _node if request["arguments"]["runtime"] == "node" else _python
    runtime, packages = describe()
    events.send("environment", runtime=runtime, packages=sorted(set(packages), key=str.lower))
    return 0


def _python() -> tuple[str, list[str]]:
    import_module("pytest")
    packages = [f"{found.metadata['Name']}=={found.version}" for found in metadata.distributions()]
    return f"Python {platform.python_version()}", packages


def _node() -> tuple[str, list[str]]:
    version = subprocess.check_output(["node", "--version"], text=True).strip().lstrip("v")
    packages = []
    for pattern in ("*", "@*/*"):
        for path in glob.glob(f"{layout.ENV}/node_modules/{pattern}/package.json"):
            with open(path, "rb") as file:
                package = json.load(file)
            packages.append(f"{package.get('name')}@{package.get('version')}")
    return f"Node {version}", packages
