import os

import pytest
from hypothesis import settings
from support import need, verify_with

from canonset.environments.lab import Lab
from canonset.errors import MachineError

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")
os.environ.pop("CANONSET_SANDBOX", None)
collect_ignore = ["test_peers.py"]  # It runs only when it is named.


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
def labs():
    """A lab for each sandbox, shared so that workers stay warm. Skips if it does not work here."""
    made = {name: Lab(jobs=2, sandbox=name) for name in ("auto", "native", "docker")}

    def working(name):
        try:
            made[name].sandbox()
        except MachineError as error:
            pytest.skip(str(error))
        return made[name]

    yield working
    for lab in made.values():
        lab.close()


@pytest.fixture(params=["native", "docker"])
def sandbox(request, labs):
    labs(request.param)
    return request.param


@pytest.fixture
def lab(labs, sandbox):
    return labs(sandbox)


@pytest.fixture
def verify(lab):
    """Verifies a folder on each sandbox in turn."""
    return lambda folder: verify_with(lab, folder)


@pytest.fixture
def verify_once(labs):
    """For behaviour that lies in the host, where one sandbox shows it as well as two."""
    return lambda folder: verify_with(labs("auto"), folder)


@pytest.fixture
def with_node(sandbox):
    if sandbox == "native":
        need("node", "npm")


@pytest.fixture
def here(tmp_path, monkeypatch, labs):
    """An empty current folder, on a machine with some sandbox."""
    labs("auto")
    monkeypatch.chdir(tmp_path)
    return tmp_path
