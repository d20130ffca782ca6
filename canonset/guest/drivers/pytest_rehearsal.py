"""Does once, in a busy worker, what pytest would otherwise repeat in every fork.

Nothing here depends on a task. Two shortcuts use pytest's internals, so they apply only to the
releases for which our tests show the same results as a cold run.
"""

from __future__ import annotations

import contextlib
import io
import os
from types import ModuleType
from typing import Any, Iterator

import pytest
from _pytest import config, fixtures

from .. import layout

_HERE = os.path.dirname(__file__)
_KNOWN_VERSIONS = ("7.4.", "8.3.", "8.4.", "9.2.")


def rehearse() -> None:
    is_known = pytest.__version__.startswith(_KNOWN_VERSIONS)
    with _noting_plugins_without_fixtures() if is_known else contextlib.nullcontext():
        _run_our_own_tests()
    if is_known:
        _register_plugins_ahead()


def _run_our_own_tests() -> None:
    """Run a few tests, to compile pytest's patterns, fill its caches and warm its bytecode."""
    options = ["-c", os.devnull, "-p", "no:cacheprovider", "--noconftest", "--capture=sys"]
    options += ["--import-mode=importlib", "--tb=short", f"--rootdir={_HERE}"]
    before = os.environ.copy()
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # A task's plugin must load in its run.
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        pytest.main([*options, f"{_HERE}/pytest_script.py"])
    os.environ.clear()
    os.environ.update(before)


@contextlib.contextmanager
def _noting_plugins_without_fixtures() -> Iterator[None]:
    """Learn which of pytest's forty built-in plugins have no fixtures, to skip searching them."""
    manager: Any = fixtures.FixtureManager
    definition: Any = fixtures.FixtureDef
    search, define = manager.parsefactories, definition.__init__
    defined: list[object] = []
    fixtureless: set[object] = set()

    def kind_of(arguments: tuple[Any, ...], named: dict[str, Any]) -> object:
        holder = arguments[0] if arguments else named.get("holder")
        return holder if isinstance(holder, ModuleType) else type(holder)

    def count(self: Any, *arguments: Any, **named: Any) -> None:
        defined.append(self)
        define(self, *arguments, **named)

    def learn(self: Any, *arguments: Any, **named: Any) -> None:
        before = len(defined)
        search(self, *arguments, **named)
        kind = kind_of(arguments, named)
        home = getattr(kind, "__module__", None) or getattr(kind, "__name__", "")
        # A node with an `obj` is a test module or class, and the next one may have fixtures.
        if home.startswith("_pytest.") and not hasattr(kind, "obj") and len(defined) == before:
            fixtureless.add(kind)

    def search_if_needed(self: Any, *arguments: Any, **named: Any) -> None:
        if kind_of(arguments, named) not in fixtureless:
            search(self, *arguments, **named)

    manager.parsefactories, definition.__init__ = learn, count
    yield
    manager.parsefactories, definition.__init__ = (
        search_if_needed if defined else search,
        define,
    )


def _register_plugins_ahead() -> None:
    """Register the built-in plugins now, so that each fork's first `pytest.main` need not."""
    make = config.get_config
    os.chdir(layout.TREE)
    ready = make()
    os.chdir(layout.GUEST)

    def take(args: Any = None, plugins: Any = None, **_: Any) -> pytest.Config:
        config.get_config = make
        place = ready.invocation_params.dir
        ready.invocation_params = ready.InvocationParams(args=args, plugins=plugins, dir=place)
        return ready

    config.get_config = take
