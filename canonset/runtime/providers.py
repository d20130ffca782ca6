"""The table of sandboxes, and the choice among them."""

import os
from collections.abc import Callable
from typing import NamedTuple, Protocol

from canonset.environments.base import Requirements, Say
from canonset.environments.native import NativeProvider
from canonset.errors import InputError, MachineError
from canonset.runtime.threads import OnceCache
from canonset.sandbox.pool import Pool, Provision


class SandboxProvider(Protocol):
    """Makes one kind of sandbox."""

    def prepare(self, requirements: Requirements) -> Provision: ...


class ProviderEntry(NamedTuple):
    """A row of the table of sandboxes."""

    start: Callable[[Pool, Say], SandboxProvider]  # Raises MachineError if it cannot work here.
    runs_images: bool


def _docker(pool: Pool, say: Say) -> SandboxProvider:
    from canonset.environments.images import DockerProvider  # The Docker client loads slowly.

    return DockerProvider(pool, say)


# "auto" takes the first of these that works.
PROVIDERS = {
    "native": ProviderEntry(NativeProvider, runs_images=False),
    "docker": ProviderEntry(_docker, runs_images=True),
}


def requested(sandbox: str | None) -> str | None:
    """The sandbox that the user asked for, by argument or else by CANONSET_SANDBOX."""
    name = sandbox or os.environ.get("CANONSET_SANDBOX") or None
    if name not in (None, "auto", *PROVIDERS):
        origin = "the sandbox" if sandbox else "CANONSET_SANDBOX"
        raise InputError(f'{origin} must be auto, {" or ".join(PROVIDERS)}, not "{name}"')
    return name


class Sandboxes:
    """Chooses a sandbox for each task, and starts each provider once."""

    def __init__(self, sandbox: str | None, pool: Pool, say: Say) -> None:
        self._requested, self._pool, self._say = requested(sandbox), pool, say
        self._started = OnceCache()
        self.refusal = ""  # Once this is set, every choice fails with it as the message.

    def choose(self, preferred: str = "auto", own_image: bool = False) -> tuple[str, str]:
        """Return the name of a sandbox that works here, and the reason why it was chosen.

        The user's request overrides a task's own image, which overrides the set's preference.
        """
        if self.refusal:
            raise MachineError(self.refusal)
        able = [name for name, entry in PROVIDERS.items() if entry.runs_images or not own_image]
        wanted = self._requested or ("auto" if own_image else preferred)
        if wanted == "auto":
            reason = "the task has its own image" if own_image else "it is the first that works"
        elif wanted in able:
            able, reason = [wanted], f"{'the user' if self._requested else 'the set'} asked for it"
        else:
            raise MachineError(f"the task has an image of its own, so it needs --sandbox {able[0]}")
        failures: list[str] = []
        for name in able:
            try:
                self.provider(name)
                return name, "; ".join([reason, *failures])
            except MachineError as error:
                if len(able) == 1:
                    raise
                failures.append(str(error))
        raise MachineError(f"no sandbox works here: {'. '.join(failures)}")

    def provider(self, name: str) -> SandboxProvider:
        return self._started.get(name, lambda: PROVIDERS[name].start(self._pool, self._say))
