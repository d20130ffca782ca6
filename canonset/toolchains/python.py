"""CPython with pytest. Packages come from uv natively, and from pip in an image."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from canonset.environments import cache, recipes
from canonset.environments.base import SUPERVISOR, NativePlan, Requirements, Toolchain
from canonset.environments.native import bare_sandbox, sandbox_beside
from canonset.environments.programs import HostProgram, output_of, own_python
from canonset.errors import MachineError
from canonset.guest import OLDEST_PYTHON, OLDEST_WORKER, TOO_OLD, layout
from canonset.model.row import Environment
from canonset.sandbox.native import Share

_PIP = "pip==25.0.1"  # This is the last release that runs on Python 3.8.
_OLD_PIPS = {"3.6": "pip==21.3.1", "3.7": "pip==24.0"}
_UV = "/opt/tools/uv"
_ENV_PYTHON = f"{layout.ENV}/bin/python3"
_COMPILE = f"import compileall; compileall.compile_dir('{layout.ENV}/lib', quiet=2)"
# Importing the guest refuses a Python that is too old. An old one has pins of its own.
_ADD_PYTEST = (
    f"cd {layout.GUEST} && python3 -B -c 'import {layout.PACKAGE}' || exit;"
    " pins=$0/python$(python3 -V | grep -o '3[.][0-9]*' | head -n 1).txt;"
    " [ -e $pins ] || pins=$0/python.txt;"
    " python3 -c 'import pytest' || python3 -m pip install -r $pins"
)
_IDENTIFY = "import sys; print(sys.implementation.name, *sys.version_info[:3], sys.base_prefix)"


class Python(Toolchain):
    """The toolchain of pytest tasks and function banks."""

    name = describer = "python"
    features = frozenset({"hash-seed", "order", "clock", "fail-fast"})
    has_python = forks_runs = True

    def native(self, requirements: Requirements) -> NativePlan:
        _refuse_if_too_old(requirements.python)
        python, packages = find_python(requirements.python), requirements.packages
        is_old = is_before(python.version, OLDEST_WORKER)
        pins_name = f"python{_minor(python.version)}.txt" if is_old else "python.txt"
        uv = [_UV, "--no-config", "--no-progress", "--no-python-downloads", "--color=never"]
        venv = [*uv, "venv", "--no-project", "--allow-existing", "--python", python.executable]
        pip = [*uv, "pip", "install", "--python", layout.ENV, "--link-mode=copy"]
        if not is_old:  # uv's way of compiling fails on Python 3.6.
            pip.append("--compile-bytecode")
        commands = [[*venv, layout.ENV], [*pip, "--require-hashes", "--requirements", pins_name]]
        if packages:  # They are installed last, so that a task's pin of pytest wins over ours.
            commands.append(["sh", "install.sh", *pip, "--", *packages])
        if is_old:
            commands.append([_ENV_PYTHON, "-c", _COMPILE])
            sandbox = sandbox_beside(python)
        else:
            # `setup` may add a .pth file that names a folder of the tree. Python reads that file
            # as it starts and skips a missing folder, so it must start after the tree is in place.
            cold = bool(requirements.setup)
            sandbox = replace(bare_sandbox(python), python=(_ENV_PYTHON,), always_cold=cold)
        pins = (cache.RECIPES / "images" / pins_name).read_bytes()
        key = python.identity, pins, packages, requirements.typescript
        return NativePlan(sandbox, key, f"Python {python.version}", commands, _find_uv)

    def base_image(self, requirements: Requirements) -> str:
        _refuse_if_too_old(requirements.python)
        if is_before(requirements.python, OLDEST_WORKER):
            raise MachineError(
                f"canonset has no image for Python {requirements.python}. "
                "Use --sandbox native, or give the task an `image` that has this Python"
            )
        return super().base_image(requirements)

    def install_steps(self, requirements: Requirements) -> list[str]:
        install = ("install", "--no-cache-dir", "--disable-pip-version-check", "--")
        if requirements.has_own_image:
            steps, pip = [], ["python3", "-m", "pip"]
        else:
            steps = recipes.become_user(layout.ENV)
            pip = [SUPERVISOR, "-m", "pip", "--python", _ENV_PYTHON]
        step = recipes.run_step(*pip, *install, *requirements.packages)
        return [*steps, *recipes.INDEX_STEPS, step]

    def adoption_script(self, requirements: Requirements) -> str:
        _refuse_if_too_old(requirements.python)
        return _ADD_PYTEST

    def worker_python(self, requirements: Requirements) -> tuple[tuple[str, ...], bool]:
        # A container's worker is root, so it must never import what a task has installed.
        if requirements.packages or requirements.setup or requirements.has_own_image:
            return (SUPERVISOR, "-S"), True
        return (_ENV_PYTHON,), False

    def check_image(self, requirements: Requirements, found: Environment) -> None:
        if not _matches(found.runtime.removeprefix("Python "), requirements.python):
            cure = "Set CANONSET_PYTHON_IMAGE to another image, or unset it"
            raise MachineError(
                f"the task needs Python {requirements.python}; its image has {found.runtime}. "
                + ("Drop `python` from task.toml" if requirements.has_own_image else cure)
            )

    def setup_tools(self, requirements: Requirements) -> tuple[str, ...]:
        has_pip = any(re.match(r"pip(?![\w.-])", package) for package in requirements.packages)
        pip = _OLD_PIPS.get(_minor(requirements.python), _PIP)
        return () if has_pip or requirements.has_own_image else (pip,)


def is_before(version: str, release: tuple[int, int]) -> bool:
    """Whether a version such as "3.7.16" is older than this release. "" is a recent one."""
    return bool(version) and tuple(map(int, _minor(version).split("."))) < release


def _minor(version: str) -> str:
    return ".".join(version.split(".")[:2])


def _refuse_if_too_old(version: str) -> None:
    if is_before(version, OLDEST_PYTHON):
        raise MachineError(TOO_OLD.format(version))


def find_python(wanted: str) -> HostProgram:
    """A CPython whose version begins with `wanted`, such as "3.12". Any will do for ""."""
    if _matches(own_python().version, wanted):
        return own_python()
    for path in _python_paths(wanted):
        answer = output_of(path, "-I", "-S", "-c", _IDENTIFY).split(" ", 4)
        version = ".".join(answer[1:4])
        if len(answer) == 5 and answer[0] == "cpython" and _matches(version, wanted):
            return HostProgram(path, os.path.realpath(answer[4]), version)
    raise MachineError(
        f"Python {wanted} is not on PATH, nor among pyenv's or uv's. "
        f"Install it (`uv python install {wanted}`), or use --sandbox docker"
    )


def _matches(version: str, wanted: str) -> bool:
    return not wanted or f"{version}.".startswith(f"{wanted}.")


def _python_paths(wanted: str) -> Iterator[str]:
    on_path = [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry)]
    # A shim is a slow script that picks a Python by rules of its own.
    on_path = [folder for folder in on_path if folder.name != "shims"]
    home = Path(os.path.expanduser("~"))
    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    pyenv = Path(os.environ.get("PYENV_ROOT") or home / ".pyenv", "versions")
    uv = Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or data / "uv/python")
    managed = [*_newest_first(pyenv), *_newest_first(uv)]

    paths = [folder / f"python{_minor(wanted)}" for folder in (*on_path, *managed)]
    paths += [folder / "python3" for folder in on_path]
    yield from dict.fromkeys(os.path.realpath(path) for path in paths if os.access(path, os.X_OK))


def _newest_first(versions: Path) -> list[Path]:
    """The bin/ folder of each Python that a version manager keeps in `versions`."""
    names = glob.glob("*/bin", root_dir=versions)
    names.sort(key=lambda name: [int(number) for number in re.findall(r"\d+", name)], reverse=True)
    return [versions / name for name in names]


def _find_uv() -> list[Share]:
    try:
        from uv import find_uv_bin

        return [Share(find_uv_bin(), _UV)]
    except (ImportError, FileNotFoundError):
        raise MachineError("uv is missing. Install canonset again, with its dependencies") from None
