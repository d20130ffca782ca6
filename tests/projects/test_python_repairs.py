"""The repairs that each kind of failure of a Python project calls for."""

import pytest
from support.projects import CALC, EXTENSION, FIX, PYTHONS, TEST, plan_of

from canonset.model.run import Outcome, Run
from canonset.projects.detector import Failure, Recipe
from canonset.projects.python.installing import Level
from canonset.projects.python.plan import Plan, Revisions
from canonset.projects.python.repairs import Symptoms


def proposals(plan, text, is_fatal=True, has_run=True, available=PYTHONS):
    run = Run({"tests/test_core.py::test_it": Outcome("fail", "exception", text)})
    recipe = Recipe("pytest", {"packages": ["pytest==7.1.2"]})
    failure = Failure(recipe, text, run if has_run else None, is_fatal)
    return list(Symptoms(plan, failure, available.__contains__).proposals())


def requirements_after(plan, revisions):
    repaired = Plan(plan.project, revisions, [], PYTHONS, plan.python, plan.found, plan.found)
    return {str(one) for one in repaired.requirements}


@pytest.mark.parametrize(
    ("more", "text", "added"),
    [
        ({}, "No module named 'yaml'", "pyyaml"),
        ({}, "No module named 'pkg_resources'", "setuptools<81"),
        ({"requirements-docs.txt": "furo<9"}, "No module named 'furo.a'", "furo<9"),
        ({".travis.yml": "- pip install rare_bird"}, "No module named 'rare_bird'", "rare-bird"),
        ({}, "fixture 'mocker' not found", "pytest-mock"),
        ({}, "error: unrecognized arguments: --reruns=2", "pytest-rerunfailures"),
        ({}, "Unknown config option: asyncio_mode", "pytest-asyncio"),
        ({}, "'benchmark' not found in `markers`", "pytest-benchmark"),
        ({"pytest.ini": "pytest-rare"}, "Missing required plugins: pytest-rare", "pytest-rare"),
        ({}, "invalid command 'bdist_wheel'", "wheel"),
    ],
)
def test_what_is_missing_is_added(more, text, added):
    plan = plan_of(CALC | more)
    (proposal,) = proposals(plan, text, is_fatal=False)
    assert requirements_after(plan, proposal.revisions) - requirements_after(plan, Revisions()) == {
        added
    }


@pytest.mark.parametrize(
    ("more", "text"),
    [
        ({}, "No module named 'rare_bird'"),
        ({"README.md": "pip install rare_bird"}, "No module named 'rare_bird'"),
        ({"Makefile": "pip install git+https://example.com/rare"}, "No module named 'rare'"),
        ({"yaml/__init__.py": ""}, "No module named 'yaml.cyaml'"),
        ({}, "No module named 'winreg'"),
        ({}, "fixture 'httpbin' not found"),
        ({}, "Missing required plugins: pytest-rare"),
        ({}, "AssertionError: 1 != 2"),
    ],
)
def test_nothing_is_added_on_a_guess(more, text):
    assert proposals(plan_of(CALC | more), text, is_fatal=False) == []


@pytest.mark.parametrize(
    ("text", "revised"),
    [
        ("No module named 'calc._version'", {"version_file": "calc/_version.py"}),
        ("cannot import name 'version' from 'calc'", {"version_file": "calc/version.py"}),
        ("No module named 'helper'", {"folders": ("tools",)}),
        ("PackageNotFoundError: calc", {"level": Level.METADATA}),
        ("No module named 'calc._generated'", {"level": Level.INSTALLED}),
        ("module 'collections' has no attribute 'Mapping'", {"python": "3.9"}),
        ("DeprecationWarning: it will go", {"python": "3.9"}),
        ("No module named 'tomllib'", {"python": "3.11"}),
        ("SyntaxError: invalid syntax", {"python": "3.11"}),
        ("PytestRemovedIn8Warning: nose is going", {"pytest": "<7"}),
    ],
)
def test_the_likely_cure_comes_first(text, revised):
    first = proposals(plan_of(CALC | {"tools/helper.py": ""}), text)[0]
    assert first.revisions._replace(tried=frozenset()) == Revisions(**revised)


