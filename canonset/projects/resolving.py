"""Running a package resolver. It runs in a sandbox, since it may execute a package's own code."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import NamedTuple, TypeVar

from canonset.environments import cache, native
from canonset.environments.base import BUILD_LIMITS, Requirements, last_lines
from canonset.errors import InstallError
from canonset.model.tree import File
from canonset.runtime import Runtime
from canonset.sandbox.base import Request

_Pins = TypeVar("_Pins")


class Resolution(NamedTuple):
    """What a resolver wrote, which is None if it failed, and what it printed."""

    text: str | None
    output: str

    def checked(self) -> str:
        if self.text is None:
            message = f"resolving packages failed:\n{last_lines(self.output)}"
            raise InstallError(message, self.output)
        return self.text


def first_pins(
    resolve: Callable[[date | None], _Pins], days: Iterable[date], notes: list[str]
) -> _Pins:
    """Pin packages as of the first day that resolves, or else at their latest versions."""
    for day in dict.fromkeys(days):
        try:
            pins = resolve(day)
        except InstallError:
            continue
        notes.append(f"Packages are pinned as of {day}.")
        return pins
    pins = resolve(None)
    notes.append("The index could not give the packages of that day, so these are its latest.")
    return pins


def end_of(day: date) -> str:
    return f"{day}T23:59:59Z"


def resolve(
    runtime: Runtime, wanted: Requirements, command: list[str], texts: dict[str, str], output: str
) -> str:
    """Run a resolver on these files, and return the text of the file `output` that it writes."""
    return resolution(runtime, wanted, command, texts, output).checked()


def resolution(
    runtime: Runtime, wanted: Requirements, command: list[str], texts: dict[str, str], output: str
) -> Resolution:
    """Like `resolve`, for a caller that also reads the resolver's warnings."""

    def run() -> Resolution:
        sandbox = runtime.prepare(wanted)
        files = {name: File(text.encode()) for name, text in texts.items()}
        request = Request("command", {"commands": [command], "read": output}, BUILD_LIMITS, files)
        execution = native.run_online(sandbox.sandbox, sandbox.pool, request)
        written = (str(e.get("text")) for e in execution.events if e.get("event") == "file")
        return Resolution(next(written, None), execution.output)

    return runtime.once((wanted, *command, cache.key(texts)), run)
