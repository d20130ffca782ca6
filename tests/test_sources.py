"""Finding the tasks beneath a folder."""

from support import bank, cli, task, write

import canonset


def ids(folder):
    return [one.id for one in canonset.load_tasks(folder)]


def test_a_group_of_tasks_may_have_the_name_of_a_tasks_part(tmp_path):
    task(tmp_path / "folders/hidden/a")
    task(tmp_path / "folders/public/b")
    bank(tmp_path / "banks/cases", {})
    assert ids(tmp_path) == ["al-000", "a", "b"]


def test_a_task_without_its_task_toml_is_still_found(tmp_path):
    task(tmp_path / "a", {"task.toml": None})
    task(tmp_path / "b", {"task.toml": None, "statement.md": None, "start/cases/1.json": "[]"})
    assert ids(tmp_path) == ["a", "b"]


def test_prune_keeps_the_rows_of_tasks_beside_such_a_folder(here):
    for name in ("one/a", "two/b"):
        task(here / name, {"task.toml": ""})
    cli("verify", "one", "two", status=1)
    write(here, {"cases/notes.txt": ""})
    cli("verify", "one", "--prune", status=1)
    assert [row.id for row in canonset.read_record()] == ["a", "b"]
