"""Wraps unittest's loader and suite, through which every runner of its tests passes."""

import contextlib
import fnmatch
import functools
import importlib
import json
import os
import sys
import unittest
from typing import Any, Callable, Dict, Iterator

from .. import STARTUP_MODULES, bytecode, layout, namesakes
from ..events import Events
from ..protocol import DriverRequest
from . import FOLDER, SITE, UNTIMED, VARIABLE, names, suites
from .loading import Importer, Unloaded
from .reporter import ResultReporter, reason

Method = Callable[..., Any]


def install() -> None:
    """Start to listen in this process. The tree must not be on the path yet."""
    with open(os.environ[VARIABLE]) as file:
        request = json.load(file)
    arguments = request["arguments"]
    listener = Listener(request)
    if "bytecode" in arguments:
        with contextlib.suppress(OSError):  # A process that outlives the command needs none.
            bytecode.Entries(os.open(arguments["bytecode"], os.O_RDONLY)).serve_imports()
    if "inspection" in arguments:
        tracer = importlib.import_module(f"{layout.PACKAGE}.inspection.tracer")
        listener.guard = tracer.Tracer(listener.events, arguments)
    elif arguments["guarded"]:
        listener.guard = importlib.import_module(f"{__package__}.guard").UnittestGuard(
            listener.events, arguments["sealed_modules"]
        )
    shadows = set(arguments["shadows"]) - namesakes.separate(
        arguments["added"], arguments["written"]
    )
    # The task's own `calendar`, say, must not be hidden by the one that was imported for us.
    shadows -= {*STARTUP_MODULES, *sys.builtin_module_names, "unittest", layout.PACKAGE}
    for name in [name for name in sys.modules if name.partition(".")[0] in shadows]:
        del sys.modules[name]


