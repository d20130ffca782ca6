"""The long-lived process of a sandbox. It warms up once, then forks for each request.

Only the forks read requests, so no run inherits memory that holds another run's data.
It ends when its input closes, and because it is process 1, all other processes end with it.
"""

from __future__ import annotations

import gc
import itertools
import json
import os
import signal
import sys
from typing import NoReturn

from . import drivers, monitor
from .isolation import Isolation
from .protocol import WorkerSettings

_PREPARATIONS = {0: "warm_up", 3: "rehearse"}  # by the number of requests served so far


def main(settings: WorkerSettings) -> NoReturn:
    if os.getpid() != 1 and settings["isolation"] != "export":
        sys.exit("the worker must be process 1 of a pid namespace of its own")
    requests, replies = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.umask(0o022)
    os.environ.clear()
    os.environ.update(settings["variables"])
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    isolation = _isolation(settings)
    for served in itertools.count():
        if step := _PREPARATIONS.get(served):
            # Garbage collection would slow this down, and later copy the pages that forks share.
            gc.disable()
            drivers.prepare(settings["warm"], step)
            gc.freeze()
            gc.enable()
        child = isolation.fork()
        if not child:
            _serve(requests, replies, isolation)
        if os.waitpid(child, 0)[1]:
            break
    os._exit(0)


def _isolation(settings: WorkerSettings) -> Isolation:
    if settings["isolation"] != "namespaces":
        from .container import Container, ExportContainer

        return Container() if settings["isolation"] == "container" else ExportContainer()
    from .namespaces import Namespaces

    return Namespaces(settings["online"], settings["toolchain"])


def _serve(requests: int, replies: int, isolation: Isolation) -> NoReturn:
    is_reusable = False
    try:
        isolation.enter()
        is_reusable = monitor.serve(requests, replies, isolation)
    except (EOFError, BrokenPipeError):
        pass
    except Exception as error:
        print(error if isinstance(error, OSError) else repr(error), file=sys.stderr, flush=True)
    finally:
        os._exit(0 if is_reusable else 1)


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv[1]))
    except OSError as failure:
        sys.exit(str(failure))
