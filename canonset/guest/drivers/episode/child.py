"""What a job's process does between the fork and its work."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import json
import os
import signal
import sys
import termios
import traceback
from typing import NoReturn, Sequence

from ... import layout, resources
from ...absent import NOT_FOUND
from ...isolation import Isolation
from ...protocol import JobSpec, JsonObject, WorkerRequest
from .. import hand_over_bytes
from . import actions, family
from .disk import Baseline

CANNOT_RUN = 126  # the exit status of a shell that cannot start a command

_SHELLS = ("/bin/bash", "/usr/local/bin/bash", "/bin/sh")
_LONGEST_ARGUMENT = 128 * 1024 - 1  # the kernel's limit
_IGNORABLE = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ)


def become(
    job: int,
    spec: JobSpec,
    streams: Sequence[int],
    request: WorkerRequest,
    isolation: Isolation,
    baseline: Baseline,
) -> NoReturn:
    status = CANNOT_RUN
    try:
        signal.set_wakeup_fd(-1)
        os.setsid()
        family.join(job)
        for number, handle in enumerate(streams):
            os.dup2(handle, number)
        os.closerange(3, 1 + max(map(int, os.listdir("/proc/self/fd"))))
        if spec["terminal"]:
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        if is_command := spec["action"] == "exec":
            resources.set_limits(request["limits"])
        isolation.confine(request["limits"])
        with contextlib.suppress(OSError):
            os.mkdir(layout.TREE)  # In a container, `rm -rf /tmp/*` removes it.
        status = _execute(spec["arguments"]) if is_command else _act(spec, baseline)
    except BaseException:
        traceback.print_exc()
    finally:
        with contextlib.suppress(Exception):
            sys.stderr.flush()
        os._exit(status)


def _execute(arguments: JsonObject) -> int:
    """Become the command. This returns only if it cannot start, with the status for that."""
    for number in _IGNORABLE:
        signal.signal(number, signal.SIG_DFL)
    folder = os.path.join(layout.TREE, arguments["cwd"])
    try:
        os.chdir(folder)
    except (OSError, ValueError) as error:
        return _refuse(f"cannot enter {arguments['cwd'] or layout.TESTBED}", error, CANNOT_RUN)
    words = arguments["command"]
    try:
        words = words if isinstance(words, list) else _in_a_shell(words)
        os.environ.update(arguments["env"])
        os.execvp(words[0], words)
    except (OSError, ValueError) as error:
        status = NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_RUN
        return _refuse(words[0] if isinstance(words, list) else "the shell", error, status)


def _in_a_shell(line: str | None) -> list[str]:
    """With no line, the shell reads its commands from its input."""
    shell = next((path for path in _SHELLS if os.path.exists(path)), _SHELLS[-1])
    if line is None:
        return [shell]
    if len(os.fsencode(line)) > _LONGEST_ARGUMENT:  # An agent writes whole files as here-documents.
        line = f". /dev/fd/{hand_over_bytes(os.fsencode(line))}"
    return [shell, "-c", line, os.path.basename(shell)]


def _refuse(what: str, error: Exception, status: int) -> int:
    print(f"{what}: {getattr(error, 'strerror', error)}", file=sys.stderr)
    return status


def _act(spec: JobSpec, baseline: Baseline) -> int:
    """If the action fails, its standard error has the number and the text of the error."""
    with contextlib.suppress(OSError):  # A relative path then fails with an error of its own.
        os.chdir(layout.TREE)
    try:
        with open(0, "rb") as given, open(1, "wb") as result:
            call = actions.Call(spec["arguments"], baseline, given, result)
            getattr(actions, spec["action"])(call)
    except OSError as error:
        json.dump([error.errno, error.strerror or str(error)], sys.stderr)
        return 1
    except ValueError as error:  # The path has a character that no file's name can have.
        json.dump([errno.EINVAL, str(error)], sys.stderr)
        return 1
    return 0
