"""A repo task's task.toml."""

import posixpath
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from canonset.model.config import Limits, Package, PythonVersion, Strict, Text
from canonset.model.text import suggestion
from canonset.runners import RUNNERS


def _runner(name: str) -> str:
    if name not in RUNNERS:
        raise ValueError(
            f'must be one of {", ".join(RUNNERS)}, not "{name}"{suggestion(name, RUNNERS)}'
        )
    return name


def _in_the_tree(entry: str) -> str:
    path, separator, test = entry.partition("::")
    path = posixpath.normpath(path)
    if path.startswith("/") or path.split("/")[0] == ".." or "\0" in entry:
        raise ValueError(f'"{entry}" must be a relative path inside the tree')
    return path + separator + test


def _image(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.:/@-]*", name):
        raise ValueError(f'"{name}" must name an image, such as "golang:1.24"')
    return name


def _command(command: str) -> str:
    if "\0" in command:
        raise ValueError("must not hold a null character")
    return command


def _address(address: str) -> str:
    from canonset.git import addresses  # Most tasks have no use for it.

    if addresses.is_usable(address):
        return address
    if addresses.url_of(address):  # The message must not repeat them.
        raise ValueError("must hold no credentials. Give them to git's credential helper")
    raise ValueError("must be an https, http, ssh or git URL, or a path from the task's folder")


def _commit(commit: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit):
        raise ValueError("must be a commit's full id, as `git rev-parse` prints it")
    return commit


Place = Annotated[Text, AfterValidator(_in_the_tree)]
Command = Annotated[Text, AfterValidator(_command)]


class EnvironmentSpec(Strict):
    """`[environment]`: what must be installed for the tests to run."""

    python: PythonVersion = ""
    packages: list[Package] = []
    pythonpath: list[Place] = []
    setup: list[Command] = []
    setup_files: list[Place] | None = None  # Unset, `setup` sees the whole starting tree.
    build: list[Command] = []
    image: Annotated[str, AfterValidator(_image)] = ""


class StartSpec(Strict):
    """`[start]`: the commit that stands in place of start/."""

    repo: Annotated[Text, AfterValidator(_address)]
    commit: Annotated[str, AfterValidator(_commit)]
    without: list[Text] = []  # files of the commit that the starting code lacks
    digest: str = ""  # of the starting code; a second check, since a commit's id is only SHA-1


class Published(Strict):
    """The lists that a data set gave for this task. An absent list differs from an empty one."""

    fail_to_pass: list[str] | None = None
    pass_to_pass: list[str] | None = None


class RepoSpec(Strict):
    """The keys of a repo task's task.toml."""

    kind: Literal["repo"] = "repo"
    title: Text
    runner: Annotated[str, AfterValidator(_runner)]
    difficulty: str = ""
    category: str = ""
    tests: list[Place] = []
    ignore: dict[Text, Text] = {}
    command: Command = ""
    reports: list[Place] = []
    start: StartSpec | None = None
    environment: EnvironmentSpec = Field(default_factory=EnvironmentSpec)
    limits: Limits = Field(default_factory=Limits)
    published: Published | None = None
