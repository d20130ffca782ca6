"""Resolving Python requirements to the exact versions that were current on a given day."""

import re
from collections.abc import Iterable, Sequence
from datetime import date

from canonset.environments.base import Requirements
from canonset.guest import OLDEST_WORKER
from canonset.projects.python.requirements import Declared
from canonset.projects.resolving import end_of, first_pins, resolve
from canonset.runtime import Runtime
from canonset.toolchains.python import Python, is_before

_UV = "uv==0.13.15"
# canonset needs pytest 4, so these are never resolved as of an earlier day.
_PYTEST_4 = date(2018, 12, 1)
_PYTEST_AND_DEPENDENCIES = ("pytest", "attrs", "more-itertools", "pluggy", "py")
# pytest 4 needs atomicwrites, whose old wheels the index dates to July 2022.
_ATOMICWRITES = date(2022, 8, 1)


def pins_of(
    runtime: Runtime,
    python: str,
    requirements: Sequence[str],
    day: date | None,
    constraints: Sequence[str] = (),
) -> list[str]:
    command = ["uv", "--no-config", "--quiet", "pip", "compile", "--no-header", "--no-annotate"]
    command += ["--python", "python3", "wanted.in", "--output-file", "pins.txt"]
    command += ["--constraints", "constraints.txt"]
    if is_before(python, OLDEST_WORKER):  # uv's own package cannot be installed there.
        command += [f"--python-version={python}"]
        python = ""
    if day:
        command += [f"--exclude-newer={end_of(day)}"]
        if day < _ATOMICWRITES:
            command += [f"--exclude-newer-package=atomicwrites={end_of(_ATOMICWRITES)}"]
            command += ["--only-binary=atomicwrites"]
        for name in _PYTEST_AND_DEPENDENCIES if day < _PYTEST_4 else ():
            command += [f"--exclude-newer-package={name}={end_of(_PYTEST_4)}"]
    files = {"wanted.in": "\n".join(requirements), "constraints.txt": "\n".join(constraints)}
    pins = resolve(runtime, Requirements(Python(), python, (_UV,)), command, files, "pins.txt")
    return re.findall(r"(?m)^[\w.-]+==[\w.!+-]+", pins)


def pinned(
    runtime: Runtime,
    python: str,
    requirements: Sequence[str],
    days: Iterable[date],
    found: Declared,
    notes: list[str],
) -> list[str]:
    """Pin packages by the project's lock file, or else as of the first day that resolves."""
    constraints = [*found.constraints, *found.locked]
    return first_pins(
        lambda day: pins_of(runtime, python, requirements, day, constraints), days, notes
    )
