"""Environments for the Docker sandbox: images, built on first use and when an input changes."""

import io
import json
import os
from typing import Any

import docker
from docker.errors import NotFound

from canonset.environments import cache, toolchains
from canonset.environments.base import FACTS, Needs, Say, described, last_lines
from canonset.errors import MachineError
from canonset.guest import layout
from canonset.model import tree
from canonset.model.row import Environment
from canonset.model.tree import File, Tree
from canonset.sandbox.base import Sandbox
from canonset.sandbox.docker import DockerSandbox, engine_errors
from canonset.sandbox.pool import Pool

Image = dict[str, Any]

_PYTHON = "3.12"
_INPUTS, _BASE = "canonset.inputs", "canonset.base"
_SUPERVISOR = (f"{layout.GUEST}/python", "-S")
_INSTALL = {
    "python": [
        *(_SUPERVISOR[0], "-m", "pip", "--python", f"{layout.ENV}/bin/python3", "install"),
        *("--no-cache-dir", "--disable-pip-version-check", "--"),
    ],
    "stdio": ["apt-get", "install", "-qq", "--no-install-recommends", "--"],
    "node": ["npm", "install", "--prefix", layout.ENV, "--no-audit", "--no-fund", "--"],
}


def tag_of(needs: Needs) -> str:
    suffix = f"-python{needs.python}" if needs.python not in ("", _PYTHON) else ""
    return f"canonset-sandbox-{needs.runtime}:1{suffix}"


def prepare(
    engine: docker.APIClient, needs: Needs, pool: Pool, say: Say
) -> tuple[Sandbox, Environment]:
    tag = tag_of(needs)
    image = current(engine, tag, _base_of(needs), _context(needs), say)
    if needs.packages:
        base, tag = tag, f"{tag}-{cache.key(needs.packages)[:12]}"
        image = current(engine, tag, base, _context_with_packages(needs), say)

    # The supervisor is root, so it never imports a task's own packages: their runs start cold.
    warm = needs.runtime == "python" and not needs.packages
    pythons = {"python": (f"{layout.ENV}/bin/python3",), "stdio": _SUPERVISOR[:1]}
    sandbox = DockerSandbox(
        engine,
        image["Id"],
        python=pythons[needs.runtime] if warm or needs.runtime == "stdio" else _SUPERVISOR,
        always_cold=needs.runtime == "python" and not warm,
        runtime=os.environ.get("CANONSET_DOCKER_RUNTIME") or None,
    )
    facts = cache.folder("images", cache.key(image["Id"], needs.programs), FACTS)
    environment = described(sandbox, pool, needs, facts)
    if not toolchains.matches(environment.runtime.removeprefix("Python "), needs.python):
        raise MachineError(
            f"the task needs Python {needs.python}, but {_base_of(needs)} has "
            f"{environment.runtime}. Set CANONSET_PYTHON_IMAGE to another image, or unset it"
        )
    names = {"sandbox": "docker", "image": tag, "image_id": image["Id"]}
    return sandbox, environment.model_copy(update=names)


def _base_of(needs: Needs) -> str:
    if needs.runtime == "node":
        return os.environ.get("CANONSET_NODE_IMAGE") or "node:22-bookworm-slim"
    usual = f"python:{needs.python or _PYTHON}-slim-bookworm"
    return os.environ.get("CANONSET_PYTHON_IMAGE") or usual


def _context(needs: Needs) -> Tree:
    name, lists = f"Dockerfile.{needs.runtime}", cache.read(cache.RECIPES / "images")
    return {
        "Dockerfile": lists.get(name) or File((cache.RECIPES / name).read_bytes()),
        **{f"images/{path}": file for path, file in lists.items()},
        **{f"canonset/guest/{path}": file for path, file in cache.guest().items()},
    }


def _context_with_packages(needs: Needs) -> Tree:
    install = f"RUN {json.dumps([*_INSTALL[needs.runtime], *needs.packages])}"
    if needs.runtime == "stdio":  # Debian's packages install as root.
        steps = ["RUN apt-get update -qq", install]
    else:
        steps = [f"RUN chown -R {layout.USER} {layout.ENV}", f"USER {layout.USER}", install]
    lines = ["ARG BASE", "FROM ${BASE}", "USER root", *steps]
    return {"Dockerfile": File("\n".join(lines).encode())}


def current(engine: docker.APIClient, tag: str, base: str, context: Tree, say: Say) -> Image:
    """The image `tag`, built from `context` on top of `base` unless it already was."""
    inputs = cache.key(base, tree.digest(context))

    def up_to_date() -> Image | None:
        image, below = _inspect(engine, tag), _inspect(engine, base)
        labels = (image and image["Config"].get("Labels")) or {}
        same_base = not below or labels.get(_BASE) == below["Id"]
        return image if labels.get(_INPUTS) == inputs and same_base else None

    if image := up_to_date():
        return image
    with cache.building(cache.folder("images", cache.key(tag))):
        if image := up_to_date():
            return image
        below = _inspect(engine, base) or _pull(engine, base, say)
        say(f"Building {tag} from {base}")
        return _build(engine, tag, base, context, {_INPUTS: inputs, _BASE: below["Id"]}, say)


def _inspect(engine: docker.APIClient, name: str) -> Image | None:
    with engine_errors(f"look up {name}"):
        try:
            return dict(engine.inspect_image(name))
        except NotFound:
            return None


def _pull(engine: docker.APIClient, name: str, say: Say) -> Image:
    say(f"Pulling {name}")
    with engine_errors(f"pull {name}"):
        engine.pull(name)
        return dict(engine.inspect_image(name))


def _build(
    engine: docker.APIClient, tag: str, base: str, context: Tree, labels: dict[str, str], say: Say
) -> Image:
    log = ""
    with engine_errors(f"build {tag}"):
        for news in engine.build(
            fileobj=_archive(context),
            custom_context=True,
            tag=tag,
            labels=labels,
            buildargs={"BASE": base},
            network_mode=os.environ.get("CANONSET_BUILD_NETWORK") or None,
            forcerm=True,
            rm=True,
            decode=True,
        ):
            if "error" in news:
                raise MachineError(
                    f"building {tag} failed:\n{last_lines(log) or news['error']}\n"
                    "If the build has no network, set CANONSET_BUILD_NETWORK=host"
                )
            line = news.get("stream", "")
            log = log[-4096:] + line
            if line.startswith("Step "):
                say(f"  {' '.join(line.split())[:76]}")
        return dict(engine.inspect_image(tag))


def _archive(context: Tree) -> io.BytesIO:
    import tarfile

    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, file in context.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(file.data)
            archive.addfile(entry, io.BytesIO(file.data))
    buffer.seek(0)
    return buffer
