"""Environments for the Docker sandbox: images, built on first use and when an input changes."""

import io
import os
from collections.abc import Iterator
from typing import Any

import docker
from docker.errors import NotFound

from canonset.environments import cache, recipes, toolchains
from canonset.environments.base import FACTS, Requirements, Say, described, last_lines
from canonset.environments.recipes import SUPERVISOR, Stage
from canonset.errors import MachineError
from canonset.guest import layout
from canonset.model import archive, tree
from canonset.model.row import Environment
from canonset.model.tree import Tree
from canonset.sandbox.base import Sandbox
from canonset.sandbox.docker import DockerSandbox, build_network, engine_errors, labels
from canonset.sandbox.pool import Pool

Image = dict[str, Any]

INPUTS, BASE = "canonset.inputs", "canonset.base"


def prepare(
    engine: docker.APIClient, requirements: Requirements, pool: Pool, say: Say
) -> tuple[Sandbox, Environment]:
    for stage in recipes.stages(requirements):
        image = current(engine, stage, say)

    # The supervisor is root, so it never imports a task's own packages: their runs start cold.
    is_ours = not (requirements.packages or requirements.setup or requirements.has_own_image)
    warm = requirements.runtime == "python" and is_ours
    supervisor = (SUPERVISOR,) if requirements.runtime == "stdio" else (SUPERVISOR, "-S")
    variables = (image["Config"].get("Env") or ()) if requirements.has_own_image else ()
    sandbox = DockerSandbox(
        engine,
        image["Id"],
        python=(f"{layout.ENV}/bin/python3",) if warm else supervisor,
        always_cold=requirements.runtime == "python" and not warm,
        runtime=os.environ.get("CANONSET_DOCKER_RUNTIME") or None,
        inherited=dict(variable.partition("=")[::2] for variable in variables),
    )
    facts = cache.folder("images", cache.key(image["Id"], requirements.programs), FACTS)
    environment = described(sandbox, pool, requirements, facts)
    if not toolchains.matches(environment.runtime.removeprefix("Python "), requirements.python):
        cure = "Set CANONSET_PYTHON_IMAGE to another image, or unset it"
        raise MachineError(
            f"the task needs Python {requirements.python}; its image has {environment.runtime}. "
            + ("Drop `python` from task.toml" if requirements.has_own_image else cure)
        )
    names = {"sandbox": "docker", "image": requirements.image or stage.tag, "image_id": image["Id"]}
    return sandbox, environment.model_copy(update=names)


def current(engine: docker.APIClient, stage: Stage, say: Say) -> Image:
    """The stage's image, which is built unless it already was, from the same inputs."""
    tag, base, context = stage
    inputs = cache.key(base, tree.digest(context))

    def up_to_date() -> Image | None:
        image, below = _inspect(engine, tag), _inspect(engine, base) if base else None
        marks = (image and image["Config"].get("Labels")) or {}
        same_base = not below or marks.get(BASE) == below["Id"]
        return image if marks.get(INPUTS) == inputs and same_base else None

    if image := up_to_date():
        return image
    with cache.building(cache.folder("images", cache.key(tag))):
        if image := up_to_date():
            return image
        below = obtain(engine, base, say)["Id"] if base else ""
        say(f"Building {tag} from {base or 'its Dockerfile'}")
        return _build(engine, tag, base, context, {INPUTS: inputs, BASE: below}, say)


def obtain(engine: docker.APIClient, name: str, say: Say) -> Image:
    return _inspect(engine, name) or _pull(engine, name, say)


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
    engine: docker.APIClient, tag: str, base: str, context: Tree, marks: dict[str, str], say: Say
) -> Image:
    log = ""
    with engine_errors(f"build {tag}"):
        for news in engine.build(
            fileobj=io.BytesIO(archive.pack(context)),
            custom_context=True,
            tag=tag,
            labels=marks,
            buildargs={"BASE": base} if base else {},
            network_mode=build_network(),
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


def copy_out(engine: docker.APIClient, name: str, path: str, say: Say) -> Iterator[bytes]:
    """A tar archive of a folder of an image, none of whose code runs."""
    image = obtain(engine, name, say)
    with engine_errors(f"read {path} of {name}"):
        config = engine.create_container_config(image["Id"], ["none"], labels=labels())
        container = engine.create_container_from_config(config)["Id"]
        try:
            yield from engine.get_archive(container, path)[0]
        finally:
            engine.remove_container(container, v=True)
