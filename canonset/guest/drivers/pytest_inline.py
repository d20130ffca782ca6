"""The pytest plugin that runs the task's text of the tests in a module that an answer changed.

The answer's file stays as it is. The task's doctests and test functions run in its namespace.
"""

from __future__ import annotations

import ast
import contextlib
import inspect
import linecache
from importlib.util import decode_source
from types import ModuleType
from typing import Any, Iterator, Sequence

import pytest

from .. import inline
from ..protocol import JsonObject
from . import pytest_nodes as nodes
from .pytest_reporter import Wrapper


class InlinePlugin:
    """Steps in while pytest collects one of `modules`, which gives each path's text and tests."""

    def __init__(self, modules: JsonObject) -> None:
        self._modules = modules

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        given = self._modules.get(collector.nodeid)
        if not given or not isinstance(collector, pytest.Module):
            yield
            return
        original = _Original(collector.nodeid, given["text"].encode("latin-1"), given["tests"])
        collect = collector.collect

        def collect_originals() -> list[pytest.Item | pytest.Collector]:
            package = nodes.path_of(collector).with_suffix("") / "__init__.py"
            if package.is_file():
                collector.obj = nodes.module(collector.session, package).obj
            if type(collector).__name__ == "DoctestModule":
                with original.doctests_in_place():
                    return list(collect())
            original.define_tests_in(collector.obj)
            return list(collect())

        # An error in here becomes the module's collection error, as it should.
        collector.collect = collect_originals  # type: ignore[method-assign]
        yield


class _Original:
    """The task's version of one module."""

    def __init__(self, path: str, data: bytes, tests: Sequence[str]) -> None:
        text = decode_source(data)
        self._label = f"{path} (the task's version)"
        self._tree = ast.parse(text)
        self._names = set(map(inline.name_of, tests))
        linecache.cache[self._label] = (len(text), None, text.splitlines(True), self._label)

    def define_tests_in(self, module: ModuleType) -> None:
        code = inline.test_code(self._tree, self._names)
        if code:
            vars(module).update({**self._imported(), **vars(module)})
            self._execute(code, vars(module))

    @contextlib.contextmanager
    def doctests_in_place(self) -> Iterator[None]:
        import doctest  # An earlier import would change what the guard watches.

        find = doctest.DocTestFinder.find

        def find_originals(finder: Any, module: Any, *_: Any, **__: Any) -> list[doctest.DocTest]:
            texts = inline.doctests(self._tree, module.__name__)
            imported, parse = self._imported(), doctest.DocTestParser().get_doctest
            tests = []
            for name in self._names & texts.keys():
                names = {**imported, **_names_around(name, module), **vars(module)}
                tests.append(parse(texts[name], names, name, self._label, None))
            rest = self._names - texts.keys()
            if any(f"{name}.".startswith(f"{module.__name__}.") for name in rest):
                tests += [test for test in find(finder, module) if test.name in rest]
            return sorted(tests, key=lambda test: test.name)

        doctest.DocTestFinder.find = find_originals  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            doctest.DocTestFinder.find = find  # type: ignore[method-assign]

    def _imported(self) -> dict[str, Any]:
        """Return what the task's version imports. Its tests may need more than the answer."""
        names: dict[str, Any] = {}
        for statement in inline.imports(self._tree):
            with contextlib.suppress(Exception):
                self._execute([statement], names)
        return names

    def _execute(self, statements: list[ast.stmt], names: dict[str, Any]) -> None:
        future = [s for s in self._tree.body if getattr(s, "module", "") == "__future__"]
        module = ast.Module(body=[*future, *statements], type_ignores=[])
        exec(compile(module, self._label, "exec", dont_inherit=True), names)


def _names_around(doctest_name: str, module: ModuleType) -> dict[str, Any]:
    """Return the globals of the module in which the documented object is now defined."""
    owner = doctest_name[len(module.__name__) + 1 :].partition(".")[0]
    return vars(inspect.getmodule(vars(module).get(owner, module)) or module)
