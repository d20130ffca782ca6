"""Resolving version ranges to the exact versions that were current on a given day.

The resolver runs in a sandbox, because it may execute a package's build script.
"""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date

from canonset.environments import cache, network
from canonset.environments.base import BUILD_LIMITS, Requirements, last_lines
from canonset.errors import MachineError
from canonset.model.tree import File
from canonset.runtime import Runtime
from canonset.sandbox.base import Request
from canonset.toolchains.node import Node
from canonset.toolchains.python import Python

_UV = "uv==0.13.15"
_PYTEST_7 = date(2022, 3, 1)  # canonset needs pytest 7, so pytest is never resolved as of earlier.
_PYTEST_AND_DEPENDENCIES = ("pytest", "iniconfig", "pluggy", "py", "tomli")


def python_pins(
    runtime: Runtime, python: str, requirements: Sequence[str], day: date | None
) -> list[str]:
    command = ["uv", "--no-config", "--quiet", "pip", "compile", "--no-header", "--no-annotate"]
    command += ["--python", "python3", "wanted.in", "--output-file", "pins.txt"]
    if day:
        command += [f"--exclude-newer={_end_of(day)}"]
        for name in _PYTEST_AND_DEPENDENCIES if day < _PYTEST_7 else ():
            command += [f"--exclude-newer-package={name}={_end_of(_PYTEST_7)}"]
    files = {"wanted.in": "\n".join(requirements)}
    pins = _resolve(runtime, Requirements(Python(), python, (_UV,)), command, files, "pins.txt")
    return re.findall(r"(?m)^[\w.-]+==[\w.!+-]+", pins)


def node_pins(
    runtime: Runtime, requirements: Mapping[str, str], lock: str, day: date | None
) -> list[str]:
    command = ["npm", "install", "--package-lock-only", "--ignore-scripts", "--legacy-peer-deps"]
    command += ["--no-audit", "--no-fund", "--no-update-notifier", "--lockfile-version=3"]
    command += [f"--before={_end_of(day)}"] if day else []
    files = {"package.json": json.dumps({"dependencies": requirements})}
    files |= {"package-lock.json": lock} if lock else {}
    resolved = json.loads(
        _resolve(runtime, Requirements(Node()), command, files, "package-lock.json")
    )
    pins = []
    for path, package in resolved["packages"].items():
        name = path.removeprefix("node_modules/")
        # Nested packages are second versions of a name, and optional ones vary with the machine.
        if name and "node_modules/" not in name and not package.get("optional"):
            alias = f"npm:{package['name']}@" if package.get("name", name) != name else ""
            pins.append(f"{name}@{alias}{package['version']}")
    return pins


def _end_of(day: date) -> str:
    return f"{day}T23:59:59Z"


def _resolve(
    runtime: Runtime, wanted: Requirements, command: list[str], texts: dict[str, str], output: str
) -> str:
    """Run a resolver on these files, and return the text of the file `output` that it writes."""

    def run() -> str:
        sandbox = runtime.prepare(wanted)
        files = {name: File(text.encode()) for name, text in texts.items()}
        request = Request("command", {"commands": [command], "read": output}, BUILD_LIMITS, files)
        execution = network.run_online(sandbox.sandbox, sandbox.pool, request)
        for event in execution.events:
            if event.get("event") == "file":
                return str(event.get("text"))
        raise MachineError(f"resolving packages failed:\n{last_lines(execution.output)}")

    return runtime.once((wanted, *command, cache.key(texts)), run)
