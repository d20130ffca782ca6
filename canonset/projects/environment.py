"""Detecting a task's runner and `[environment]` from its project's files."""

from collections.abc import Callable, Iterable
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from canonset.environments.base import Requirements
from canonset.errors import MachineError, MalformedError
from canonset.projects import node, python, resolving
from canonset.projects.changes import SplitChange, language_of
from canonset.runtime import Runtime
from canonset.toolchains.python import Python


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
        requirements = [*project.requirements, *project.build]
        oldest = python.USABLE_FROM.get(".".join(name.split(".")[:2]), date.min)
        resolve = partial(resolving.python_pins, runtime, name, requirements)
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
        resolve = partial(resolving.node_pins, runtime, project.requirements, project.lock)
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
