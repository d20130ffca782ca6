"""How an environment becomes an image: a chain of Dockerfiles, each on top of the one before."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from canonset.environments import backport, cache
from canonset.environments.base import (
    IMAGE_PYTHON,
    NPM_VARIABLES,
    PIP_VARIABLES,
    SUPERVISOR,
    Requirements,
    manifest_files,
)
from canonset.guest import layout
from canonset.model.tree import File, Tree

PREFIX = "canonset-"  # The tag of every image that canonset builds begins with this.
# After these steps, pip and npm use the host's indexes. No container sees a build argument.
INDEX_STEPS = tuple(f"ARG {name}" for name in (*PIP_VARIABLES, *NPM_VARIABLES))


class Stage(NamedTuple):
    """One image to build."""

    tag: str
    base: str  # Empty for a task's own Dockerfile, which names its base itself.
    context: Tree  # The build context, including the Dockerfile.


def stages(requirements: Requirements) -> list[Stage]:
    """The images to build, in order. The last holds the task's whole environment."""
    chain = [*_adopted(requirements)] if requirements.has_own_image else [_standard(requirements)]

    def add(steps: list[str], files: Tree, *key: object) -> None:
        base = chain[-1].tag
        chain.append(Stage(f"{base}-{cache.key(*key)[:12]}", base, context(steps, files)))

    before = requirements.before_setup() if requirements.setup else requirements
    if before.packages:
        add(before.toolchain.install_steps(before), {}, before.packages)
    if steps := requirements.toolchain.fetch_steps(requirements):
        add(steps, manifest_files(requirements), requirements.manifests.digest)
    if requirements.setup:
        files = {f"setup/{path}": file for path, file in requirements.context.files.items()}
        add(_setup_steps(requirements), files, requirements.setup, requirements.context.digest)
    return chain


def with_one_disk(base: str) -> Stage:
    """The image that runs start from, in which the writable folders are links into /tmp."""
    links = layout.CONTAINER_LINKS.items()
    script = " && ".join(f"rm -rf {link} && ln -s {folder} {link}" for link, folder in links)
    steps = ["WORKDIR /", f"RUN mkdir -p /var {layout.RUN} && {script}", f"USER {layout.USER}"]
    return Stage(f"{base}-run", base, context(steps, {}))


def tag_of(requirements: Requirements) -> str:
    """The tag of canonset's standard image for this toolchain."""
    suffix = "" if requirements.python in ("", IMAGE_PYTHON) else f"-python{requirements.python}"
    return f"{PREFIX}sandbox-{requirements.toolchain.name}:1{suffix}"


def context(steps: list[str], files: Tree) -> Tree:
    """A build context whose Dockerfile runs these steps, as root, on a base image."""
    lines = ["ARG BASE", "FROM ${BASE}", "USER root", *steps, ""]
    return {"Dockerfile": File("\n".join(lines).encode()), **files}


def run_step(*words: str) -> str:
    """A RUN step in JSON form, in which a task's text cannot become a second word or line."""
    return f"RUN {json.dumps(words)}"


def become_user(*folders: str) -> list[str]:
    """The steps that give these folders to the sandbox's user, and switch to that user."""
    # Changing the owner of a file copies it into the layer, so it is done only where needed.
    chown = f"find {' '.join(folders)} ! -user {layout.USER} -exec chown -h {layout.USER} {{}} +"
    return [f"RUN {chown}", f"USER {layout.USER}"]


def _standard(requirements: Requirements) -> Stage:
    files = _shipped(f"Dockerfile.{requirements.toolchain.name}")
    return Stage(tag_of(requirements), requirements.toolchain.base_image(requirements), files)


def _adopted(requirements: Requirements) -> Iterator[Stage]:
    """A task's own image, with the guest added."""
    base, seen = requirements.image, requirements.context
    if dockerfile := requirements.dockerfile:
        base = f"{PREFIX}task:{cache.key(dockerfile, seen.digest)}"
        yield Stage(base, "", {**seen.files, "Dockerfile": File(dockerfile)})
    files = dict(_shipped("Dockerfile.adopted"))
    if requirements.toolchain.has_python:  # The image's own Python may be an old one.
        files |= {f"canonset/guest/{path}": file for path, file in backport.guest().items()}
    if script := requirements.toolchain.adoption_script(requirements):
        step = run_step("sh", "-c", script, f"{layout.GUEST}/images")
        steps = "\n".join(["USER root", *INDEX_STEPS, step, ""])
        files["Dockerfile"] = File(files["Dockerfile"].data + steps.encode())
    key = cache.key(base, requirements.toolchain.name, requirements.typescript)
    yield Stage(f"{PREFIX}sandbox-adopted:{key}", base, files)


def _shipped(name: str) -> Tree:
    """The build context for one of canonset's own Dockerfiles."""
    images = cache.read(cache.RECIPES / "images")
    return {
        "Dockerfile": images.get(name) or File((cache.RECIPES / name).read_bytes()),
        **{f"images/{path}": file for path, file in images.items() if "Dockerfile" not in path},
        **{f"canonset/guest/{path}": file for path, file in cache.guest().items()},
    }


def _setup_steps(requirements: Requirements) -> list[str]:
    steps = [f"RUN rm -rf {layout.TREE} && mkdir {layout.TREE}"]
    steps += [f"COPY setup {layout.TREE}"] if requirements.context.files else []
    steps += [] if requirements.has_own_image else become_user(layout.ENV, layout.TREE)
    driver = (SUPERVISOR, "-S", "-m", f"{layout.PACKAGE}.drivers.setup")
    return [*steps, *INDEX_STEPS, f"WORKDIR {layout.GUEST}", run_step(*driver, *requirements.setup)]
