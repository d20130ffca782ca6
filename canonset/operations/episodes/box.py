"""An open sandbox with a task's files in it: commands, files, and what has changed."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from canonset.errors import InputError, MachineError
from canonset.git import repository
from canonset.guest import wire
from canonset.guest.protocol import EPISODE, JobSpec
from canonset.kinds import Task
from canonset.kinds.harness import Workspace
from canonset.model import tree
from canonset.model.findings import Code, errors_in
from canonset.model.tree import File, Tree
from canonset.operations.episodes import changes, residue
from canonset.patches import PatchError
from canonset.runtime import Runtime
from canonset.runtime.threads import RecentCache
from canonset.sandbox.base import Request
from canonset.sandbox.episodes import Connection, Ending, Job, Sink

_ACTION_SECONDS = 300
_KILLED = 128  # An exit code above this stands for a signal.
_LISTING_BYTES = 256 << 20

_repositories = RecentCache[Tree](16)  # Making one takes three programs.


class Layers(NamedTuple):
    """What an author has asked to see besides the starting code. An agent gets neither."""

    reference: bool = False
    tests: bool = False


class _OversizedError(MachineError):
    """The episode's files are too large to send."""


class Box:
    """The sandbox of one episode. Its methods may be called from any thread."""

    def __init__(
        self, task: Task, runtime: Runtime, layers: Layers, original: "Box | None" = None
    ) -> None:
        """With `original`, the box starts as a copy of that one's files."""
        _check(task)
        harness = task.harness(runtime)
        self.start = task.starting_files
        self._workspace = harness.workspace(self.start, *layers)
        self._residue = residue.Residue(self.start, harness.reference.files)
        # What opening the box added to the tree or changed in it is not the agent's work.
        self._furnished: Mapping[str, File | None] = original._furnished if original else {}
        self.limits = self._workspace.limits
        self.failed_build = ""  # the build command that failed as the box was opened, if any

        disk = original._act("pack", most_bytes=self._disk_bytes) if original else b""
        request = _request(self._workspace, _repository(task, self.start), layers)
        if original:
            arguments = {**request.arguments, "modified_at": original._connection.modified_at}
            request = replace(request, arguments=arguments)
        sandbox = harness.sandbox.intact()
        if sandbox.shows(task.origin.place):
            raise MachineError(
                f"an agent could read {task.origin.place} in the native sandbox, which shows the "
                "folders of the host's toolchain. Move the task, or use the Docker sandbox"
            )
        self._connection: Connection = runtime.episodes.open(sandbox, request)
        try:
            if original:
                self._act("restore", given=disk)
            elif self._connection.needs_furnishing or self._workspace.build:
                self._furnish()
        except BaseException:
            self.close()
            raise

    def start_command(
        self,
        command: str | Sequence[str] | None,
        sink: Sink,
        *,
        cwd: str = "",
        env: Mapping[str, str] = {},
        given: bytes | None = b"",
        seconds: float | None = None,
        most_bytes: int | None = None,
        terminal: tuple[int, int] | None = None,
    ) -> Job:
        """With no command, start a shell. With `given` as None, the job is fed as it runs."""
        words = command if command is None or isinstance(command, str) else list(command)
        spec: JobSpec = {
            "action": "exec",
            "arguments": {"command": words, "cwd": cwd, "env": dict(env)},
            "seconds": seconds,
            "most_bytes": most_bytes,
            "keeps_input_open": given is None,
            "terminal": terminal,
        }
        return self._connection.start(spec, given or b"", sink)

    def read(self, path: str) -> bytes:
        return self._act("read", path=path, most_bytes=self._disk_bytes)

    def write(self, path: str, data: bytes) -> None:
        self._act("write", path=path, given=data)

    def answer(self) -> changes.Changes:
        """Raises PatchError if the changes are too large, since that is the agent's doing."""
        try:
            return changes.of(self._compare(), self._residue, self._furnished, self._fetch)
        except _OversizedError:
            raise PatchError(f"the changed files have over {changes.MOST_MB} MB") from None

    def close(self) -> None:
        self._connection.close()

    @property
    def _disk_bytes(self) -> int:
        """More than the disk and /dev/shm can hold, with an archive's header for every file."""
        return 4 * (self.limits.disk_mb << 20) + tree.size(self.start)

    def _furnish(self) -> None:
        """Give the tree what a run of the tests has: installed packages, and a build."""
        self._act("furnish", rebuilds=bool(self._workspace.build))
        for command in self._workspace.build:
            job = self.start_command(command, lambda *_: None, seconds=self.limits.run_seconds)
            if job.wait().exit_code:
                self.failed_build = command  # That may be what the task is about.
                break
        listing = self._compare()
        added = self._residue.without_caches(listing.sizes.keys() - self._workspace.files, ())
        if unignored := self._residue.not_ignored(added, {}):
            path = ".git/info/exclude"
            self.write(path, self.read(path) + residue.as_patterns(unignored).encode())
        rewritten = self._fetch([path for path in listing.sizes if path in self.start])
        products = self._residue.unknown(added)
        self._furnished = {**dict.fromkeys([*products, *listing.gone]), **rewritten}

    def _compare(self) -> changes.Listing:
        listing = json.loads(self._act("compare"))
        return changes.Listing(listing["sizes"], set(listing["programs"]), listing["gone"])

    def _fetch(self, paths: Sequence[str]) -> Tree:
        if not paths:
            return {}
        most = (changes.MOST_MB << 20) + 1
        data = self._act("fetch", paths=paths, most_bytes=_LISTING_BYTES, most_in_a_file=most)
        frames, files = io.BytesIO(data), {}
        while frames.tell() < len(data):
            header, size = wire.read_header(frames.read)
            files[header["path"]] = File(frames.read(size), header["mode"])
        return files

    def _act(
        self, action: str, given: bytes = b"", most_bytes: int = _LISTING_BYTES, **arguments: Any
    ) -> bytes:
        """Run one of `guest.drivers.episode.actions`. An error about a `path` is an OSError."""
        spec: JobSpec = {
            "action": action,
            "arguments": arguments,
            "seconds": _ACTION_SECONDS,
            "most_bytes": most_bytes,
            "keeps_input_open": False,
            "terminal": None,
        }
        (exit_code, limit), result, reason = self._attempt(spec, given)
        if exit_code > _KILLED and limit != "output_mb":
            # An agent must not escape its grade by leaving a process that kills all others.
            self._connection.send({"order": "purge"})
            (exit_code, limit), result, reason = self._attempt(spec, given)
        if not exit_code and not limit:
            return result
        if exit_code == 1:
            number, reason = json.loads(reason)
            if "path" in arguments:
                raise OSError(number, reason, arguments["path"])
        failure = f"could not {action} the episode's files"
        if limit == "output_mb":
            raise _OversizedError(f"{failure}: they are larger than its disk, so some are sparse")
        why = reason.rpartition("\n")[2] or limit or f"exit status {exit_code}"
        raise MachineError(f"{failure}: {why}")

    def _attempt(self, spec: JobSpec, given: bytes) -> tuple[Ending, bytes, str]:
        streams = {1: bytearray(), 2: bytearray()}
        job = self._connection.start(spec, given, lambda number, data: streams[number].extend(data))
        return job.wait(), bytes(streams[1]), streams[2].decode(errors="replace").strip()


def _repository(task: Task, start: Tree) -> Tree:
    excluded = "".join(f"{pattern}\n" for pattern in residue.PATTERNS)
    return _repositories.get(task.digest, lambda: repository.of(start, excluded))


def _check(task: Task) -> None:
    for found in errors_in(task.lint()):
        fault = MachineError if found.code == Code.MACHINE_FAULT else InputError
        raise fault(f"{task.origin.place}: no episode can be opened. {found.code}: {found.message}")


def _request(workspace: Workspace, git: Tree, layers: Layers) -> Request:
    disk_mb = workspace.limits.disk_mb + (tree.size(git) >> 20)  # The repository is not the task's.
    return Request(
        EPISODE,
        {"pythonpath": workspace.pythonpath, "is_committed": not any(layers)},
        workspace.limits.model_copy(update={"disk_mb": disk_mb}),
        {**workspace.files, **git},
        variables=workspace.variables,
    )
