"""The host's end of the conversation with one worker."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Hashable
from typing import Any, cast

from canonset.errors import MachineError, SandboxLostError
from canonset.guest import layout, wire
from canonset.guest.protocol import (
    HEARTBEAT,
    STARVED,
    FileEntry,
    RunLimits,
    WorkerReply,
    WorkerRequest,
)
from canonset.model.tree import Tree
from canonset.sandbox.base import Channel, Execution, Request, Sandbox

_GRACE_SECONDS = 120  # for starting, unpacking and cleaning up on a busy machine
_LARGEST_REPLY = 160 << 20
_WRITE_SIZE = 1 << 16  # Larger buffers cost more to allocate than they save in system calls.


class Worker:
    """Sends requests to one worker, one at a time, and checks its replies."""

    def __init__(self, sandbox: Sandbox, request: Request, warm: bool) -> None:
        self.key = key_of(sandbox, request)
        self.reusable = True
        self.sandbox = sandbox
        self._channel = sandbox.launch(request, warm)

    def run(self, request: Request) -> Execution:
        self.reusable = False
        overdue = threading.Event()
        backstop = self._backstop(request, overdue)
        try:
            send(request, self._channel, self.sandbox)
            while (frame := wire.read_header(self._channel.read, _LARGEST_REPLY))[0] == HEARTBEAT:
                backstop.cancel()
                backstop = self._backstop(request, overdue)
            return self._receive(*frame)
        except (OSError, EOFError, ValueError, KeyError, TypeError):
            errors = self.sandbox.hide_host(self.close().strip()[-2000:])
            # A lost run is retried. One that was only too slow must not get a second chance.
            fault = MachineError if overdue.is_set() else SandboxLostError
            raise fault(f"the sandbox stopped: {errors or 'it gave no reason'}") from None
        finally:
            backstop.cancel()

    def kill(self) -> None:
        self._channel.kill()

    def close(self) -> str:
        return self._channel.close()

    def _backstop(self, request: Request, overdue: threading.Event) -> threading.Timer:
        """Start a timer that ends a guest that has gone silent. The guest enforces the limits."""
        timer = threading.Timer(request.limits.run_seconds + _GRACE_SECONDS, self._end, [overdue])
        timer.daemon = True
        timer.start()
        return timer

    def _end(self, overdue: threading.Event) -> None:
        overdue.set()
        self.kill()

    def _receive(self, header: object, size: int) -> Execution:
        reply = cast(WorkerReply, header)  # This is only a claim, so each value is converted below.
        body = wire.read_exactly(self._channel.read, size)
        if reply["interfaces"] != ["lo"] and not self.sandbox.online:
            raise ValueError("more than loopback")
        split = int(reply["event_bytes"])
        execution = Execution(
            exit_code=int(reply["exit_code"]),
            limit=str(reply["limit"]),
            seconds=float(reply["seconds"]),
            touched=[str(path) for path in reply["touched"]],
            events=self._events(body[:split]),
            output=self.sandbox.hide_host(body[split:].decode(errors="replace")),
        )
        if execution.limit == STARVED:
            raise MachineError(
                "the machine is too busy to time a run. Use fewer --jobs, or try again later"
            )
        if not execution.events and not execution.limit:
            raise MachineError(f"the sandbox could not start a run: {execution.output[-2000:]}")
        self.reusable = reply["reusable"] is True
        return execution

    def _events(self, lines: bytes) -> list[dict[str, Any]]:
        text = lines.decode(errors="replace")
        names_host = self._neutral(text) != text
        decode = json.JSONDecoder(object_hook=self._hide_host if names_host else None).decode
        events = []
        for line in text.split("\n")[:-1]:
            try:
                event = decode(line)
            except (ValueError, RecursionError):
                continue  # Skipping an event is safe: an unreported test has not passed.
            if isinstance(event, dict):
                events.append(event)
        return events

    def _hide_host(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Hide the host's paths in a message, and give the tree one name in messages and ids."""
        if isinstance(fields.get("message"), str):
            fields["message"] = self._neutral(fields["message"])
        if isinstance(fields.get("id"), str):
            fields["id"] = layout.with_testbed(fields["id"])
        if isinstance(fields.get("ids"), list):
            fields["ids"] = [layout.with_testbed(str(test)) for test in fields["ids"]]
        return fields

    def _neutral(self, text: str) -> str:
        return layout.with_testbed(self.sandbox.hide_host(text))


def send(request: Request, channel: Channel, sandbox: Sandbox) -> None:
    header: WorkerRequest = {
        "driver": request.driver,
        "arguments": dict(request.arguments),
        "limits": cast(RunLimits, vars(request.limits)),
        "variables": request.variables,
        "token": os.urandom(12).hex(),
        "online": sandbox.online,
        "cold": request.cold or sandbox.always_cold,
        "modules": sorted(request.modules),
        "sealed": list(request.sealed),
        "files": _entries(request.files),
        "attachment_bytes": len(request.attachment),
    }
    contents = [file.data for file in request.files.values() if file.mode != "link"]
    contents.append(request.attachment)
    pending = bytearray(wire.frame(header, sum(map(len, contents))))
    for data in contents:
        if len(pending) + len(data) > _WRITE_SIZE:
            channel.write(bytes(pending))
            pending.clear()
        if len(data) > _WRITE_SIZE:
            channel.write(data)
        else:
            pending += data
    channel.write(bytes(pending))


def key_of(sandbox: Sandbox, request: Request) -> Hashable:
    return id(sandbox), sandbox.shape(request)


def _entries(files: Tree) -> list[FileEntry]:
    return [
        (path, mode, 0, data.hex()) if mode == "link" else (path, mode, len(data), "")
        for path, (data, mode) in files.items()
    ]
