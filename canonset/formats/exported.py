"""Grades the tree in an exported image: `python -m canonset.formats.exported FOLDER`.

It runs the same modules as `canonset grade`, which `portable` copies into the image. FOLDER holds
job.json, the hidden tests in hidden/, and the files that the reference changes in reference/.

It prints a TAP line for each required test, and exits with 0 if the task is resolved. Every other
line starts with "|", so that nothing a test prints can be mistaken for a result.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Iterable

from canonset.guest import layout, products
from canonset.kinds.repo.protection import TaskParts, protect, with_skipped_subtests
from canonset.model import tree
from canonset.model.run import Run, shortfall
from canonset.model.tree import File, Tree
from canonset.runners import RUNNERS, Suite
from canonset.sandbox.base import SEEDS, Execution, Request, variables, worker_command
from canonset.sandbox.worker import Worker

HOME = f"{layout.GUEST}/judge"  # holds the copied modules, and the starting code in start/


class _PlainLimits(SimpleNamespace):
    """Stands in for `Limits`, which needs pydantic."""

    def within(self, run_seconds: float) -> _PlainLimits:
        return _PlainLimits(**{**vars(self), "run_seconds": run_seconds})


class _LocalWorker:
    """The channel to a worker that is a child of this process."""

    def __init__(self, seed: int) -> None:
        environment = {**os.environ, **variables(seed, os.environ["PATH"])}
        environment.pop("PYTHONPATH", None)  # It names the tree, and the worker runs as root.
        command = worker_command(
            [sys.executable, "-S"], {"isolation": "export", "warm": "", "variables": environment}
        )
        pipe = subprocess.PIPE
        self._process: Any = subprocess.Popen(
            command, cwd=layout.GUEST, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
        )
        self.kill = self._process.kill

    def read(self, size: int) -> bytes:
        return bytes(self._process.stdout.read(size))

    def write(self, data: bytes) -> None:
        self._process.stdin.write(data)
        self._process.stdin.flush()

    def close(self) -> str:
        return str(self._process.communicate()[1].decode(errors="replace"))


def _execute(request: Request) -> Execution:
    """Run one request in this container. Its network is the other harness's responsibility."""
    sandbox: Any = SimpleNamespace(
        online=True,
        # The task's Python may not be the one we run on.
        always_cold=request.driver in ("pytest", "unittest"),
        shape=id,
        hide_host=str,
        launch=lambda *_: _LocalWorker(request.seed),
    )
    worker = Worker(sandbox, request, warm=False)
    execution = worker.run(request)
    worker.close()
    return execution


def main(folder: str) -> int:
    if os.getuid():
        sys.exit("Run this as root: it must run the tests as another user than itself.")
    os.chmod(folder, 0o700)  # The answer's code must not read the reference.
    job = json.loads(Path(folder, "job.json").read_bytes())
    # Python has this list only from 3.10 on, and `grade` uses the one on the host.
    sys.stdlib_module_names = frozenset(job["stdlib_modules"])
    start, required = _read(f"{HOME}/start"), job["required"]
    kept = {path: start[path] for path in start.keys() - job["reference_removes"]}
    reference = tree.overlay(kept, _read(f"{folder}/reference"))
    limits: Any = _PlainLimits(**job["limits"])
    suite = Suite(limits, **job["suite"])
    parts = TaskParts(RUNNERS[job["runner"]], suite, start, reference, _read(f"{folder}/hidden"))
    sandbox: Any = SimpleNamespace(run=_execute, cold=False)

    def run_guarded(files: Tree) -> Run:
        protected = protect(parts, files, required, job["packages"])
        guarded = protected.guard(suite, is_reference=files is reference)
        run = parts.runner.run(protected.files, guarded, sandbox, SEEDS[0])
        if files is reference:
            return run
        alarms = protected.alarms(run, lambda: run_guarded(reference).alarms)
        return with_skipped_subtests(run._replace(alarms=alarms))

    run = run_guarded(_answer(start))
    tampering = [f"tampering: {alarm}" for alarm in sorted(run.alarms)]
    for line in "\n".join([run.output, *tampering, shortfall(required, run)]).splitlines():
        print("|", ascii(line.replace(">>>>>", ">>>"))[1:-1])  # SWE-bench's markers have five.
    # Other harnesses only count tests, so a fault of the whole run must fail every test.
    is_sound = not tampering and not shortfall([], run)
    for number, (test, label) in enumerate(required.items(), 1):
        print("ok" if is_sound and run.outcome(test).status == "pass" else "not ok", number, label)
    return int(bool(tampering or shortfall(required, run)))


def _answer(start: Tree) -> Tree:
    """Read the tree as the agent left it, without build products and links that lead out of it."""
    files, built = _read(layout.TREE, start), _read(layout.PRODUCTS)
    return {
        path: file
        for path, file in files.items()
        if (path in start or file != built.get(path))
        and not (file.mode == "link" and tree.leaves(files, path))
    }


def _read(root: str, known: Iterable[str] = ()) -> Tree:
    """Read a folder. Of node_modules and __pycache__, a built tree gives only the `known` files."""
    if root in (layout.TREE, layout.PRODUCTS):
        paths = {Path(root, name) for name in (*products.listing(root), *known)}
    else:
        paths = set(Path(root).rglob("*"))
    files: dict[str, File] = {}
    for path in sorted(paths):
        name = path.relative_to(root).as_posix()
        if any(parent in files for parent in tree.parents(name)):
            continue  # Root must not follow an answer's link to a folder.
        if path.is_symlink():
            files[name] = File(os.fsencode(os.readlink(path)), "link")
        elif path.is_file():
            is_executable = path.stat().st_mode & 0o100
            files[name] = File(path.read_bytes(), "executable" if is_executable else "file")
    return files


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
