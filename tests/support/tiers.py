"""A pytest plugin that sorts the tests into tiers. CONTRIBUTING.md says how to run each.

A test is `slow` if it is marked so, or if it is the Docker variant of a test that is not marked
`always_on_docker`. Any other test is `unit` if none of its fixtures gives it a sandbox.
"""

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if is_docker_variant(item) and not item.get_closest_marker("always_on_docker"):
            item.add_marker("slow")
        if "runtimes" not in item.fixturenames and not item.get_closest_marker("slow"):
            item.add_marker("unit")
    yield  # pytest applies -m and -k here, so they see the marks above.
    if not config.option.markexpr:
        leave_out_slow_tests(config, items)


def is_docker_variant(item):
    return hasattr(item, "callspec") and item.callspec.params.get("sandbox") == "docker"


def leave_out_slow_tests(config, items):
    """Keep only those slow tests whose file or id is on the command line."""
    here = config.invocation_params.dir
    named = {(here / word.partition("::")[0]).resolve() for word in config.args}

    def is_left_out(item):
        return item.get_closest_marker("slow") and item.path.resolve() not in named

    config.hook.pytest_deselected(items=[item for item in items if is_left_out(item)])
    items[:] = [item for item in items if not is_left_out(item)]


def pytest_report_header(config):
    if not config.option.markexpr:
        return "slow tests are left out unless their file is named; -m slow runs them"
    return None


@pytest.fixture(autouse=True)
def _no_sandbox_in_a_unit_test(request, tmp_path_factory):
    """Fail a unit test that launches a sandbox, in this process or in a command that it runs.

    Before the native sandbox starts, canonset copies the guest into its cache, so an empty cache
    shows a launch. Docker cannot start one at all, since no engine is at the address.
    """
    if not request.node.get_closest_marker("unit"):
        yield
        return
    cache = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CANONSET_CACHE", str(cache))
        patch.setenv("DOCKER_HOST", f"unix://{cache}/no-engine.sock")
        yield
    if any(cache.iterdir()):
        pytest.fail("this test launched a sandbox, so it must use `here`, `runtime` or `runtimes`")
