"""Environments for the Docker sandbox: images, built on first use and when an input changes."""

import contextlib
import io
import json
import os
from typing import Any

import docker
from docker.errors import NotFound

from canonset.environments import cache, toolchains
from canonset.environments.base import FACTS, Needs, Say, describe, last_lines, remembered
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
    sandbox = DockerSandbox(
        engine,
        image["Id"],
        python=(f"{layout.ENV}/bin/python3",) if warm else _SUPERVISOR,
        always_cold=needs.runtime == "python" and not warm,
        runtime=os.environ.get("CANONSET_DOCKER_RUNTIME") or None,
    )
    facts = cache.folder("images", cache.key(image["Id"]), FACTS)
    if not (environment := remembered(facts)):
        environment = describe(sandbox, pool, needs)
        with contextlib.suppress(OSError):  # It only saves time.
            facts.parent.mkdir(parents=True, exist_ok=True)
            facts.write_text(environment.model_dump_json(), encoding="utf-8")
    if not toolchains.matches(environment.runtime.removeprefix("Python "), needs.python):
        raise MachineError(
            f"the task needs Python {needs.python}, but {_base_of(needs)} has "
            f"{environment.runtime}. Set CANONSET_PYTHON_IMAGE to another image, or unset it"
        )
    names = {"sandbox": "docker", "image": tag, "image_id": image["Id"]}
    return sandbox, environment.model_copy(update=names)


def _base_of(needs: Needs) -> str:
    version = needs.python or _PYTHON if needs.runtime == "python" else "22"
    usual = {"python": f"python:{version}-slim-bookworm", "node": f"node:{version}-bookworm-slim"}
    return os.environ.get(f"CANONSET_{needs.runtime.upper()}_IMAGE") or usual[needs.runtime]


def _context(needs: Needs) -> Tree:
    lists = cache.read(cache.RECIPES / "images")
    return {
        "Dockerfile": File((cache.RECIPES / f"Dockerfile.{needs.runtime}").read_bytes()),
        **{f"images/{path}": file for path, file in lists.items()},
        **{f"canonset/guest/{path}": file for path, file in cache.guest().items()},
    }


def _context_with_packages(needs: Needs) -> Tree:
    lines = [
        "ARG BASE",
        "FROM ${BASE}",
        "USER root",
        f"RUN chown -R {layout.USER} {layout.ENV}",
        f"USER {layout.USER}",
        f"RUN {json.dumps([*_INSTALL[needs.runtime], *needs.packages])}",
    ]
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
