"""Compiles a Python task's starting code and tests once, for all of its runs.

The compiler runs in a sandbox of its own, in which none of that code is run. The cache keeps each
module by its content, so tasks with one environment share most of the work. A run is sent only what
was made from its own task's starting code and hidden tests, which it could read anyway.
"""

import base64
import contextlib
import functools
import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from canonset.environments import cache
from canonset.errors import MachineError
from canonset.kinds.repo import imports
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model.config import Limits
from canonset.model.tree import Tree
from canonset.runtime.threads import RecentCache
from canonset.sandbox.base import Request
from canonset.sandbox.pool import PreparedSandbox

_MAKERS = ("bytecode.py", "drivers/compile.py")
_LEAST_BYTES = 100_000  # Less source than this compiles sooner than a sandbox for it starts.
_MOST_BYTES = 32 << 20
_SHARD_BYTES = 1 << 20
_LIMITS = Limits(run_seconds=600.0, memory_mb=4096)

_by_task = RecentCache[bytes](8)


class Module(NamedTuple):
    """A file to compile."""

    path: str
    is_test: bool  # pytest rewrites its assertions.


def of(parsed: ParsedRepo, digest: str, sandbox: PreparedSandbox, jobs: int) -> bytes:
    """The entries that `guest.bytecode` reads. A failure to make them leaves them out."""
    needs = parsed.requirements
    is_standard = not (needs.packages or needs.setup or needs.has_own_image)
    has_plugins = parsed.runner.rewrites_tests and not is_standard
    if not has_plugins and parsed.python_bytes < _LEAST_BYTES:
        return b""
    # A package's start-up code runs in the compiler's process, so environments share no entries.
    # `setup` may also install the project as a plugin, and another commit may hold the answer.
    where = (
        _version(),
        sandbox.environment.identity,
        needs.packages,
        needs.setup,
        needs.context.digest,
    )

    def make() -> bytes:
        entries = b""
        with contextlib.suppress(MachineError):  # The run itself says what is wrong, if anything.
            entries += _of_plugins(where, sandbox) if has_plugins else b""
            entries += _of_tree(where, digest, parsed, sandbox, jobs)
        return entries

    return _by_task.get(cache.key(where, digest), make)


def _of_plugins(where: object, sandbox: PreparedSandbox) -> bytes:
    place = _place(where, "plugins")
    return cache.read_or_make(place, lambda: b"".join(_compile(sandbox, {}, [], plugins=True)))


def _of_tree(
    where: object, digest: str, parsed: ParsedRepo, sandbox: PreparedSandbox, jobs: int
) -> bytes:
    # This file names the task's entries, to save reading its modules for their imports.
    listing = _place(where, digest)
    if (entries := _listed(listing)) is not None:
        return entries
    files = parsed.with_tests(parsed.start.files)
    modules = _modules(parsed, files)
    if sum(len(files[module.path].data) for module in modules) < _LEAST_BYTES:
        return b""
    places = {
        module: _place(where, module, hashlib.sha256(files[module.path].data).digest())
        for module in modules
    }

    def compile_shard(shard: Sequence[Module]) -> None:
        for module, entry in zip(shard, _compile(sandbox, files, shard), strict=True):
            cache.write_checked(places[module], entry)

    with cache.building(listing), ThreadPoolExecutor(jobs, "canonset-compile") as threads:
        missing = [module for module in modules if cache.read_checked(places[module]) is None]
        size = sum(len(files[module.path].data) for module in missing)
        count = min(len(missing), max(size // _SHARD_BYTES, min(jobs, 1 + size // _LEAST_BYTES)))
        list(threads.map(compile_shard, (missing[n::count] for n in range(count))))
        cache.write_checked(listing, json.dumps([one.name for one in places.values()]).encode())
    return _listed(listing) or b""


def _listed(listing: Path) -> bytes | None:
    if (names := cache.read_checked(listing)) is None:
        return None
    entries = [cache.read_checked(listing.with_name(name)) for name in json.loads(names)]
    return None if None in entries else b"".join(filter(None, entries))


def _modules(parsed: ParsedRepo, files: Tree) -> list[Module]:
    first = set(parsed.runner.loaded_first(files, parsed.suite))
    tests = first | set(filter(parsed.runner.is_test_file, files))
    tests.update(path for path in files if path.rpartition("/")[2] == "conftest.py")
    first.update(path for path in parsed.hidden if path.endswith(".py"))
    modules, size = [], 0
    for path in imports.reached(files, sorted(first), [".", *parsed.suite.pythonpath]):
        size += len(files[path].data)
        if size <= _MOST_BYTES:
            modules.append(Module(path, parsed.runner.rewrites_tests and path in tests))
    return modules


def _compile(
    sandbox: PreparedSandbox, files: Tree, modules: Sequence[Module], plugins: bool = False
) -> list[bytes]:
    sources = {module.path: files[module.path] for module in modules}
    arguments = {"modules": modules, "plugins": plugins}
    # No container that has run a task's code is used for this.
    execution = sandbox.for_one_answer().run(Request("compile", arguments, _LIMITS, sources))
    if execution.exit_code or execution.limit:
        raise MachineError(f"compiling failed: {execution.output}")
    compiled = (event for event in execution.events if event["event"] == "compiled")
    return [base64.b64decode(event["entry"]) for event in compiled]


@functools.cache
def _version() -> str:
    """A hash of the guest's code that decides what an entry holds."""
    return cache.key(*(cache.guest()[name].data for name in _MAKERS))


def _place(*key: object) -> Path:
    return cache.folder("compiled", cache.key(*key))
