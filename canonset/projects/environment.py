"""A task's runner and `[environment]`, from its project's files as of a day."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any, NamedTuple

from canonset.environments.base import Requirements
from canonset.errors import MachineError, MalformedError
from canonset.projects import node, python, resolving
from canonset.projects.changes import Change, language_of
from canonset.runtime import Runtime
from canonset.toolchains.python import Python


class Detected(NamedTuple):
    runner: str
    environment: dict[str, Any]
    notes: list[str]


def detect(
    change: Change, days: list[date], given: dict[str, Any], version: str, runtime: Runtime
) -> Detected:
    """Keys that are `given` are kept. Packages are those of the first day that has them all."""
    match language_of(change):
        case "python":
            return _python(change, days, given, version, runtime)
        case "node":
            return _node(change, days, given, runtime)
    raise MalformedError(
        'its tests are in neither Python nor JavaScript. Write it by hand, with the runner "junit"'
    )


def _python(
    change: Change, days: list[date], given: dict[str, Any], version: str, runtime: Runtime
) -> Detected:
    project = python.examine(change.whole, days[-1])
    found: dict[str, Any] = {"pythonpath": project.pythonpath}
    notes: list[str] = []
    if "image" in given:
        return Detected("pytest", found | given, notes)
    found["python"] = name = given.get("python") or _first_at_hand(project.pythons, runtime)
    if "packages" not in given:
        requirements = [*project.requirements, *project.build]
        oldest = python.USABLE_FROM.get(".".join(name.split(".")[:2]), date.min)
        found["packages"] = _pins(
            lambda day: resolving.python_pins(runtime, name, requirements, day),
            (max(day, oldest) for day in days),
            notes,
        )
    if project.build:
        pins = (found | given)["packages"]
        found["setup"] = [python.installing(change.start, pins, version)]
    return Detected("pytest", found | given, notes)


def _node(change: Change, days: list[date], given: dict[str, Any], runtime: Runtime) -> Detected:
    project, found = node.examine(change.whole, change.hidden), {}
    notes: list[str] = []
    if project.requirements and given.keys().isdisjoint({"packages", "image"}):
        found["packages"] = _pins(
            lambda day: resolving.node_pins(runtime, project.requirements, project.lock, day),
            days,
            notes,
        )
    return Detected(project.runner, found | given, notes)


def _first_at_hand(pythons: list[str], runtime: Runtime) -> str:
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
