"""Serves one request in a fork of the worker: writes its files, runs it, and replies."""

from __future__ import annotations

import contextlib
import functools
import os
import signal
import sys
import traceback
from typing import NoReturn, cast

from . import drivers, events, files, layout, network, resources, unpacking, wire
from .isolation import Isolation
from .protocol import EPISODE, HEARTBEAT, WorkerReply, WorkerRequest
from .watch import Watch

_ATTACHMENT_FD = events.FD + 1


def serve(requests: int, replies: int, isolation: Isolation) -> bool:
    """Serve the next request, and return whether the worker may serve another."""
    request = cast(WorkerRequest, wire.read_header(functools.partial(os.read, requests))[0])
    interfaces = network.interfaces()
    if interfaces != ["lo"] and not request["online"]:
        raise OSError(f"it has the network interfaces {interfaces}, not loopback alone")

    isolation.prepare(request)
    now = request["arguments"].get("modified_at") or unpacking.just_now()
    with isolation.as_task():
        fits = unpacking.unpack(request["files"], requests, layout.TREE, now)
    if request["driver"] == EPISODE:
        from .drivers import episode

        return episode.serve(request, isolation, requests, replies, fits, now)
    if size := request["attachment_bytes"]:
        request["arguments"]["attachment"] = unpacking.receive_attachment(requests, size)
    seals = files.seals(request["sealed"])
    watch = Watch(request, isolation, lambda: files.write_all(replies, wire.frame(HEARTBEAT, 0)))
    if fits:
        watch.follow(*_start(request, isolation), host=requests)
    reply: WorkerReply = {
        "exit_code": 1 if watch.exit_code is None else watch.exit_code,
        "limit": watch.limit if fits else "disk_mb",
        "seconds": watch.seconds,
        "interfaces": interfaces,
        "event_bytes": len(watch.events),
        "touched": [path for path, seal in files.seals(list(seals)).items() if seal != seals[path]],
        "reusable": isolation.clean() and fits,
    }
    body = bytes(watch.events) + bytes(watch.output)
    files.write_all(replies, wire.frame(reply, len(body)) + body)
    return reply["reusable"]


def _start(request: WorkerRequest, isolation: Isolation) -> tuple[int, int, int]:
    """Fork the task's process. Return its id and the pipes that carry its output and events."""
    with isolation.as_task():  # The task may open its own /dev/stdout.
        output, output_end = os.pipe()
    reports = os.open(layout.EVENTS, os.O_RDWR)  # Opening it only to read would wait for a writer.
    reports_end = os.open(layout.EVENTS, os.O_WRONLY)
    child = os.fork()
    if not child:
        _become_task(request, isolation, output_end, reports_end)
    os.close(output_end)
    os.close(reports_end)
    return child, output, reports


def _become_task(
    request: WorkerRequest, isolation: Isolation, output: int, reports: int
) -> NoReturn:
    status = 1
    try:
        os.setsid()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.dup2(reports, events.FD, inheritable=False)
        if "attachment" in request["arguments"]:
            request["arguments"]["attachment"] = os.dup2(
                request["arguments"]["attachment"], _ATTACHMENT_FD
            )
        os.closerange(3, events.FD)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        resources.set_limits(request["limits"])
        isolation.confine(request["limits"])
        os.chdir(layout.TREE)
        os.environ.update(request["variables"])
        status = drivers.run(request)
    except SystemExit as stop:
        print(stop.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        os._exit(status)
