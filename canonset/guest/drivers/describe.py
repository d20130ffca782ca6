"""Reports an environment's runtime and packages, and checks that its test runner starts."""

from __future__ import annotations

import email
import glob
import itertools
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from importlib import import_module
from typing import Any, Iterator

from .. import layout
from ..events import Events
from ..protocol import DriverRequest

_METADATA = ("*.dist-info/METADATA", "*.egg-info/PKG-INFO", "*.egg-info", "EGG-INFO/PKG-INFO")


def drive(request: DriverRequest, events: Events) -> int:
    wanted = request["arguments"]
    describers = {"python": _python, "node": _node, "go": _go, "rust": _rust, "programs": _programs}
    names = wanted["programs"]
    if wanted.get("optional"):
        names = list(filter(shutil.which, names))
    runtime, packages = describers[wanted["describer"]](names)
    events.send("environment", runtime=runtime, packages=sorted(set(packages), key=str.lower))
    return 0


def _python(_: list[str]) -> tuple[str, list[str]]:
    try:
        _start_pytest()
    except ImportError as error:
        # pytest or pluggy may be installed from the tree, which is empty here.
        is_tree_installed = any(
            os.path.realpath(one).startswith(layout.TREE) for one in sys.path if one
        )
        package = (error.name or "").partition(".")[0]
        if not (is_tree_installed and package in ("pytest", "_pytest", "pluggy")):
            raise
    packages = [f"{found['Name']}=={found['Version']}" for found in _distributions()]
    return f"Python {platform.python_version()}", packages


def _start_pytest() -> None:
    version = import_module("pytest").__version__
    if re.match(r"[0-3]\.", version):
        sys.exit(f"pytest {version} is too old for canonset, which works with 4.0 and later")
    import_module("_pytest.config").get_config()  # This fails if pluggy does not suit this pytest.


def _distributions() -> Iterator[Any]:
    """Yield the metadata of each installed package."""
    try:
        from importlib import metadata
    except ImportError:  # It came with Python 3.8.
        for folder, pattern in itertools.product(sys.path, _METADATA):
            for path in filter(os.path.isfile, glob.glob(f"{glob.escape(folder)}/{pattern}")):
                with open(path, encoding="utf-8", errors="replace") as file:
                    yield email.message_from_file(file)
    else:
        yield from (found.metadata for found in metadata.distributions())


def _node(_: list[str]) -> tuple[str, list[str]]:
    version = subprocess.check_output(["node", "--version"], text=True).strip().lstrip("v")
    packages = []
    for folder, pattern in itertools.product((layout.ENV, layout.PRODUCTS), ("*", "@*/*")):
        for path in glob.glob(f"{folder}/node_modules/{pattern}/package.json"):
            with open(path, "rb") as file:
                package = json.load(file)
            packages.append(f"{package.get('name')}@{package.get('version')}")
    return f"Node {version}", packages


def _go(_: list[str]) -> tuple[str, list[str]]:
    command = ["go", "env", "GOVERSION", "GOMODCACHE"]
    name, modules = os.fsdecode(subprocess.check_output(command)).splitlines()
    packages = []
    for path in glob.glob(f"{modules}/cache/download/**/@v/*.zip", recursive=True):
        module = os.path.relpath(path[: -len(".zip")], f"{modules}/cache/download")
        # Go writes a capital letter in a file's name as "!" and the small letter.
        packages.append(re.sub(r"!(.)", lambda m: m[1].upper(), module.replace("/@v/", "@")))
    return f"Go {name.split()[0][len('go') :]}", packages


def _rust(_: list[str]) -> tuple[str, list[str]]:
    _programs(["rustc", "cargo"])
    version = subprocess.check_output(["rustc", "--version"]).decode().split()[1]
    crates = map(os.path.basename, glob.glob(f"{layout.ENV}/cargo/crates/*"))
    return f"Rust {version}", [re.sub(r"-(?=\d+\.\d+\.)", "@", name, count=1) for name in crates]


def _programs(names: list[str]) -> tuple[str, list[str]]:
    versions = []
    for name in names:
        if not shutil.which(name):
            sys.exit(f"`{name}` is not installed")
        words = [name, "version" if name == "go" else "--version"]
        output = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        version = re.search(rb"\d+(?:\.\d+)+", output)
        versions.append(f"{name} {version[0].decode() if version else ''}".strip())
    return ", ".join(versions) or "sh", versions
