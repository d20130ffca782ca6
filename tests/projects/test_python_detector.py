"""A Python project's first guess, and the repairs that each kind of failure calls for."""

import subprocess
import tomllib
from datetime import date
from importlib.metadata import Distribution

import pytest
from support import History, cli, need, rows

from canonset.model.run import Outcome, Run
from canonset.model.tree import File
from canonset.projects import changes
from canonset.projects.detector import Failure, Project, Recipe
from canonset.projects.python import interpreters
from canonset.projects.python.detector import PythonDetector
from canonset.projects.python.installing import Level
from canonset.projects.python.plan import Plan, Revisions
from canonset.projects.python.repairs import Symptoms
from canonset.projects.python.requirements import declared

DAY = date(2022, 6, 1)
TEST = "def test_it(): pass"
CALC = {
    "pyproject.toml": "[project]\nname = 'calc'\ndependencies = ['six==1.0']",
    "calc/__init__.py": "",
}
FIX = {"calc/core.py": "", "tests/test_core.py": TEST}
PYTHONS = ["3.8", "3.9", "3.10", "3.11"]


def files_of(texts):
    return {name: File(text.encode()) for name, text in texts.items()}


def project_of(start, change=FIX, **more):
    before, after = files_of(start), files_of(start | change)
    return Project(changes.split(before, after, changes.test_paths(before, after)), [DAY], **more)


def plan_of(start=CALC, change=FIX, revisions=None, environment=None, **facts):
    project = project_of(start, change, environment=environment or {})
    found = declared(project.change.solved)
    vars(found).update(facts)
    return Plan(project, revisions or Revisions(), [], PYTHONS, "3.10", found, found)


def proposals(plan, text, is_fatal=True, has_run=True, available=PYTHONS):
    run = Run({"tests/test_core.py::test_it": Outcome("fail", "exception", text)})
    recipe = Recipe("pytest", {"packages": ["pytest==7.1.2"]})
    failure = Failure(recipe, text, run if has_run else None, is_fatal)
    return list(Symptoms(plan, failure, available.__contains__).proposals())


def requirements_after(plan, revisions):
    repaired = Plan(plan.project, revisions, [], PYTHONS, plan.python, plan.found, plan.found)
    return {str(one) for one in repaired.requirements}


@pytest.mark.parametrize(
    ("day", "specifier", "classifier", "prefers_warm", "first"),
    [
        (DAY, ">=3.9", "", False, ["3.10", "3.9", "3.11"]),
        (date(2026, 6, 1), "", "", False, ["3.12"]),
        (date(2026, 6, 1), ">=3.13", "", False, ["3.13", "3.14"]),
        (DAY, "", "3.9", False, ["3.9", "3.8", "3.10"]),
        (date(2025, 1, 1), "", "3.5", False, ["3.10"]),
        (date(2019, 5, 1), "", "3.7", False, ["3.7", "3.6", "3.8"]),
        (date(2014, 5, 1), "", "3.3", False, ["3.6", "3.7"]),
        (date(2014, 5, 1), "", "3.3", True, ["3.8", "3.9"]),
    ],
)
def test_the_python_suits_the_day_and_the_project(day, specifier, classifier, prefers_warm, first):
    files = files_of({"setup.py": f"'Programming Language :: Python :: {classifier}'"})
    assert interpreters.ranked(files, specifier, day, prefers_warm)[: len(first)] == first


@pytest.mark.parametrize(
    ("line", "version", "wanted"),
    [
        ("pytest==4.6.11", "3.8", "pytest==4.6.11,>=4.6"),
        ("pytest<6", "3.10.4", "pytest>=6.2.5"),
        ("pytest==3.2", "3.6", "pytest>=4"),
        ("pytest", "3.12", "pytest>=7"),
        ("pytest-mock<2", "3.12", "pytest-mock<2"),
    ],
)
def test_a_projects_pytest_is_kept_if_it_works_on_the_python(line, version, wanted):
    assert interpreters.with_working_pytest(line, version) == wanted


@pytest.mark.parametrize(
    ("changed", "wanted"),
    [
        ("testing/python/fixtures.py", "testing/python/fixtures.py"),
        ("testing/data/leap-year.json", "testing/test_dates.py"),
        ("testing/roots/test-ext-math/index.rst", "testing/test_build.py"),
        ("testing/functional/u/unused.py", "testing/test_functional.py"),
        ("testing/examples/test_sample.py", "testing/test_build.py"),
        ("testing/python/conftest.py", "testing/python/fixtures.py"),
    ],
)
def test_a_changed_file_leads_to_the_tests_that_use_it(changed, wanted):
    start = {
        "tox.ini": "[pytest]\npython_files = test_*.py\n  testing/python/*.py\n"
        "norecursedirs = testing/examples",
        "testing/python/fixtures.py": TEST,
        "testing/test_dates.py": f"{TEST}  # leap-year.json",
        "testing/test_build.py": f"{TEST}  # testroot='ext-math', 'test_sample.py'",
        "testing/test_functional.py": TEST,
    }
    project = project_of(start, {changed: f"{TEST}\n", "a.py": ""}, changed_tests=True)
    assert PythonDetector(project).tests == [wanted]


