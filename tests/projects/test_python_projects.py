"""`new` on whole Python projects, with their real packages."""

import tomllib

import pytest
from support import History, cli, need, rows

pytestmark = pytest.mark.slow


def made(here, start, change):
    history = History(here / "calc")
    history.commit("Start", start)
    history.commit("Fix", change)
    (row,) = rows(cli("new", "t", "--repo", "calc", "--changed-tests", "--json").stdout)
    return row, tomllib.loads((here / "t/task.toml").read_text())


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
