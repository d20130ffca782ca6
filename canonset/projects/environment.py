"""Detecting a task's runner and `[environment]` from its project's files.

Version ranges are resolved to the exact versions that were current on a given day. The resolver
runs in a sandbox, because it may execute a package's build script.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from canonset.environments import cache, native
from canonset.environments.base import BUILD_LIMITS, Requirements, last_lines
from canonset.errors import MachineError, MalformedError
from canonset.guest import OLDEST_WORKER
from canonset.model.tree import File
from canonset.projects import node, python
from canonset.projects.changes import SplitChange, language_of
from canonset.runtime import Runtime
from canonset.sandbox.base import Request
from canonset.toolchains.node import Node
from canonset.toolchains.python import Python, is_before

_UV = "uv==0.13.15"
# canonset needs pytest 4, so these are never resolved as of an earlier day.
_PYTEST_4 = date(2018, 12, 1)
_PYTEST_AND_DEPENDENCIES = ("pytest", "attrs", "more-itertools", "pluggy", "py")
# pytest 4 needs atomicwrites, whose old wheels the index dates to July 2022.
_ATOMICWRITES = date(2022, 8, 1)


class Detected(NamedTuple):
    """A runner and an `[environment]` table, with notes on how they were chosen."""

    runner: str
    environment: dict[str, Any]
    notes: list[str]


def detect(
    change: SplitChange, days: list[date], given: dict[str, Any], version: str, runtime: Runtime
) -> Detected:
    """Keys in `given` are kept. Packages are pinned as of the first of `days` that resolves."""
    if detector := {"python": _python, "node": _node}.get(language_of(change)):
        return detector(change, days, given, version, runtime)
    raise MalformedError(
        'its tests are in neither Python nor JavaScript. Write it by hand, with the runner "junit"'
    )


def _python(
    change: SplitChange, days: list[date], given: dict[str, Any], version: str, runtime: Runtime
) -> Detected:
    project = python.examine(change.solved, days[-1])
    found: dict[str, Any] = {"pythonpath": project.pythonpath}
    notes: list[str] = []
    if "image" in given:
        return Detected("pytest", found | given, notes)
    found["python"] = name = given.get("python") or _first_available(project.pythons, runtime)
    if "packages" not in given:
        requirements = [python.with_working_pytest(one, name) for one in project.requirements]
        requirements += project.build
        oldest = python.USABLE_FROM.get(".".join(name.split(".")[:2]), date.min)
        resolve = partial(python_pins, runtime, name, requirements)
        found["packages"] = _pins(resolve, (max(day, oldest) for day in days), notes)
    if project.build:
        pins = (found | given)["packages"]
        found["setup"] = [python.install_command(change.start, pins, version)]
    return Detected("pytest", found | given, notes)


def _node(
    change: SplitChange, days: list[date], given: dict[str, Any], version: str, runtime: Runtime
) -> Detected:
    project, found = node.examine(change.solved, change.hidden), {}
    notes: list[str] = []
    if project.requirements and given.keys().isdisjoint({"packages", "image"}):
        resolve = partial(node_pins, runtime, project.requirements, project.lock)
        found["packages"] = _pins(resolve, days, notes)
    return Detected(project.runner, found | given, notes)


def _first_available(pythons: list[str], runtime: Runtime) -> str:
    failures = []
    for name in pythons:
        try:
            runtime.prepare(Requirements(Python(), name))
            return name
        except MachineError as error:
            failures.append(error)
    raise failures[0]


def _pins(
    resolve: Callable[[date | None], list[str]], days: Iterable[date], notes: list[str]
) -> list[str]:
    """Pin packages as of the first day that resolves, or else at their latest versions."""
    for day in dict.fromkeys(days):
        try:
            pins = resolve(day)
        except MachineError:
            continue
        notes.append(f"Packages are pinned as of {day}.")
        return pins
    pins = resolve(None)
    notes.append("The index could not give the packages of that day, so these are its latest.")
    return pins


def python_pins(
    runtime: Runtime, python: str, requirements: Sequence[str], day: date | None
) -> list[str]:
    command = ["uv", "--no-config", "--quiet", "pip", "compile", "--no-header", "--no-annotate"]
    command += ["--python", "python3", "wanted.in", "--output-file", "pins.txt"]
    if is_before(python, OLDEST_WORKER):  # uv's own package cannot be installed there.
        command += [f"--python-version={python}"]
        python = ""
    if day:
        command += [f"--exclude-newer={_end_of(day)}"]
        if day < _ATOMICWRITES:
            command += [f"--exclude-newer-package=atomicwrites={_end_of(_ATOMICWRITES)}"]
            command += ["--only-binary=atomicwrites"]
        for name in _PYTEST_AND_DEPENDENCIES if day < _PYTEST_4 else ():
            command += [f"--exclude-newer-package={name}={_end_of(_PYTEST_4)}"]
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
        execution = native.run_online(sandbox.sandbox, sandbox.pool, request)
        for event in execution.events:
            if event.get("event") == "file":
                return str(event.get("text"))
        raise MachineError(f"resolving packages failed:\n{last_lines(execution.output)}")

    return runtime.once((wanted, *command, cache.key(texts)), run)
