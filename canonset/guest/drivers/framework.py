"""Runs vitest, jest or mocha, with hooks in the process that runs the tests."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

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
        *("--reporters=default", f"--reporters={SCRIPTS}/jest/reporter.cjs"),
    ],
    "mocha": ["--reporter=spec"],
}
# Each of these needs at least the given major release.
_NEWER_OPTIONS = {
    "vitest": {"--coverage.enabled=false": 2},  # Otherwise it needs its provider even to start.
    "jest": {f"--testSequencer={SCRIPTS}/jest/sequencer.cjs": 25},
    "mocha": {"--no-watch": 6, "--no-parallel": 8},
}
_OLDEST = {"vitest": [0, 34], "jest": [22], "mocha": [3]}


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    name = arguments["framework"]
    # pnpm installs a member's own packages, and their programs, in that member's folder.
    own = [f"{layout.PRODUCTS}/{one}node_modules/.bin" for one in arguments["packages"][:0:-1]]
    folders = [*own, os.environ["PATH"]] if arguments["folder"] else [os.environ["PATH"], *own]
    program = shutil.which(name, path=os.pathsep.join(folders))
    if not program:
        sys.exit(f"{name} is not installed. Add it to `packages`, or install it in `setup`")
    home, version = _package(program, name)
    if version < _OLDEST[name]:
        found, oldest = (".".join(map(str, one)) for one in (version, _OLDEST[name]))
        sys.exit(
            f"{name} {found} is too old for canonset, which runs {name} {oldest} and later. "
            "That is no fault of the task. Name a later release in `packages`"
        )
    settings = {**arguments, **request["limits"], "token": request["token"], "fd": channel.FD}
    settings["version"] = version
    with open(_SETTINGS, "w", encoding="utf-8") as file:
        json.dump(settings, file)
    os.chdir(arguments["folder"] or ".")
    os.makedirs("node_modules", exist_ok=True)  # vite writes a bundle of its settings there.

    events.send("open", allow=max(arguments["load_seconds"], 60), id="", group=True)
    newer = [flag for flag, since in _NEWER_OPTIONS.get(name, {}).items() if version[0] >= since]
    command = [program, *arguments.get("specs", ()), *_OPTIONS[name], *newer, *arguments["options"]]
    if not os.path.realpath(program).endswith("js"):  # pnpm installs a shell script in its place.
        arguments["node_options"] += arguments["node_flags"]
    elif flags := usable(arguments["node_flags"]):
        command = ["node", *flags, *command]
    variables = {**environment(arguments), **_VARIABLES}
    if name == "mocha":
        preload = f"--require={SCRIPTS}/mocha/preload.cjs {variables.get('NODE_OPTIONS', '')}"
        variables.update(NODE_OPTIONS=preload.strip(), CANONSET_MOCHA=home)
    status = subprocess.call(command, env=variables, pass_fds=[channel.FD])
    events.die_if_over_memory()
    if status < 0:
        os.kill(os.getpid(), -status)
    return status


def _package(program: str, name: str) -> tuple[str, list[int]]:
    """Return the folder and the version of the package that this program belongs to."""
    script = Path(program).resolve()
    beside = Path(program).parent.parent / name  # pnpm's program is not a link into the package.
    for folder in (script.parent, script.parent.parent, beside):
        with contextlib.suppress(OSError, ValueError, KeyError):
            manifest = json.loads((folder / "package.json").read_bytes())
            if manifest["name"] in (name, f"{name}-cli"):
                numbers = re.findall(r"\d+", manifest["version"])[:3]
                return str(folder.resolve()), [int(number) for number in numbers]
    sys.exit(f"{program} is not a part of the package {name}. Add {name} to `packages`")
