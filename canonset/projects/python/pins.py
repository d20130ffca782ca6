"""Resolving Python requirements to exact versions: a lock file's, or those of a given day."""

import contextlib
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial

from packaging.utils import canonicalize_name

from canonset.environments.base import Requirements
from canonset.errors import InstallError
from canonset.guest import OLDEST_WORKER
from canonset.projects.python.declaration import Declared
from canonset.projects.python.lines import is_exact, parsed
from canonset.projects.resolving import end_of, first_pins, resolution
from canonset.runtime import Runtime
from canonset.toolchains.python import Python, is_before

UV = ("uv", "--no-config", "--no-progress", "--no-python-downloads", "--color=never")

_UV_PACKAGE = "uv==0.13.15"
# These are never resolved as of an earlier day than the one given.
_EARLIEST = {
    # canonset needs pytest 4.
    **dict.fromkeys(("pytest", "attrs", "more-itertools", "pluggy", "py"), date(2018, 12, 1)),
    # uv builds a source distribution through hooks that older releases lack.
    **dict.fromkeys(("setuptools", "wheel"), date(2019, 12, 31)),
    # pytest 4 needs atomicwrites, whose old wheels the index dates to July 2022.
    "atomicwrites": date(2022, 8, 1),
}
# For an old Python, source distributions are examined on ours, which may have no distutils.
_BUILDERS_WITHOUT_DISTUTILS = dict.fromkeys(("setuptools", "wheel"), date(2023, 12, 31))
_UNDATED = re.compile(r"([\w.-]+?)-\d\S* is missing an upload date")
_MOST_ROUNDS = 6


def pinned(
    runtime: Runtime,
    python: str,
    requirements: Sequence[str],
    days: Iterable[date],
    found: Declared,
    notes: list[str],
) -> list[str]:
    """Pin packages by the project's lock file, or else as of the first day that resolves."""
    days = list(days)
    served = [
        one for one in parsed(requirements) if canonicalize_name(one.name) not in found.unpublished
    ]
    resolve = partial(pins_of, runtime, python, [str(one) for one in served])
    pins = _by_the_lock(resolve, days, found, notes)
    if pins is None:
        pins = _by_the_day(resolve, days, found, notes)
    for name in sorted(found.unpublished & {canonicalize_name(one.name) for one in parsed(pins)}):
        notes.append(f"Another package depends on {name}, so the index's copy is installed too.")
    return pins


def _by_the_lock(
    resolve: partial[list[str]], days: list[date], found: Declared, notes: list[str]
) -> list[str] | None:
    if not found.locked:
        return None
    for day in dict.fromkeys(days):
        with contextlib.suppress(InstallError):
            pins = resolve(day, [*found.constraints, *found.locked])
            notes.append(f"Packages are pinned by {found.lock_file}, and any others as of {day}.")
            return pins
    notes.append(
        f"The versions in {found.lock_file} do not all resolve here, "
        "so only those that fit are kept."
    )
    return None


def _by_the_day(
    resolve: partial[list[str]], days: list[date], found: Declared, notes: list[str]
) -> list[str]:
    resolve = partial(resolve, preferred=found.locked)
    bans = [line for line in found.constraints if line.endswith("<0")]
    if bans != found.constraints:
        with contextlib.suppress(InstallError):
            return first_pins(partial(resolve, constraints=found.constraints), days, notes)
        notes.append("The project's constraints could not be met, so they were set aside.")
    return first_pins(partial(resolve, constraints=bans), days, notes)


def pins_of(
    runtime: Runtime,
    python: str,
    requirements: Sequence[str],
    day: date | None,
    constraints: Sequence[str] = (),
    *,
    preferred: Sequence[str] = (),
    only_wheels: bool = False,
) -> list[str]:
    """Resolve as of `day`. An exact constraint wins over the day, and `preferred` does not."""
    command = [*UV, "pip", "compile", "--no-header", "--no-annotate", "--python=python3"]
    command += ["wanted.in", "--constraints=constraints.txt", "--output-file=pins.txt"]
    earliest = _EARLIEST
    if is_before(python, OLDEST_WORKER):
        command.append(f"--python-version={python}")
        if sys.version_info >= (3, 12) and not only_wheels:
            earliest = earliest | _BUILDERS_WITHOUT_DISTUTILS
    if only_wheels:
        command.append("--only-binary=:all:")
    elif day and day < _EARLIEST["atomicwrites"]:
        command.append("--only-binary=atomicwrites")
    files = {
        "wanted.in": "\n".join(requirements),
        "constraints.txt": _as_constraints(constraints),
        "pins.txt": _as_constraints(preferred),  # uv keeps what it can of an earlier result.
    }
    undated: set[str] = {
        canonicalize_name(one.name) for one in parsed(constraints) if is_exact(one)
    }
    # A private index may give no dates, and uv then passes over its files. They must count as they
    # do for pip, or a stranger's package of the same name could be taken.
    for _ in range(_MOST_ROUNDS):
        dated = [*command, *_date_options(day, earliest, undated)]
        result = resolution(runtime, uv_environment(python), dated, files, "pins.txt")
        passed_over = set(map(canonicalize_name, _UNDATED.findall(result.output))) - undated
        if not passed_over:
            return [str(one) for one in parsed(result.checked().splitlines())]
        undated |= passed_over
    raise InstallError("the index does not say when its packages were uploaded", result.output)


def uv_environment(python: str) -> Requirements:
    """The environment in which uv runs. Its package cannot be installed on an old Python."""
    return Requirements(
        Python(), "" if is_before(python, OLDEST_WORKER) else python, (_UV_PACKAGE,)
    )


def _date_options(day: date | None, earliest: dict[str, date], undated: set[str]) -> list[str]:
    if not day:
        return []
    limits = {name: end_of(first) for name, first in earliest.items() if day < first}
    limits |= dict.fromkeys(sorted(undated), "false")
    options = (f"--exclude-newer-package={name}={limit}" for name, limit in limits.items())
    return [f"--exclude-newer={end_of(day)}", *options]


def _as_constraints(lines: Sequence[str]) -> str:
    requirements = [one for one in parsed(lines) if not one.url]
    for one in requirements:
        one.extras = set()  # In a constraint, uv would install them.
    return "\n".join(map(str, requirements))