def test_the_changed_project_of_several_is_importable():
    start = {"libs/core/calc/__init__.py": "", "libs/other/more/__init__.py": ""}
    change = {"libs/core/calc/a.py": "", "libs/core/tests/test_a.py": f"import calc\n{TEST}"}
    outline = PythonDetector(project_of(start, change)).outline()
    assert outline.environment == {"pythonpath": ["libs/core"]}


DJANGO = {
    "django/__init__.py": "",
    "tests/runtests.py": "'--parallel'",
    "tests/queries/__init__.py": "",
    "tests/queries/tests.py": TEST,
    "tests/requirements/py3.txt": "docutils\npylibmc; sys.platform != 'win32'\nselenium",
}


@pytest.mark.parametrize(
    ("changed", "given", "labels"),
    [
        (["tests/queries/test_q.py", "tests/queries/models.py"], [], "queries.test_q"),
        (["tests/queries/fixtures/a.json"], [], "queries"),
        (["tests/queries/test_q.py"], ["queries.tests.Q.test_it"], "queries.test_q queries.tests"),
        (["tests/queries/test_q.py"], ["tests/queries"], "queries"),
    ],
)
def test_djangos_own_tests_get_its_script_with_labels(changed, given, labels):
    change = dict.fromkeys([*changed, "django/db.py"], TEST)
    outline = PythonDetector(project_of(DJANGO, change, tests=given, changed_tests=True)).outline()
    assert outline.runner == "unittest"
    assert outline.command == f"python tests/runtests.py --parallel=1 {labels}"


def test_djangos_own_tests_get_no_client_of_a_server():
    assert [one.name for one in plan_of(DJANGO).requirements] == ["docutils"]


APP = CALC | {"calc/models.py": "from django.db import models"}
SETTINGS = {"tests/settings.py": "INSTALLED_APPS = []"}


@pytest.mark.parametrize(
    ("more", "command"),
    [
        ({"manage.py": "import django"}, "python manage.py test --noinput tests.test_core"),
        ({"runtests.py": "import django"}, "python runtests.py"),
        (SETTINGS, "python -m django test --noinput --settings=tests.settings tests.test_core"),
        ({"example/manage.py": "import django"}, ""),
        (SETTINGS | {"pytest.ini": "[pytest]"}, ""),
    ],
)
def test_a_django_app_is_run_in_its_own_way(more, command):
    outline = PythonDetector(project_of(APP | more, changed_tests=True)).outline()
    assert (outline.runner, outline.command) == ("unittest" if command else "pytest", command)


