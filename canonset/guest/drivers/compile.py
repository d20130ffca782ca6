"""Compiles modules for `guest.bytecode`, and runs none of them.

It sends the event `compiled` for each, with its entry. A module that does not compile, or that
gives a warning, gets an empty one: each run then meets the error or the warning for itself.
"""

from __future__ import annotations

import ast
import base64
import dis
import subprocess
import sys
import warnings
from types import CodeType

from .. import bytecode, layout
from ..events import Events
from ..protocol import DriverRequest

_LISTING_SECONDS = 120


def drive(request: DriverRequest, events: Events) -> int:
    import pytest

    rewriter = pytest.__version__ if bytecode.can_serve(pytest.__version__) else ""
    arguments = request["arguments"]
    modules = [(f"{layout.TREE}/{path}", is_test) for path, is_test in arguments["modules"]]
    if arguments["plugins"] and rewriter:
        modules += [(path, True) for path in _modules_of_plugins()]
    for path, is_rewritten in modules:
        entry = _entry(path, rewriter if is_rewritten else "")
        events.send("compiled", entry=base64.b64encode(entry).decode())
    events.send("end")
    return 0


def _entry(path: str, rewriter: str) -> bytes:
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            with open(path, "rb") as file:
                source = file.read()
            code = _rewritten(path, source) if rewriter else compile(source, path, "exec", 0, True)
            key = bytecode.key_of(path, source, rewriter)
            entry = bytecode.entry(key, code, is_exact=not _shows_a_sets_order(code))
        except Exception:
            return b""
    return b"" if warned else entry


def _shows_a_sets_order(code: CodeType) -> bool:
    """Whether a constant set is used for more than `in`. Saved bytecode has it in another order."""
    if any(isinstance(value, frozenset) and len(value) > 1 for value in code.co_consts):
        steps = list(dis.get_instructions(code))
        for step, following in zip(steps, steps[1:]):
            is_searched = following.opname == "CONTAINS_OP" or (
                following.opname == "COMPARE_OP" and following.argval in ("in", "not in")
            )
            if isinstance(step.argval, frozenset) and not is_searched:
                return True
    return any(_shows_a_sets_order(one) for one in code.co_consts if isinstance(one, CodeType))


def _rewritten(path: str, source: bytes) -> CodeType:
    from _pytest.assertion.rewrite import rewrite_asserts

    module = ast.parse(source, filename=path)
    rewrite_asserts(module, source, path)
    return compile(module, path, "exec", dont_inherit=True)


def _modules_of_plugins() -> list[str]:
    """pytest rewrites every module of a plugin's package, and cannot save the result here."""
    command = [sys.executable, "-m", f"{__package__}.pytest_plugins"]
    try:
        listing = subprocess.check_output(command, cwd=layout.GUEST, timeout=_LISTING_SECONDS)
    except subprocess.SubprocessError:
        return []
    return [line for line in listing.decode(errors="replace").splitlines() if line.endswith(".py")]
