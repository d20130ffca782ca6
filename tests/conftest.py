"""The fixtures that give tests a sandbox. support/tiers.py decides which tests run."""

import contextlib
import functools
import os

import pytest
from hypothesis import settings
from support import need, verify_with

from canonset import Grader
from canonset.errors import MachineError
from canonset.runtime import Runtime

pytest_plugins = ["support.tiers"]

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")
os.environ.pop("CANONSET_SANDBOX", None)
# The tests start canonset hundreds of times, and it should be compiled only once.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CANONSET_TESTS_MUST_RUN"):
        report.outcome, report.longrepr = "failed", f"must not skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def runtimes():
    """Gives the shared Runtime for a sandbox's name, or skips if that sandbox does not work."""
    made = {name: Runtime(jobs=2, sandbox=name) for name in ("auto", "native", "docker")}

    def working(name):
        try:
            made[name].sandbox()
        except MachineError as error:
            pytest.skip(str(error))
        return made[name]

    yield working
    for runtime in made.values():
        runtime.close()


@pytest.fixture(params=["native", "docker"])
def sandbox(request, runtimes):
    runtimes(request.param)
    return request.param


@pytest.fixture
def runtime(runtimes, sandbox):
    return runtimes(sandbox)


@pytest.fixture(scope="session")
def graders(runtimes):
    """Gives the shared Grader for a sandbox's name."""
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(Grader(sandbox=name, jobs=2)))


@pytest.fixture
def grader(graders, sandbox):
    return graders(sandbox)


@pytest.fixture
def verify(runtime):
    """Verifies a folder on each sandbox in turn."""
    return lambda folder: verify_with(runtime, folder)


@pytest.fixture
def verify_once(runtimes):
    """Verifies a folder on one sandbox, which is enough for behaviour that is the host's."""
    return lambda folder: verify_with(runtimes("auto"), folder)


@pytest.fixture
def with_node(sandbox):
    if sandbox == "native":
        need("node", "npm")


@pytest.fixture
def here(tmp_path, monkeypatch, runtimes):
    """Makes an empty folder the current one, for a test whose commands need a sandbox."""
    runtimes("auto")
    monkeypatch.chdir(tmp_path)
    return tmp_path
