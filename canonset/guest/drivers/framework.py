"""Runs vitest or jest, one file at a time, with hooks in the process that runs the tests."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys

from .. import events as channel
from .. import layout
from ..events import Events
from ..protocol import DriverRequest
from .node import SCRIPTS, environment, usable

_SETTINGS = f"{layout.HOME}/.canonset.json"
# With CI set, a missing snapshot or a test marked `only` is a failure.
_VARIABLES = {"CI": "true", "NO_COLOR": "1", "CANONSET_SETTINGS_FILE": _SETTINGS}
_OPTIONS = {
    "vitest": ["run", "--passWithNoTests", f"--reporter={SCRIPTS}/vitest/reporter.mjs"],
    "jest": [
        *("--ci", "--runInBand", "--passWithNoTests", "--no-watchman", "--coverage=false"),
        f"--testRunner={SCRIPTS}/jest/runner.cjs",
        f"--testSequencer={SCRIPTS}/jest/sequencer.cjs",
        *("--reporters=default", f"--reporters={SCRIPTS}/jest/reporter.cjs"),
    ],
}


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    name = arguments["framework"]
    program = shutil.which(name)
    if not program:
        sys.exit(f"{name} is not installed. Add it to `packages`, or install it in `setup`")
    settings = {**arguments, **request["limits"], "token": request["token"], "fd": channel.FD}
    with open(_SETTINGS, "w", encoding="utf-8") as file:
        json.dump(settings, file)
    os.makedirs("node_modules", exist_ok=True)  # vite writes a bundle of its settings there.

    events.send("open", allow=max(arguments["load_seconds"], 60), id="", group=True)
    command = [program, *_OPTIONS[name], *arguments["options"]]
    if not os.path.realpath(program).endswith("js"):  # pnpm installs a shell script in its place.
        arguments["node_options"] += arguments["node_flags"]
    elif flags := usable(arguments["node_flags"]):
        command = ["node", *flags, *command]
    variables = {**environment(arguments), **_VARIABLES}
    status = subprocess.call(command, env=variables, pass_fds=[channel.FD])
    events.die_if_over_memory()
    if status < 0:
        os.kill(os.getpid(), -status)
    return status
