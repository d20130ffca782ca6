"""Runs each test file in a Node process of its own, as `node --test` does."""

from __future__ import annotations

import os

from .. import events as channel
from .. import layout, linux
from ..events import Events
from ..ordering import arranged
from ..protocol import DriverRequest, JsonObject
from . import hand_over

SCRIPTS = f"{layout.GUEST}/{layout.PACKAGE}/node"
_LOADERS = {
    "esm": ["--import", f"{SCRIPTS}/register.mjs"],
    "cjs": ["--require", f"{SCRIPTS}/commonjs.cjs"],
}


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    command = ["node", "--require", f"{SCRIPTS}/reporter.cjs", "--test-reporter=spec"]
    if arguments["typescript"]:
        command += ["--enable-source-maps", *_LOADERS[arguments["typescript"]]]
    settings = {**arguments, **request["limits"], "token": request["token"], "fd": channel.FD}
    os.set_inheritable(channel.FD, True)

    worst = 0
    settled = set(arguments["settled"])
    files = [path for path in arguments["paths"] if path not in settled]
    for file in arranged(files, arguments["order"]):
        events.send("open", allow=arguments["load_seconds"], id=file, group=True)
        status = _run([*command, f"{layout.TREE}/{file}"], {**settings, "file": file})
        events.die_if_over_memory()
        events.send("exit", allow=arguments["load_seconds"], id=file, exit_code=status)
        worst = worst or int(status != 0)
        if worst and arguments["fail_fast"]:
            break
    events.send("end")
    return worst


def _run(command: list[str], settings: JsonObject) -> int:
    handle = hand_over(settings)
    child = os.posix_spawnp(command[0], command, {**os.environ, "CANONSET_SETTINGS": str(handle)})
    os.close(handle)
    return linux.exit_code(os.waitpid(child, 0)[1])
