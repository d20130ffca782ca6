"""Runs short scripts against a repo task's Python, and sends what `observing` sees of each.

The project is imported once, and the scripts run in a fork. If a script ends that fork, or if each
must run `alone`, the rest get a new one.
"""

from __future__ import annotations

import builtins
import contextlib
import importlib
import mmap
import os
import resource
import signal
import sys
from time import monotonic, process_time
from typing import NoReturn

from .. import bytecode, clock, layout
from ..events import Events
from ..observing import Observer
from ..probes import REACH, STALLED, TIMEOUT
from ..protocol import DriverRequest, JsonObject
from ..spelling import Names

_WAIT_SECONDS = 5  # of wall-clock time, for a script that sleeps or that no signal can interrupt
_MOST_LOSSES = 3


class _OutOfTime(BaseException):
    pass


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    events.send("loading", allow=request["limits"]["run_seconds"])
    roots = [os.path.normpath(f"{layout.TREE}/{root}") for root in arguments["roots"]]
    os.environ["PYTHONPATH"] = os.pathsep.join(roots + clock.shift())
    if "attachment" in arguments:
        bytecode.Entries(arguments["attachment"]).serve_imports()
    sys.path[:] = roots + [entry for entry in sys.path if entry not in ("", layout.GUEST)]
    reached: set[int] = set()
    setattr(builtins, REACH, reached.add)
    names = Names()
    for name, statement in arguments["imports"].items():
        with contextlib.suppress(Exception):  # Then the scripts that use the name fail.
            scope: JsonObject = {}
            exec(statement, scope)
            names.values[name], names.imports[name] = scope[name], statement
    for module in arguments["modules"]:  # A package need not import its own modules.
        with contextlib.suppress(Exception):
            importlib.import_module(module)
    observer = Observer(names, arguments["paths"], arguments["attributes"], arguments["reads_json"])

    begun = memoryview(mmap.mmap(-1, 4)).cast("I")
    losses = 0
    while begun[0] < len(arguments["scripts"]) and losses < _MOST_LOSSES:
        child = os.fork()
        if not child:
            _serve(request, observer, names, reached, begun, events.in_this_fork())
        losses += os.waitpid(child, 0)[1] != 0
    return 0


def _serve(
    request: DriverRequest,
    observer: Observer,
    names: Names,
    reached: set[int],
    begun: memoryview,
    events: Events,
) -> NoReturn:
    def stop(*_: object) -> None:
        raise _OutOfTime

    arguments, status = request["arguments"], 1
    scripts, known, started = arguments["scripts"], len(names.imports), monotonic()
    try:
        most = request["limits"]["memory_mb"] << 19
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))
        signal.signal(signal.SIGVTALRM, stop)  # This counts CPU time, so load has no effect.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        while begun[0] < len(scripts):
            number = begun[0]
            begun[0] += 1
            reached.clear()
            steps: list[JsonObject] = []
            signal.alarm(_WAIT_SECONDS)
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, arguments["seconds_each"])
                try:
                    facts = observer.run(scripts[number], steps)
                finally:
                    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            except BaseException as error:
                facts = {"stopped": TIMEOUT if isinstance(error, _OutOfTime) else STALLED}
            if len(names.imports) > known:
                events.send("imports", imports=names.imports)
                known = len(names.imports)
            events.send("ran", number=number, steps=steps, reached=sorted(reached), **facts)
            if arguments["alone"]:
                break
            is_stuck = facts.get("stopped") == TIMEOUT and arguments["until_stuck"]
            spent = max(process_time(), (monotonic() - started) / 30)
            if is_stuck or spent > arguments["seconds_in_all"]:
                begun[0] = len(scripts)
        status = 0
    finally:
        os._exit(status)
