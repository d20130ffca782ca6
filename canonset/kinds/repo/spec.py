"""A repo task's task.toml."""

import posixpath
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from canonset.model.config import Limits, Package, PythonVersion, Strict, Text
from canonset.model.text import suggestion
from canonset.runners import RUNNERS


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


Place = Annotated[Text, AfterValidator(_in_the_tree)]


class EnvironmentSpec(Strict):
    python: PythonVersion = ""
    packages: list[Package] = []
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