def test_pytest_django_is_told_of_settings_that_only_tox_names():
    tox = "[pytest]\n[testenv]\nsetenv = DJANGO_SETTINGS_MODULE=tests.settings"
    plan = plan_of(APP | SETTINGS | {"tox.ini": tox})
    assert {"django", "pytest-django"} <= {one.name for one in plan.requirements}
    assert plan.installation.variables == {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    told = {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = tests.settings"}
    assert not plan_of(APP | SETTINGS | told).installation.variables


SCRIPT = "[console_scripts]\ncalc = calc:main"
EXTENSION = {"setup.py": "setup(name='calc', ext_modules=[])", "calc/_fast.c": ""}


@pytest.mark.parametrize(
    ("start", "change", "entry_points", "level"),
    [
        ({}, {}, SCRIPT, Level.NOTHING),
        ({"calc/a.py": "import importlib.metadata as m; m.version('six')"}, {}, "", Level.NOTHING),
        (
            {"calc/a.py": "import importlib.metadata as m; m.version('Calc')"},
            {},
            "",
            Level.METADATA,
        ),
        ({}, {}, "[pytest11]\ncalc = calc.plugin", Level.METADATA),
        ({}, {"tests/test_a.py": "subprocess.run(['calc', '1'])"}, SCRIPT, Level.INSTALLED),
        (EXTENSION, {}, "", Level.INSTALLED),
        (EXTENSION, {"calc/_fast.c": "int a;"}, "", Level.REBUILT),
    ],
)
def test_no_more_is_installed_than_the_tests_need(start, change, entry_points, level):
    assert (
        plan_of(CALC | start, FIX | change, entry_points=entry_points).installation.level is level
    )


def test_metadata_and_a_version_file_are_written_without_the_tree(tmp_path):
    start = CALC | {"setup.py": "setup(use_scm_version={'write_to': 'calc/_version.py'})"}
    plan = plan_of(start, version="1.2.3", entry_points="[pytest11]\nit's = calc:a [$x]")
    environment = plan.installation.environment([], [])
    assert environment["setup_files"] == []
    for command in environment["setup"]:
        subprocess.run(command, shell=True, check=True, cwd=tmp_path)
    written = Distribution.at(tmp_path / "calc.egg-info")
    assert written.version == "1.2.3"
    assert [(one.name, one.value) for one in written.entry_points] == [("it's", "calc:a [$x]")]
    assert "__version_tuple__ = (1, 2, 3)" in (tmp_path / "calc/_version.py").read_text()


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


def made(here, start, change):
    history = History(here / "calc")
    history.commit("Start", start)
    history.commit("Fix", change)
    (row,) = rows(cli("new", "t", "--repo", "calc", "--changed-tests", "--json").stdout)
    return row, tomllib.loads((here / "t/task.toml").read_text())


@pytest.mark.slow
def test_one_failure_after_another_is_repaired(here):
    start = {"calc/__init__.py": "import six\nfrom ._version import version\nA = 1"}
    fixed = {"calc/__init__.py": start["calc/__init__.py"].replace("1", "2")}
    test = {"tests/test_a.py": "import calc\ndef test_a(): assert calc.A == 2"}
    row, spec = made(here, start, fixed | test)
    assert row["fail_to_pass"] == ["tests/test_a.py::test_a"]
    assert spec["environment"]["setup_files"] == []
    notes = (here / "t/notes.md").read_text()
    assert "Repair: Added six for the missing module six." in notes
    assert "Repair: Wrote calc/_version.py" in notes


@pytest.mark.slow
def test_one_project_of_several_gets_its_own_dependencies_and_metadata(here):
    code = "import six, importlib.metadata as m\nA = m.version('calc'), 1"
    start = {
        "libs/calc/pyproject.toml": "[project]\nname='calc'\nversion='3'\ndependencies=['six']",
        "libs/calc/src/calc/__init__.py": code,
    }
    change = {
        "libs/calc/src/calc/__init__.py": code.replace("1", "2"),
        "libs/calc/tests/test_a.py": "import calc\ndef test_a(): assert calc.A == ('3', 2)",
    }
    row, _ = made(here, start, change)
    assert row["fail_to_pass"] == ["libs/calc/tests/test_a.py::test_a"]
    assert "Repair" not in (here / "t/notes.md").read_text()


SOURCE = """#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", "%s", -1};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""


@pytest.mark.slow
def test_a_fix_in_c_is_built_and_an_answer_cannot_pass_by_breaking_the_build(here):
    need("cc")
    start = {
        "setup.py": "from setuptools import Extension, setup\n"
        "setup(name='calc', ext_modules=[Extension('fast', ['fast.c'], optional=True)])",
        "fast.c": SOURCE % "wrong",
        "calc.py": "try:\n    from fast import __doc__ as A\nexcept ImportError:\n    A = 'right'",
    }
    test = "import calc\ndef test_a(): assert calc.A == 'right'"
    row, _ = made(here, start, {"fast.c": SOURCE % "right", "tests/test_a.py": test})
    assert (row["fail_to_pass"], row["findings"]) == (["tests/test_a.py::test_a"], [])
    broken = (here / "t/reference.patch").read_text().replace('"right"', "?")
    (here / "broken.patch").write_text(broken)
    (grade,) = rows(cli("grade", "t", "--patch", "broken.patch", "--json").stdout)
    assert [found["code"] for found in grade["findings"]] == ["compile-failed"]


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_a_django_app_becomes_a_task(here, runner):
    settings = "INSTALLED_APPS = []\nSECRET_KEY = 'k'\nLIMIT = 2"
    code = "from django.conf import settings\ndef limit(): return settings.LIMIT"
    start = {"calc.py": f"{code} - 1", "tests/__init__.py": "", "tests/settings.py": settings}
    test = (
        "import calc\nfrom django.test import SimpleTestCase\n"
        "class T(SimpleTestCase):\n    def test_a(self): self.assertEqual(calc.limit(), 2)"
    )
    start |= {"pytest.ini": "[pytest]"} if runner == "pytest" else {}
    row, spec = made(here, start, {"calc.py": code, "tests/test_a.py": test})
    assert (spec["runner"], len(row["fail_to_pass"]), row["findings"]) == (runner, 1, [])


def test_a_tree_that_is_pytest_is_installed_so_that_no_other_pytest_meets_its_pins():
    assert plan_of(name="pytest").installation.level is Level.INSTALLED
