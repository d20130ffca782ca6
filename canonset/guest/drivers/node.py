"""Runs each test file in a Node process of its own, as `node --test` does."""

from __future__ import annotations

import json
import os
import re
import subprocess

from .. import events as channel
from .. import layout, linux
from ..events import Events
from ..ordering import arranged
from ..protocol import DriverRequest, JsonObject
from . import hand_over, typescript

SCRIPTS = layout.NODE_SCRIPTS
_PRELOADED_PACKAGE = re.compile(
    r"--(?:require|import|(?:experimental-)?loader)=((?:@[\w.-]+/)?\w[\w.-]*)(?:/|$)"
)


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    typescript.lay(arguments.pop("transformed", {}), arguments["typescript"])
    command = ["node", "--require", f"{SCRIPTS}/reporter.cjs", "--test-reporter=spec"]
    if arguments["typescript"]:
        command += ["--enable-source-maps", *layout.NODE_LOADERS[arguments["typescript"]]]
    command += usable(arguments["node_flags"])
    # What NODE_OPTIONS loads comes first, and it may already declare a hook.
    variables = environment(arguments, f"--require={SCRIPTS}/reporter.cjs")
    settings = {**arguments, **request["limits"], "token": request["token"], "fd": channel.FD}
    os.set_inheritable(channel.FD, True)

    worst = 0
    settled = set(arguments["settled"])
    files = [path for path in arguments["paths"] if path not in settled]
    for file in arranged(files, arguments["order"]):
        events.send("open", allow=arguments["load_seconds"], id=file, group=True)
        status = _run([*command, f"{layout.TREE}/{file}"], variables, {**settings, "file": file})
        events.die_if_over_memory()
        events.send("exit", allow=arguments["load_seconds"], id=file, exit_code=status)
        worst = worst or int(status != 0)
        if worst and arguments["fail_fast"]:
            break
    events.send("end")
    return worst


def environment(arguments: JsonObject, *first_options: str) -> dict[str, str]:
    """Return our variables, with those of the project's test script. It cannot change PATH."""
    variables = {**os.environ, **arguments["variables"], "PATH": os.environ["PATH"]}
    options = [os.environ.get("NODE_OPTIONS", "")]
    if theirs := usable(arguments["node_options"]):
        options += [json.dumps(word, ensure_ascii=False) for word in (*first_options, *theirs)]
    variables.pop("NODE_OPTIONS", None)
    return {**variables, "NODE_OPTIONS": " ".join(options).strip()} if any(options) else variables


def usable(flags: list[str]) -> list[str]:
    """Leave out flags that this Node lacks, and those that load a package that is not installed."""

    def is_usable(flag: str) -> bool:
        if "=" not in flag:
            return not subprocess.run(["node", flag, "--version"], capture_output=True).returncode
        package = _PRELOADED_PACKAGE.match(flag)
        roots = (layout.TREE, layout.ENV, layout.PRODUCTS)
        return not package or any(os.path.isdir(f"{r}/node_modules/{package[1]}") for r in roots)

    return list(filter(is_usable, flags))


def _run(command: list[str], variables: dict[str, str], settings: JsonObject) -> int:
    handle = hand_over(settings)
    child = os.posix_spawnp(command[0], command, {**variables, "CANONSET_SETTINGS": str(handle)})
    os.close(handle)
    return linux.exit_code(os.waitpid(child, 0)[1])
