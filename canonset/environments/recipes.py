"""How an environment becomes an image: a chain of Dockerfiles, each on top of the one before."""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from canonset.environments import cache
from canonset.environments.base import Requirements
from canonset.guest import layout
from canonset.model.tree import File, Tree

SUPERVISOR = f"{layout.GUEST}/python"
PREFIX = "canonset-"  # of every tag

_PYTHON = "3.12"
_HEAD = ("ARG BASE", "FROM ${BASE}", "USER root")
_PIP = ("install", "--no-cache-dir", "--disable-pip-version-check")
_NPM = ("npm", "install", "--prefix", layout.ENV, "--no-audit", "--no-fund", "--")
_INSTALL = {
    "python": (SUPERVISOR, "-m", "pip", "--python", f"{layout.ENV}/bin/python3", *_PIP, "--"),
    "stdio": ("apt-get", "install", "-qq", "--no-install-recommends", "--"),
    "node": _NPM,
}


class Stage(NamedTuple):
    tag: str
    base: str  # empty for a task's own Dockerfile, which names it
    context: Tree  # with the Dockerfile


def tag_of(requirements: Requirements) -> str:
    """Of canonset's own image for this runtime."""
    suffix = f"-python{requirements.python}" if requirements.python not in ("", _PYTHON) else ""
    return f"{PREFIX}sandbox-{requirements.runtime}:1{suffix}"


def base_of(requirements: Requirements) -> str:
    if requirements.runtime == "node":
        return os.environ.get("CANONSET_NODE_IMAGE") or "node:22-bookworm-slim"
    usual = f"python:{requirements.python or _PYTHON}-slim-bookworm"
    return os.environ.get("CANONSET_PYTHON_IMAGE") or usual


def stages(requirements: Requirements) -> list[Stage]:
    chain = list(_adopted(requirements)) if requirements.has_own_image else [_own(requirements)]

    def add(steps: list[str], files: Tree, *key: object) -> None:
        base = chain[-1].tag
        chain.append(Stage(f"{base}-{cache.key(*key)[:12]}", base, context(steps, files)))

    if packages := (requirements.before_setup() if requirements.setup else requirements).packages:
        add(_installing(requirements, packages), {}, packages)
    if requirements.setup:
        files = {f"setup/{path}": file for path, file in requirements.context.files.items()}
        add(_setting_up(requirements), files, requirements.setup, requirements.context.digest)
    return chain


def context(steps: list[str], files: Tree) -> Tree:
    return {"Dockerfile": File("\n".join([*_HEAD, *steps, ""]).encode()), **files}


def _own(requirements: Requirements) -> Stage:
    return Stage(
        tag_of(requirements), base_of(requirements), _shipped(f"Dockerfile.{requirements.runtime}")
    )


def _adopted(requirements: Requirements) -> Iterator[Stage]:
    """A task's own image, with the guest added."""
    base = requirements.image
    if requirements.dockerfile:
        base = f"{PREFIX}task:{cache.key(requirements.dockerfile, requirements.context.digest)}"
        yield Stage(
            base, "", {**requirements.context.files, "Dockerfile": File(requirements.dockerfile)}
        )
    files = dict(_shipped("Dockerfile.adopted"))
    steps = {
        "python": "python3 -c 'import pytest' || python3 -m pip install -r $0/python.txt",
        "node": f"cp $0/node/* {layout.ENV} && npm ci --prefix {layout.ENV} --ignore-scripts",
    }
    if requirements.runtime == "python" or requirements.typescript:
        step = _run("sh", "-c", steps[requirements.runtime], f"{layout.GUEST}/images")
        files["Dockerfile"] = File(files["Dockerfile"].data + f"USER root\n{step}\n".encode())
    key = cache.key(base, requirements.runtime, requirements.typescript)
    yield Stage(f"{PREFIX}sandbox-adopted:{key}", base, files)


def _shipped(name: str) -> Tree:
    lists = cache.read(cache.RECIPES / "images")
    return {
        "Dockerfile": lists.get(name) or File((cache.RECIPES / name).read_bytes()),
        **{f"images/{path}": file for path, file in lists.items() if "Dockerfile" not in path},
        **{f"canonset/guest/{path}": file for path, file in cache.guest().items()},
    }


def _installing(requirements: Requirements, packages: tuple[str, ...]) -> list[str]:
    if requirements.has_own_image:
        installer = (
            _NPM if requirements.runtime == "node" else ("python3", "-m", "pip", *_PIP, "--")
        )
        return [_run(*installer, *packages)]
    install = _run(*_INSTALL[requirements.runtime], *packages)
    if requirements.runtime == "stdio":  # Debian's packages install as root.
        return ["RUN apt-get update -qq", install]
    return [*_as_the_user(layout.ENV), install]


def _setting_up(requirements: Requirements) -> list[str]:
    steps = [f"RUN rm -rf {layout.TREE} && mkdir {layout.TREE}"]
    steps += [f"COPY setup {layout.TREE}"] if requirements.context.files else []
    steps += [] if requirements.has_own_image else _as_the_user(layout.ENV, layout.TREE)
    driver = _run(SUPERVISOR, "-S", "-m", f"{layout.PACKAGE}.drivers.setup", *requirements.setup)
    return [*steps, f"WORKDIR {layout.GUEST}", driver]


def _as_the_user(*folders: str) -> list[str]:
    # Changing the owner of a file copies it into the layer, so it is done only where needed.
    owning = f"find {' '.join(folders)} ! -user {layout.USER} -exec chown -h {layout.USER} {{}} +"
    return [f"RUN {owning}", f"USER {layout.USER}"]


def _run(*words: str) -> str:
    """As JSON, a task's text stays one word on one line."""
    return f"RUN {json.dumps(words)}"
