"""A repo task's task.toml."""

import posixpath
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from canonset.model.config import Limits, Strict
from canonset.model.text import suggestion
from canonset.runners import RUNNERS

OLDEST_PYTHON = 8


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _runner(name: str) -> str:
    if name not in RUNNERS:
        raise ValueError(f'must be {" or ".join(RUNNERS)}, not "{name}"{suggestion(name, RUNNERS)}')
    return name


def _in_the_tree(entry: str) -> str:
    path, separator, test = entry.partition("::")
    path = posixpath.normpath(path)
    if path.startswith("/") or path.split("/")[0] == ".." or "\0" in entry:
        raise ValueError(f'"{entry}" must be a relative path inside the tree')
    return path + separator + test


def _python(version: str) -> str:
    match = re.fullmatch(r"3\.([0-9]{1,3})(\.[0-9]{1,3})?", version)
    if not match or int(match[1]) < OLDEST_PYTHON:
        raise ValueError(f'must be a version from "3.{OLDEST_PYTHON}" on, such as "3.12"')
    return version


def _package(requirement: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9@][ -~]*", requirement):
        raise ValueError(f'"{requirement}" must name a package, such as "pytest==8.4.2"')
    return requirement


Text = Annotated[str, AfterValidator(_not_blank)]
Place = Annotated[Text, AfterValidator(_in_the_tree)]


class EnvironmentSpec(Strict):
    python: Annotated[str, AfterValidator(_python)] = ""
    packages: list[Annotated[str, AfterValidator(_package)]] = []
    pythonpath: list[Place] = []


class RepoSpec(Strict):
    kind: Literal["repo"] = "repo"
    title: Text
    runner: Annotated[str, AfterValidator(_runner)]
    difficulty: str = ""
    category: str = ""
    tests: list[Place] = []
    ignore: dict[Text, Text] = {}
    environment: EnvironmentSpec = Field(default_factory=EnvironmentSpec)
    limits: Limits = Field(default_factory=Limits)
