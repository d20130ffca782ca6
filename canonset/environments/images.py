"""Environments for the Docker sandbox: images, built on first use and when an input changes."""

import contextlib
import io
import logging
import os
import re
from collections.abc import Iterator
from typing import Any

from docker.errors import NotFound

from canonset.environments import cache, credentials, description, recipes
from canonset.environments.base import Requirements, Say, last_lines
from canonset.environments.recipes import Stage
from canonset.errors import InstallError
from canonset.model import archive, tree
from canonset.model.tree import File
from canonset.sandbox.docker import DockerSandbox, build_network, connect, engine_errors, labels
from canonset.sandbox.pool import Pool, Provision

_log = logging.getLogger(__name__)

Image = dict[str, Any]

# These labels record what an image was built from: a hash of its inputs, and its base's id.
INPUTS, BASE = "canonset.inputs", "canonset.base"


class DockerProvider:
    """Makes Docker sandboxes. Creating it raises MachineError unless an engine answers."""

    def __init__(self, pool: Pool, say: Say) -> None:
        self.engine, self._pool, self._say = connect(), pool, say

    def prepare(self, requirements: Requirements) -> Provision:
        for stage in recipes.stages(requirements):
            image = self.image_of(stage)
        python, always_cold = requirements.toolchain.worker_python(requirements)
        variables = (image["Config"].get("Env") or ()) if requirements.has_own_image else ()
        inherited = dict(variable.partition("=")[::2] for variable in variables)
        runnable = self.image_of(recipes.with_one_disk(stage.tag))
        sandbox = DockerSandbox(self.engine, runnable["Id"], python, always_cold, inherited)
        # Two toolchains may adopt a task's own image with the same result.
        question = requirements.toolchain.describer, requirements.programs
        folder = cache.folder("images", cache.key(image["Id"], question))
        environment = description.ask_once(sandbox, self._pool, requirements, folder)
        requirements.toolchain.check_image(requirements, environment)
        names = {"image": requirements.image or stage.tag, "image_id": image["Id"]}

        def is_intact(thoroughly: bool) -> bool:
            """An image cannot change, and if it is removed, no container starts."""
            return not thoroughly or bool(self._inspect(sandbox.image_id))

        return Provision(sandbox, environment.model_copy(update=names), is_intact)

    def image_of(self, stage: Stage) -> Image:
        """Return the stage's image. Build it first if it is missing or its inputs have changed."""
        inputs = cache.key(stage.base, tree.digest(stage.context))
        if image := self._up_to_date(stage, inputs):
            _log.debug("the image %s is up to date", stage.tag)
            return image
        with cache.building(cache.folder("images", cache.key(stage.tag))):
            return self._up_to_date(stage, inputs) or self._build(stage, inputs)

    def copy_out(self, name: str, path: str) -> Iterator[bytes]:
        """Stream a folder of an image as a tar archive, without running any of the image's code."""
        image = self._obtain(name)
        with engine_errors(f"read {path} of {name}"):
            config = self.engine.create_container_config(image["Id"], ["none"], labels=labels())
            container = self.engine.create_container_from_config(config)["Id"]
            try:
                yield from self.engine.get_archive(container, path)[0]
            finally:
                self.engine.remove_container(container, v=True)

    def _up_to_date(self, stage: Stage, inputs: str) -> Image | None:
        image, base = self._inspect(stage.tag), self._inspect(stage.base) if stage.base else None
        recorded = (image and image["Config"].get("Labels")) or {}
        same_base = not base or recorded.get(BASE) == base["Id"]
        return image if recorded.get(INPUTS) == inputs and same_base else None

    def _inspect(self, name: str) -> Image | None:
        with engine_errors(f"look up {name}"), contextlib.suppress(NotFound):
            return dict(self.engine.inspect_image(name))
        return None

    def _obtain(self, name: str) -> Image:
        if image := self._inspect(name):
            return image
        self._say(f"Pulling {name}")
        with engine_errors(f"pull {name}"):
            self.engine.pull(name)
            return dict(self.engine.inspect_image(name))

    def _build(self, stage: Stage, inputs: str) -> Image:
        tag, base, context = stage
        _log.debug("building the image %s, which is missing or out of date", tag)
        base_id = self._obtain(base)["Id"] if base else ""
        self._say(f"Building {tag} from {base or 'its Dockerfile'}")
        output, variables, arguments = "", dict[str, str](), dict[str, str]()
        if base:  # A task's own Dockerfile gets nothing from the host.
            dockerfile = context["Dockerfile"].data.decode()
            variables = _from_the_host(dockerfile) | {"BASE": base}
            dockerfile, arguments = credentials.kept_out_of_history(dockerfile, variables)
            context = {**context, "Dockerfile": File(dockerfile.encode())}
        with engine_errors(f"build {tag}"):
            for event in self.engine.build(
                fileobj=io.BytesIO(archive.pack(context)),
                custom_context=True,
                tag=tag,
                labels={INPUTS: inputs, BASE: base_id},
                buildargs=arguments,
                network_mode=build_network(),
                forcerm=True,
                rm=True,
                decode=True,
            ):
                if "error" in event:
                    output = credentials.masked(output, variables.values())
                    raise InstallError(
                        f"building {tag} failed:\n{last_lines(output) or event['error']}\n"
                        "If the build has no network, set CANONSET_BUILD_NETWORK=host",
                        output,
                    )
                line = event.get("stream", "")
                output = output[-32768:] + line
                if line.startswith("Step "):
                    self._say(f"  {' '.join(line.split())[:76]}")
            return dict(self.engine.inspect_image(tag))


def _from_the_host(dockerfile: str) -> dict[str, str]:
    """The host's values for the variables that one of canonset's own steps declares with ARG."""
    names = re.findall(r"^ARG (\w+)$", dockerfile, re.MULTILINE)
    return {name: os.environ[name] for name in names if os.environ.get(name)}
