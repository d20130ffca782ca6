"""Judges the tree in another tool's container: `python -m _canonset.standalone FOLDER`.

FOLDER holds `job.json`, and in `files/` what the task owns. This prints a TAP line for each test
that must pass, and exits with 0 if all of them did. The tests' own output is set apart, so that
nothing they print can be taken for a result.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from typing import IO, Iterator

from . import events, layout, products
from .wire import Header


def main(folder: str) -> int:
    with open(f"{folder}/job.json", "rb") as file:
        job = json.load(file)
    _restore(f"{folder}/files", job)
    with tempfile.TemporaryFile() as reports, tempfile.TemporaryFile() as output:
        token = os.urandom(12).hex()
        status = _run({**job["request"], "token": token}, job["variables"], reports, output)
        output.seek(max(output.seek(0, os.SEEK_END) - (1 << 20), 0))
        for line in output.read().decode(errors="replace").splitlines():
            print("|", ascii(line.replace(">>>>>", ">>>"))[1:-1])
        passed = _passed(list(_events(reports, token)), status)
    for number, (test, label) in enumerate(job["required"].items(), 1):
        print("ok" if test in passed else "not ok", number, label)
    return int(not passed.issuperset(job["required"]))


def _restore(owned: str, job: Header) -> None:
    is_a_hook = re.compile(job["hooks"]).search
    for name in list(products.listing(layout.TREE)):
        if is_a_hook(name) and name not in job["free"]:
            os.unlink(f"{layout.TREE}/{name}")
    for name in products.listing(owned):
        path = layout.TREE
        for part in name.split("/"):  # Whatever stands in the way, it is never written through.
            path = f"{path}/{part}"
            if os.path.islink(path) or os.path.isfile(path):
                os.unlink(path)
        shutil.rmtree(path, ignore_errors=True)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        shutil.copy(f"{owned}/{name}", path, follow_symlinks=False)
    products.lay()


def _run(request: Header, variables: Header, reports: IO[bytes], output: IO[bytes]) -> int:
    is_root = os.getuid() == 0
    if is_root:
        subprocess.call(["chown", "-hR", f"{layout.UID}:{layout.UID}", layout.TREE, layout.HOME])
    os.dup2(reports.fileno(), events.FD)
    variables = {**os.environ, **variables, "PATH": f"{variables['PATH']}:{os.environ['PATH']}"}
    python = "python3" if request["driver"] == "pytest" else sys.executable
    with tempfile.TemporaryFile("w+") as given:
        json.dump(request, given)
        given.seek(0)
        process = subprocess.Popen(
            [python, "-m", f"{layout.PACKAGE}.cold", str(given.fileno())],
            cwd=layout.GUEST,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=(given.fileno(), events.FD),
            start_new_session=True,
            preexec_fn=_leave_root if is_root else None,
        )
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(request["limits"]["run_seconds"])
    with contextlib.suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    return process.wait()


def _leave_root() -> None:
    os.setgroups([])
    os.setgid(layout.UID)
    os.setuid(layout.UID)


def _events(reports: IO[bytes], token: str) -> Iterator[Header]:
    reports.seek(0)
    for line in reports:
        if line.startswith(token.encode()):
            with contextlib.suppress(ValueError, IndexError):
                yield json.loads(line.split(b" ", 2)[2])


def _passed(reported: list[Header], status: int) -> set[str]:
    """None have, unless the run has finished in good order."""
    closed = [event for event in reported if event["event"] == "close"]
    failed = [event for event in closed if event["status"] not in ("pass", "skip")]
    still_open = {event["id"] for event in reported if event["event"] == "open"}
    still_open -= {event["id"] for event in closed}
    has_ended = any(event["event"] == "end" for event in reported) and not still_open
    if not has_ended or (status and not failed) or any(event.get("group") for event in failed):
        return set()
    unmet = {event["id"] for event in closed if event["status"] != "pass"}
    return {event["id"] for event in closed if not event.get("group")} - unmet


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