def test_a_conftest_that_breaks_the_project_is_skipped_unless_the_tests_use_pytest():
    start, text = CALC | {"conftest.py": ""}, "cannot import name 'a' from 'b' (/testbed/b.py)"
    assert proposals(plan_of(start), text)[0].revisions == Revisions(skips_conftests=True)
    plan = plan_of(start, FIX | {"tests/test_a.py": "import pytest"})
    assert not any(one.revisions.skips_conftests for one in proposals(plan, text))


def test_a_python_that_is_absent_or_was_tried_is_passed_over():
    text = "module 'collections' has no attribute 'Mapping'"
    assert proposals(plan_of(), text, available=["3.8"])[0].revisions.python == "3.8"
    plan = plan_of(revisions=Revisions(tried=frozenset({"3.9"})))
    assert proposals(plan, text)[0].revisions.python == "3.8"


def test_a_package_that_does_not_install_is_dropped_unless_it_is_needed():
    start = CALC | {"requirements-test.txt": "pylibmc\nlxml==3.0"}
    plan = plan_of(start, FIX | {"tests/test_a.py": f"import lxml\n{TEST}"})

    def after(text):
        return requirements_after(plan, proposals(plan, text, has_run=False)[0].revisions)

    rest = {"pytest>=6.2.5"}
    assert after("Failed to build `pylibmc==1.6`") == {"six==1.0", "lxml==3.0"} | rest
    assert after("Failed to build `lxml==3.0`") == {"six==1.0", "lxml", "pylibmc"} | rest
    assert (
        after("Because there is no version of six==1.0") == {"six", "lxml==3.0", "pylibmc"} | rest
    )
    assert after("Failed to build `indirect==1`") == {"six==1.0", "lxml==3.0"} | rest


def test_the_plugins_of_a_pytest_that_is_too_old_lose_their_pins():
    plan = plan_of(CALC | {"requirements-test.txt": "pytest==2.3\npy==1.4\npytest-mock==0.1"})
    wanted = {"six==1.0", "pytest>=6.2.5", "py", "pytest-mock"}
    assert requirements_after(plan, Revisions()) == wanted


def test_code_that_imports_pkg_resources_gets_it_at_once():
    plan = plan_of(CALC | {"calc/a.py": "def a():\n    import pkg_resources"})
    assert "setuptools<81" in requirements_after(plan, Revisions())


def test_a_plugin_that_stops_pytest_is_left_out():
    plan = plan_of(CALC | {"requirements-test.txt": "pytest-old\npytest-mock"})
    error = Outcome("error", "exception", "unknown hook in lib/site-packages/pytest_old.py")
    failure = Failure(Recipe("pytest"), "", Run({}, {"": error}))
    first = next(Symptoms(plan, failure, PYTHONS.__contains__).proposals())
    assert first.revisions.dropped == {"pytest-old"}


def test_a_failed_install_is_done_without_unless_the_change_needs_it():
    text = "`pip install -e .` exited with status 1"
    isolated, without, *_ = proposals(plan_of(CALC | EXTENSION), text, has_run=False)
    assert (isolated.revisions.is_isolated, without.revisions.level) == (True, Level.NOTHING)
    rebuilt = plan_of(CALC | EXTENSION, FIX | {"calc/_fast.c": "int a;"})
    assert not any(one.revisions.level for one in proposals(rebuilt, text, has_run=False))


def test_an_unexplained_failure_gets_each_guess_once():
    change = FIX | {"tests/test_core.py": f"import unittest\n{TEST}"}
    notes = [one.note for one in proposals(plan_of(CALC, change, locked=["six==1.0"]), "Oops")]
    assert [note.partition(",")[0].partition(" in place")[0] for note in notes] == [
        "Ignored the lock file",
        "Installed the project",
        "Took Python 3.9",
        "Took the packages of 2022-12-01",
        "Took Python 3.11",
        "Took a pytest before 7",
        "Ran the tests with unittest",
        "Took the packages of 2024-06-02",
    ]


def test_what_the_user_gave_is_not_repaired():
    plan = plan_of(environment={"python": "3.10", "packages": [], "setup": []})
    assert proposals(plan, "No module named 'yaml'") == []
