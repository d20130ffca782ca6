"""The file that `--environment` names."""

from datetime import date

import pytest
from support import History, cli

from canonset.model.tree import File
from canonset.operations.making.draft import Choices, TaskBuilder, TaskDraft
from canonset.projects import changes
from canonset.projects.detector import Project, Recipe
from canonset.projects.overrides import about_unpinned
from canonset.sources import origin_of

PINNED = ["a==1.2", "a[b] == 1.2 ; os_name == 'posix'", "a==1.2,>=1", "a @ https://example.com/a"]
PINNED += ["a@1.2.3", "@s/a@1.2.3-rc.1", "a@npm:b@1.2.3"]
LOOSE = ["a", "a>=1", "a==1.*", "a; python_version == '3.9'", "@s/a", "a@^1.2.3", "a@1", "a@latest"]


@pytest.mark.parametrize("package", PINNED + LOOSE)
def test_only_an_exact_version_or_an_address_is_a_pin(package):
    assert bool(about_unpinned([package])) == (package in LOOSE)


@pytest.mark.parametrize("words", [("new", "t", "--repo", "calc"), ("mine", "calc", "-o", "t")])
def test_loose_packages_and_unused_tables_get_a_warning(here, words):
    History(here / "calc").commit("Start", {"calc.py": ""})
    (here / "env.toml").write_text("packages = ['a==1', 'six']\n[enviroment]\npython = '3.9'")
    said = cli(*words, "--environment", "env.toml", status=2 if "new" in words else 0).stderr
    assert "env.toml: Not pinned: six. " in said
    assert "[enviroment] is not used" in said
    assert 'did you mean "environment"' in said


def test_a_tasks_notes_name_the_loose_packages_that_it_was_given(here):
    after = {"a.py": File(b"A = 1\n"), "test_a.py": File(b"")}
    change = changes.split({}, after, ["test_a.py"])
    project = Project(change, [date(2025, 1, 1)], environment={"packages": ["six"]})
    builder = TaskBuilder(TaskDraft("T", "Fix.", project), "t", origin_of(here / "t"))
    assert b"Not pinned: six." in builder.files(Choices(Recipe("pytest"), {}))["notes.md"].data
