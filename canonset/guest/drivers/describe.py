"""Reports an environment's runtime and packages, and checks that its test runner starts."""

from __future__ import annotations

import glob
import itertools
import json
import platform
import re
import shutil
import subprocess
import sys
from importlib import import_module, metadata

from .. import layout
from ..events import Events
from ..protocol import DriverRequest


def drive(request: DriverRequest, events: Events) -> int:
    wanted = request["arguments"]
    describers = {"python": _python, "node": _node, "programs": _programs}
    runtime, packages = describers[wanted["describer"]](wanted["programs"])
    events.send("environment", runtime=runtime, packages=sorted(set(packages), key=str.lower))
    return 0


def _python(_: list[str]) -> tuple[str, list[str]]:
    version = import_module("pytest").__version__
    if int(version.partition(".")[0]) < 7:
        sys.exit(f'pytest {version} is too old. Put "pytest==7.0.1" or a later one in `packages`')
    packages = [f"{found.metadata['Name']}=={found.version}" for found in metadata.distributions()]
    return f"Python {platform.python_version()}", packages


def _node(_: list[str]) -> tuple[str, list[str]]:
    version = subprocess.check_output(["node", "--version"], text=True).strip().lstrip("v")
    packages = []
    for folder, pattern in itertools.product((layout.ENV, layout.PRODUCTS), ("*", "@*/*")):
        for path in glob.glob(f"{folder}/node_modules/{pattern}/package.json"):
            with open(path, "rb") as file:
                package = json.load(file)
            packages.append(f"{package.get('name')}@{package.get('version')}")
    return f"Node {version}", packages


def _programs(names: list[str]) -> tuple[str, list[str]]:
    versions = []
    for name in names:
        if not shutil.which(name):
            sys.exit(f"`{name}` is not installed")
        words = [name, "--version"]
        output = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        version = re.search(rb"\d+(?:\.\d+)+", output)
        versions.append(f"{name} {version[0].decode() if version else ''}".strip())
    return ", ".join(versions) or "sh", versions
