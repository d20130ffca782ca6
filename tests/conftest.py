import os

import pytest
from hypothesis import settings
from support import need, verify_with

from canonset.errors import MachineError
from canonset.runtime import Runtime

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")
os.environ.pop("CANONSET_SANDBOX", None)
collect_ignore = ["formats/test_peers.py"]  # It runs only when it is named.


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run the slowest tests")


def pytest_collection_modifyitems(config, items):
    def is_slow(item):
        on_docker = hasattr(item, "callspec") and item.callspec.params.get("sandbox") == "docker"
        marks = {mark.name for mark in item.iter_markers()}
        return "thorough" in marks or (on_docker and "docker_if_thorough" in marks)

    if not config.getoption("--thorough"):
        config.hook.pytest_deselected(items=list(filter(is_slow, items)))
        items[:] = [item for item in items if not is_slow(item)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CANONSET_TESTS_MUST_RUN"):
        report.outcome, report.longrepr = "failed", f"must not skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def runtimes():
    """A lab for each sandbox, shared so that workers stay warm. Skips if it does not work here."""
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


@pytest.fixture
def verify(runtime):
    """Verifies a folder on each sandbox in turn."""
    return lambda folder: verify_with(runtime, folder)


@pytest.fixture
def verify_once(runtimes):
    """For behaviour that lies in the host, where one sandbox shows it as well as two."""
    return lambda folder: verify_with(runtimes("auto"), folder)


@pytest.fixture
def with_node(sandbox):
    if sandbox == "native":
        need("node", "npm")


@pytest.fixture
def here(tmp_path, monkeypatch, runtimes):
    """An empty current folder, on a machine with some sandbox."""
    runtimes("auto")
    monkeypatch.chdir(tmp_path)
    return tmp_path