def _wrap(owner: Any, name: str, wrapper: Method) -> None:
    """Replace a method with `wrapper`, which gets the original as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*arguments: Any, **named: Any) -> Any:
        return wrapper(original, *arguments, **named)

    setattr(owner, name, wrapped)


class Listener:
    """Follows the outermost loads and runs of one process, and leaves those inside them alone."""

    def __init__(self, request: DriverRequest) -> None:
        self.events = Events(request["token"], request["limits"]["memory_mb"])
        self.guard: Any = None
        self._arguments = request["arguments"]
        self._choice = names.Choice(self._arguments)
        self._importer = Importer(self.events, request, self._choice)
        self._reporter = ResultReporter(self.events, request, self._check)
        self._is_busy = False
        self._misnamed: Dict[int, str] = {}

        loader, suite = unittest.TestLoader, unittest.TestSuite
        _wrap(loader, "_find_test_path", self._find_test_path)
        _wrap(loader, "loadTestsFromName", self._load_name)
        _wrap(loader, "loadTestsFromModule", self._load_module)
        _wrap(unittest.BaseTestSuite, "__call__", self._run)
        _wrap(suite, "run", self._run)
        _wrap(suite, "_handleModuleFixture", self._set_up_module)
        _wrap(suite, "_handleClassSetUp", self._set_up_class)
        _wrap(suite, "_tearDownPreviousClass", self._tear_down_class)
        _wrap(suite, "_handleModuleTearDown", self._tear_down_module)
        _wrap(sys, "excepthook", self._explain_exit)

    @contextlib.contextmanager
    def _busy(self) -> Iterator[None]:
        """Keep runs that start meanwhile from being reported, here and in any child process."""
        if self._is_busy:
            yield
            return
        before = {name: os.environ.get(name, "") for name in (VARIABLE, "PATH", "PYTHONPATH")}
        os.environ.pop(VARIABLE, None)
        for name in ("PATH", "PYTHONPATH"):
            entries = before[name].split(os.pathsep)
            os.environ[name] = os.pathsep.join(one for one in entries if one not in (FOLDER, SITE))
        during = {name: os.environ.get(name) for name in before}
        self._is_busy = True
        try:
            yield
        finally:
            self._is_busy = False
            # A test module may have changed one of these as it loaded.
            os.environ.update({n: before[n] for n in before if os.environ.get(n) == during[n]})

    def _check(self, test: Any) -> None:
        if self.guard:
            self.guard.check(test)

    def _explain_exit(self, original: Method, kind: Any, error: BaseException, trace: Any) -> None:
        self.events.send("hint", **reason(error))
        original(kind, error, trace)

    # Loading

    def _find_test_path(
        self, original: Method, loader: Any, path: str, pattern: str, *more: Any, **named: Any
    ) -> Any:
        name = os.path.basename(path)
        is_module = unittest.loader.VALID_MODULE_NAME.match(name) and fnmatch.fnmatch(name, pattern)
        is_loaded = (is_module and os.path.isfile(path)) or os.path.isfile(f"{path}/__init__.py")
        with self._busy():
            if is_loaded and self._reporter.result is None:
                module = loader._get_name_from_path(path)
                if module != "." and not self._importer.load(module, path):
                    return Unloaded(), False
            return original(loader, path, pattern, *more, **named)

    def _load_name(self, original: Method, loader: Any, name: str, module: Any = None) -> Any:
        if module is not None or self._reporter.result is not None:
            return original(loader, name, module)
        with self._busy():
            if not self._importer.load_along(name):
                return loader.suiteClass([Unloaded()])
            suite = original(loader, name, module)
        for test in suites.tests_in(suite):
            # unittest keeps only one part of a name that it cannot find.
            if _is_load_error(test) and test._testMethodName in name.split("."):
                self._misnamed[id(test)] = name
        return suite

    def _load_module(
        self, original: Method, loader: Any, module: Any, *more: Any, **named: Any
    ) -> Any:
        with self._busy():
            suite = original(loader, module, *more, **named)
        if self._reporter.result is None:
            self._choice.note_origin(getattr(module, "__name__", ""), suites.tests_in(suite))
        return suite

    # Running

    def _run(self, original: Method, suite: Any, result: Any, *more: Any, **named: Any) -> Any:
        if self._is_busy:
            return original(suite, result, *more, **named)
        with self._busy():
            suite = suites.rebuilt(suite, self._keep, self._arguments["order"])
            suites.restore_doctests(suite, self._arguments["doctests"])
            self.events.send("found", ids=[names.id_of(test) for test in suites.tests_in(suite)])
            self.events.send("close", allow=UNTIMED, id="", group=True, status="pass")
            result.failfast = self._arguments["fail_fast"]
            self._reporter.listen_to(result)
            try:
                original(suite, result, *more, **named)
                self._reporter.finish()
            finally:
                self._reporter.result = None
            if self.guard:
                self.guard.finish()
        self.events.send("idle", allow=UNTIMED)  # What the command does next is no test's time.
        return result

    def _keep(self, test: Any) -> bool:
        """Whether to run this test. One that stands for a failure to load is reported instead."""
        if not _is_load_error(test):
            return not isinstance(test, Unloaded) and self._choice.runs(test)
        name = self._misnamed.get(id(test), test._testMethodName)
        path = names.path_of(name)
        if self._choice.loads(name, path) and self._choice.reports(name, path):
            outcome = reason(test._exception)
            outcome["message"] = str(test._exception).strip().rpartition("\n")[2]
            self.events.send("close", id=names.scope(name), group=True, status="error", **outcome)
        return False

    def _set_up_module(self, original: Method, suite: Any, test: Any, result: Any) -> None:
        module = type(test).__module__
        step = functools.partial(original, suite, test, result)
        if result is self._reporter.result and module != suite._get_previous_module(result):
            self._reporter.run_fixture(names.scope(module), True, step)
        else:
            step()

    def _set_up_class(self, original: Method, suite: Any, test: Any, result: Any) -> None:
        step = functools.partial(original, suite, test, result)
        if result is self._reporter.result and type(test) is not _previous_class(result):
            self._reporter.run_fixture(names.class_scope(type(test)), True, step)
        else:
            step()
        if result is self._reporter.result:
            self._reporter.begin(test)

    def _tear_down_class(self, original: Method, suite: Any, test: Any, result: Any) -> None:
        step, previous = functools.partial(original, suite, test, result), _previous_class(result)
        if result is self._reporter.result:
            self._reporter.finish()
        if result is self._reporter.result and previous not in (None, type(test)):
            self._reporter.run_fixture(names.class_scope(previous), False, step)
        else:
            step()

    def _tear_down_module(self, original: Method, suite: Any, result: Any) -> None:
        step, module = (
            functools.partial(original, suite, result),
            suite._get_previous_module(result),
        )
        if result is self._reporter.result and module:
            self._reporter.run_fixture(names.scope(module), False, step)
        else:
            step()


def _is_load_error(test: object) -> bool:
    return type(test).__name__ == "_FailedTest" and type(test).__module__ == "unittest.loader"


def _previous_class(result: object) -> Any:
    return getattr(result, "_previousTestClass", None)
