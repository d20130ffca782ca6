"""Small projects in memory, for the tests of detection."""

import textwrap
from datetime import date

from canonset.model.tree import File
from canonset.projects import changes
from canonset.projects.detector import Project
from canonset.projects.python.plan import Plan, Revisions
from canonset.projects.python.requirements import declared

DAY = date(2022, 6, 1)
TEST = "def test_it(): pass"
CALC = {
    "pyproject.toml": "[project]\nname = 'calc'\ndependencies = ['six==1.0']",
    "calc/__init__.py": "",
}
FIX = {"calc/core.py": "", "tests/test_core.py": TEST}
PYTHONS = ["3.8", "3.9", "3.10", "3.11"]
EXTENSION = {"setup.py": "setup(name='calc', ext_modules=[])", "calc/_fast.c": ""}


def files_of(texts):
    """A tree of these texts, without their indentation. None stands for no file."""
    given = {name: text for name, text in texts.items() if text is not None}
    return {name: File(textwrap.dedent(text).encode()) for name, text in given.items()}


def project_of(start, change=FIX, **more):
    before, after = files_of(start), files_of(start | change)
    return Project(changes.split(before, after, changes.test_paths(before, after)), [DAY], **more)


def plan_of(start=CALC, change=FIX, revisions=None, environment=None, **facts):
    project = project_of(start, change, environment=environment or {})
    found = declared(project.change.solved)
    vars(found).update(facts)
    return Plan(project, revisions or Revisions(), [], PYTHONS, "3.10", found, found)
