"""Translating the environment that a row of SWE-rebench states into keys of `[environment]`."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

# These keys of `install_config` say how its own harness reads a log or calls conda.
_IRRELEVANT = frozenset({"log_parser", "try_log_parser", "no_use_env", "old_test_cmd"})
# These say which packages to install, which a list of frozen requirements settles.
_PACKAGE_KEYS = frozenset({"packages", "pip_packages", "reqs_path", "env_yml_path"})
_PYTHON = re.compile(r"3\.\d{1,3}")
_PYTHON_IMAGE = re.compile(r"python\D*3\.?(\d{1,2})")
_PIN = re.compile(r"([A-Za-z0-9][\w.-]*)==(\d[\w.!]*)(?:\+[\w.]+)?")
_BUILT_BY_CONDA = re.compile(r"([A-Za-z0-9][\w.-]*) @ file://")
_CONDA_PACKAGE = re.compile(r"(?m)^\s*- ([\w.-]+)=(\d[\w.!]*)(?:=\S+)?\s*$")
_NEEDS_THE_MACHINE = re.compile(r"\b(?:apt|apt-get|yum|apk|sudo|conda|mamba|docker|git|source)\s")
_PIP_INSTALL = re.compile(r"(?:python3? -m )?pip3? install [^;&|]*")
_COPIES_THE_PROJECT = re.compile(r"""(pip3? install (?:-q )?)(?=['"]?\.(?:$|[\s\['"]))""")


class StatedEnvironment(NamedTuple):
    """What a row says about its environment."""

    keys: dict[str, Any]  # of `[environment]`
    unused: list[str]  # the fields and requirements that have no such key


def stated(fields: Mapping[str, Any], project: str) -> StatedEnvironment:
    """`project` is the repository's name. A release of the project itself is never installed."""
    config = fields.get("install_config")
    if not isinstance(config, dict):
        return StatedEnvironment({}, ["install_config"] if config else [])
    rest = {key: value for key, value in config.items() if value and key not in _IRRELEVANT}
    keys: dict[str, Any] = {}
    unused: list[str] = []
    if python := _take_python(rest):
        frozen, conda = (str(fields.get(key) or "") for key in ("requirements", "environment"))
        pins = list(_pins(frozen, conda, project, unused))
        keys = {"python": python, **(_with_pins(pins, rest) if pins else _without_pins(rest))}
    return StatedEnvironment(keys, [*(f"install_config.{key}" for key in rest), *unused])


def _take_python(config: dict[str, Any]) -> str:
    """Remove the key that names a Python from `config`, and return that version."""
    # A version that was written as a number may have lost its zero, as 3.10 does.
    if (version := _PYTHON.match(str(config.get("python")))) and version[0] != "3.1":
        del config["python"]
        return version[0]
    if image := _PYTHON_IMAGE.fullmatch(str(config.get("base_image_name"))):
        del config["base_image_name"]
        return f"3.{image[1]}"
    return ""


def _pins(frozen: str, conda: str, project: str, unused: list[str]) -> Iterator[str]:
    """The pins in the output of `pip freeze`. Any other requirement is added to `unused`."""
    versions = {canonicalize_name(name): one for name, one in _CONDA_PACKAGE.findall(conda)}
    for line in map(str.strip, frozen.splitlines()):
        if pin := _PIN.fullmatch(line):
            name, version = pin.groups()
        elif built := _BUILT_BY_CONDA.match(line):
            name, version = built[1], versions.get(canonicalize_name(built[1]), "")
        else:
            # The one editable package is the project, which the task's tree replaces.
            if line and not line.startswith(("#", "-e ")):
                unused.append(line)
            continue
        if canonicalize_name(name) == canonicalize_name(project):
            continue
        if version:
            yield f"{name}=={version}"
        else:
            unused.append(line)


def _with_pins(pins: list[str], config: dict[str, Any]) -> dict[str, Any]:
    """The keys for a row with frozen requirements. What they cover is removed from `config`."""
    for key in _PACKAGE_KEYS:
        config.pop(key, None)
    commands = _take_install(config)
    # With every package pinned, pip would add only the project. Detection installs that where the
    # tests need it, and otherwise lets rows share an environment.
    if all(map(_PIP_INSTALL.fullmatch, commands)):
        return {"packages": pins}
    return {"packages": pins, "setup": commands}


def _without_pins(config: dict[str, Any]) -> dict[str, Any]:
    """The keys for a row that gives only its recipe. What they cover is removed from `config`."""
    if not (commands := _take_install(config)):
        return {}  # Its packages alone would lack the project's dependencies.
    packages = _words(config.get("pip_packages"))
    if all(map(_is_on_the_index, packages)):
        config.pop("pip_packages", None)
    if config.get("packages") == "requirements.txt":
        del config["packages"]
        # Its harness, too, takes only the first of these paths that exists.
        paths = shlex.join(_words(config.pop("reqs_path", "requirements.txt")))
        first = f'for f in {paths}; do if [ -f "$f" ]; then pip install -r "$f"; break; fi; done'
        commands = [first, *commands]
    return {"packages": list(filter(_is_on_the_index, packages)), "setup": commands}


def _take_install(config: dict[str, Any]) -> list[str]:
    """Remove the install commands from `config` and return them, if a sandbox can run them."""
    commands = [part.strip() for one in _words(config.get("install")) for part in _steps(one)]
    if any(map(_NEEDS_THE_MACHINE.search, commands)):
        return []
    config.pop("install", None)
    # An installed copy of the starting code could be imported in place of an answer.
    return [_COPIES_THE_PROJECT.sub(r"\1-e ", command) for command in commands]


def _steps(command: str) -> list[str]:
    """A chain of pip's commands, one by one. Any other command stays whole."""
    parts = [part.strip() for part in command.split("&&")]
    return parts if all(map(_PIP_INSTALL.fullmatch, parts)) else [command]


def _words(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [str(one) for one in values if one]


def _is_on_the_index(requirement: str) -> bool:
    try:
        return not Requirement(requirement).url
    except InvalidRequirement:
        return False
