"""Runs function problems' candidates, many to a process as long as none can affect the next.

A candidate has its own globals and its own builtins. It could still leave state behind in a module
that it imports, or through a few known names such as `globals`. After a candidate that may have
done either, a new fork runs the remaining ones.
"""

from __future__ import annotations

import builtins
import contextlib
import gc
import importlib
import marshal
import mmap
import opcode
import os
import random
import sys
from binascii import a2b_base64, b2a_base64
from time import process_time
from types import CodeType
from typing import Any, Iterator

from .. import clock, layout
from ..events import Events
from ..protocol import DriverRequest, JsonObject
from . import function_tests

# Ordinary use of these modules changes no state, except in `random`, which is reseeded.
_STATELESS = frozenset(
    "__future__ array bisect cmath collections collections.abc copy fractions functools heapq "  # noqa: SIM905
    "itertools json math operator random re statistics string typing".split()
)
_UNSAFE_NAMES = frozenset(
    "eval exec compile open input getattr setattr delattr vars globals locals breakpoint help "  # noqa: SIM905
    "attrgetter methodcaller update_wrapper register gi_frame tb_frame cr_frame "
    "sys os builtins".split()
)
_HARMLESS_DUNDERS = frozenset(
    f"__{name}__"
    for name in "name module qualname doc init eq lt hash repr str len iter next slots future "  # noqa: SIM905
    "annotations classcell firstlineno static_attributes".split()
)
_HARMLESS = _HARMLESS_DUNDERS | {"_"}
_STORE_ATTRIBUTE, _DELETE_ATTRIBUTE = opcode.opmap["STORE_ATTR"], opcode.opmap["DELETE_ATTR"]


def warm_up() -> None:
    for name in _STATELESS:
        importlib.import_module(name)


def drive(request: DriverRequest, events: Events) -> int:
    arguments = request["arguments"]
    warm_up()
    clock.shift()
    sys.path[:] = [entry for entry in sys.path if entry not in ("", layout.GUEST)]
    if arguments["first_test"] is None:
        return _in_batches(arguments, events)
    _alone(arguments, events)
    return 0


class _Candidate:
    def __init__(self, item: JsonObject, shares_code: bool = False) -> None:
        self.bytecode = ""
        self._item = item
        self._shares_code = shares_code
        self._imports: set[str] = set()
        self._codes: list[CodeType] = []
        self._namespaces: list[dict[str, Any]] = []

    def results(self, first: int) -> Iterator[object]:
        return function_tests.results(self._item, first, self._namespace, self._compile)

    def tidy(self) -> bool:
        """Clean up, and return whether the process is as this candidate found it."""
        for namespace in self._namespaces:
            namespace.clear()  # Its finalisers run now, and count towards its own time.
        if "random" in self._imports or "statistics" in self._imports or "setup" in self._item:
            random.seed()
        return self._imports <= _STATELESS and all(map(self._is_harmless, self._codes))

    def _is_harmless(self, code: CodeType) -> bool:
        codes = [code]
        names: set[str] = set()
        for one in codes:
            names.update(one.co_names)
            codes += [inner for inner in one.co_consts if type(inner) is CodeType]
        if self._imports:
            operations = b"".join([one.co_code[::2] for one in codes])
            if _STORE_ATTRIBUTE in operations or _DELETE_ATTRIBUTE in operations:
                return False
        hidden = " _" if self._imports else " __"
        return _UNSAFE_NAMES.isdisjoint(names) and hidden not in " ".join(["", *names - _HARMLESS])

    def _namespace(self) -> dict[str, Any]:
        own = vars(builtins).copy()
        own["__import__"] = self._import
        self._namespaces.append({"__name__": "solution", "__builtins__": own})
        return self._namespaces[-1]

    def _compile(self, source: str | None, name: str) -> CodeType:
        if source is None:
            code: CodeType = marshal.loads(a2b_base64(self._item["bytecode"]))
        else:
            code = compile(source, name, "exec", dont_inherit=True)
        if self._shares_code and name == function_tests.SOLUTION:
            self.bytecode = b2a_base64(marshal.dumps(code), newline=False).decode()
        self._codes.append(code)
        return code

    def _import(self, name: str, *arguments: Any, **named: Any) -> object:
        self._imports.add(name)
        if name not in _STATELESS:
            # dataclasses, pickle and the like look a class's module up by its name.
            module: Any = type("module", (), {"__spec__": None})()
            module.__dict__ = self._namespaces[0]
            sys.modules.setdefault("solution", module)
        return builtins.__import__(name, *arguments, **named)


def _alone(arguments: JsonObject, events: Events) -> None:
    allow = arguments["allow"]
    events.send("loading", allow=allow)
    results = _Candidate(arguments["items"][0]).results(arguments["first_test"])
    events.die_if_over_memory()
    events.send("loaded", allow=allow)
    for result in results:
        events.die_if_over_memory()
        events.send("result", allow=allow, result=result)


def _in_batches(arguments: JsonObject, events: Events) -> int:
    gc.freeze()  # The request is large, and garbage collection in a fork would copy it.
    quiet = os.open(os.devnull, os.O_WRONLY)  # A batch's output belongs to no one candidate.
    os.dup2(quiet, 1)
    os.dup2(quiet, 2)
    done = memoryview(mmap.mmap(-1, 4)).cast("I")  # shared with the forks
    while done[0] < len(arguments["items"]):
        before = done[0]
        events.send("loading", allow=arguments["allow"])
        child = os.fork()
        if not child:
            try:
                _run_while_clean(arguments, done, events.in_this_fork())
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1] or done[0] == before or not _is_pristine():
            return 1
    return 0


def _run_while_clean(arguments: JsonObject, done: memoryview, events: Events) -> None:
    for item in arguments["items"][done[0] :]:
        started, candidate = process_time(), _Candidate(item, arguments["compiles"])
        results = list(candidate.results(0))
        is_clean = candidate.tidy() and not arguments["fork_each"]
        events.die_if_over_memory()
        seconds = round(process_time() - started, 3)
        report = {"results": results, "seconds": seconds, "bytecode": candidate.bytecode}
        events.send("results", allow=arguments["allow"], **report)
        done[0] += 1
        if not is_clean:
            return


def _is_pristine() -> bool:
    """Check that no file or process is left for the next candidate to find."""
    with contextlib.suppress(OSError):
        ours = {"1", str(os.getppid()), str(os.getpid())}
        processes = {name for name in os.listdir("/proc") if name.isdigit()}
        found = {f"{folder}/{name}" for folder in layout.WRITABLE for name in os.listdir(folder)}
        return processes <= ours and found <= set(layout.CONTAINER_LINKS.values())
    return False
