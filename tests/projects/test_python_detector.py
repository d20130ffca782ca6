"""The first guess for a Python project: its interpreter, its tests and what is installed."""

import subprocess
from datetime import date
from importlib.metadata import Distribution

import pytest
from support.projects import CALC, DAY, EXTENSION, FIX, TEST, files_of, plan_of, project_of

from canonset.projects.python import interpreters
from canonset.projects.python.detector import PythonDetector
from canonset.projects.python.installing import Level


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


def test_a_tree_that_is_pytest_is_installed_so_that_no_other_pytest_meets_its_pins():
    assert plan_of(name="pytest").installation.level is Level.INSTALLED
