"""Reading a project's requirements and runner, and splitting a commit into a task's trees."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from canonset.model import tree
from canonset.model.tree import File
from canonset.projects import changes
from canonset.projects.python import poetry, requirements
from canonset.projects.python.wanted import wanted as wanted_by


def files_of(texts):
    return {name: File(text.encode()) for name, text in texts.items()}


@pytest.mark.parametrize(
    ("texts", "wanted"),
    [
        (
            {
                "pyproject.toml": """
                    [project]
                    name = "calc"
                    dependencies = ["attrs>=20"]
                    optional-dependencies = { fast = ["numpy"], other = ["scipy"] }
                    [dependency-groups]
                    base = ["calc[fast]"]
                    tests = [{ include-group = "base" }, "mypy", "pytest<7"]
                    dev = ["PyYAML", "sphinx", "pytest-mock"]
                    [tool.pytest.ini_options]
                    addopts = "--cov=calc"
                """
            },
            "PyYAML attrs>=20 numpy pytest<7 pytest-cov pytest-mock",
        ),
        (
            {"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.8"\nrich = "^0.3.1"'},
            "rich<0.4,>=0.3.1",
        ),
        ({"setup.cfg": "[options]\ninstall_requires =\n  # why\n  six\n  toml"}, "six toml"),
        ({"setup.py": "A = ['six']\nsetup(install_requires=A, tests_require=A + ['b'])"}, "b six"),
        (
            {
                "requirements/test.txt": "\ufeff-r more.in\r\n-e .\r\nb==1 \\\r\n  --hash=sha256:0",
                "requirements/more.in": "a  # why",
                "docs/requirements.txt": "sphinx",
            },
            "a b==1",
        ),
    ],
)
def test_a_python_projects_requirements(texts, wanted):
    files = files_of(texts | {"tests/test_a.py": "import yaml"})
    found = sorted(set(map(str, wanted_by(files, requirements.declared(files)))))
    assert found == sorted([*wanted.split(), "pytest"])


@given(st.sampled_from("^~"), st.lists(st.integers(0, 12), min_size=1, max_size=3))
def test_a_range_of_poetrys_holds_its_own_version_and_not_the_next_major(sign, parts):
    version = ".".join(map(str, parts))
    allowed = SpecifierSet(poetry.specifier(sign + version))
    assert version in allowed
    assert str(parts[0] + 1) not in allowed


@given(st.sampled_from(["pyproject.toml", "setup.cfg", "setup.py", "requirements.txt"]), st.text())
def test_no_file_of_a_project_stops_the_reading(name, text):
    files = files_of({name: text})
    assert "pytest" in map(str, wanted_by(files, requirements.declared(files)))


def test_what_no_answer_could_know_is_hidden_and_a_library_is_not():
    before = {
        "pyproject.toml": "[tool.pytest.ini_options]\nmarkers = []",
        "setup.cfg": "[metadata]\nversion = 1",
        "package.json": "{}",
        "tests/data/old.log": "",
    }
    after = {
        "pyproject.toml": "[tool.pytest.ini_options]\nmarkers = ['slow']",
        "setup.cfg": "[metadata]\nversion = 2",
        "package.json": '{"scripts": {"test": "jest --config ./config/j.js"}}',
        "config/j.js": "",
        "vitest.config.ts": "",
        "calc/test_utils.py": "def helper(): pass",
        "calc/test_calc.py": "def test_it(): pass",
    }
    before, after = files_of(before), files_of(after)
    change = changes.split(before, after, changes.test_paths(before, after))
    assert tree.changed(change.start, change.reference) == ["calc/test_utils.py", "setup.cfg"]
    assert change.solved == after
    assert "tests/data/old.log" not in change.start
