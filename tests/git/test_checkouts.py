"""Tasks that are committed to git, and checked in a fresh clone."""

import subprocess

import pytest
from support import PYTHON, History, cli, rows, task, write

import canonset
from canonset.model.tree import File
from canonset.operations.exchange.unpack import write_new_task

ATTRIBUTES = "* text=auto\n*.bat eol=crlf\n*.c ident\n*.big filter=shout\n"
ATTRIBUTES += "*.txt working-tree-encoding=ISO-8859-1"
CONVERTED_BY_CHECKOUT = {
    "start/.gitattributes": ATTRIBUTES,
    "start/a.bat": b"a\n",
    "start/a.c": "$Id$",
}
CONVERTED_BY_ADD = {
    "start/.gitattributes": ATTRIBUTES,
    "start/dos.md": b"a\r\n",
    "start/a.big": "quiet",
    "start/latin.txt": b"\xe9",
}
IGNORED = {"start/.gitignore": "data/\n*.pyc", "start/data/kept.csv": "1"}


@pytest.fixture
def history(here, monkeypatch):
    made = History(here / "set")
    made.git("config", "filter.shout.clean", "tr a-z A-Z")
    write(made.folder, {"canonset.toml": ""})
    monkeypatch.chdir(made.folder)
    return made


def clone(history, name, *settings):
    history.git("clone", "-q", *settings, ".", f"../{name}")
    return history.folder.parent / name


def stale():
    (checked,) = rows(cli("check", ".", "--json", status=1).stdout)
    assert checked["state"] == "stale"
    return checked["message"]


def follow(message):
    subprocess.run(message.splitlines()[-1], shell=True, check=True)


def test_a_new_task_comes_through_git_unchanged_whatever_the_settings(here, history):
    awkward = CONVERTED_BY_CHECKOUT | CONVERTED_BY_ADD | IGNORED | {"hidden/lib/a.log": b"\r\n"}
    original = canonset.load_task(task(here / "original", awkward))
    write_new_task(original.files, history.folder / "t")
    write(history.folder, {"t/start/__pycache__/calc.pyc": ""})
    history.git("config", "core.autocrlf", "input")
    history.commit("Add", {".gitignore": "lib/\n*.log\n", ".gitattributes": "* text eol=crlf\n"})
    copy = clone(history, "copy", "-c", "core.autocrlf=true") / "t"
    assert canonset.load_task(copy).files == original.files
    assert not (copy / "start/__pycache__").exists()

    # A project may itself hold tasks, whose guards are then part of its code.
    nested = {**original.files, "start/.gitignore": File((copy / "start/.gitignore").read_bytes())}
    write_new_task(nested, here / "nested")
    assert canonset.load_task(here / "nested").files == nested


def test_a_projects_harmless_settings_are_written_as_they_are(here):
    harmless = {"start/.gitignore": "*.pyc\n", "start/.gitattributes": "*.py diff=python\n"}
    write_new_task(canonset.load_task(task(here / "original", harmless)).files, here / "t")
    assert {name: (here / "t" / name).read_text() for name in harmless} == harmless


def test_check_undoes_what_a_checkout_converted(history, monkeypatch):
    task(history.folder / "my task", CONVERTED_BY_CHECKOUT)
    cli("verify", ".")
    history.commit("Add", {})
    monkeypatch.chdir(clone(history, "copy", "-c", "core.autocrlf=true"))
    message = stale()
    assert "git converted hidden/tests/test_calc.py and" in message
    follow(message)
    cli("check", ".")

    write(history.folder.parent, {"copy/my task/hidden/tests/test_calc.py": "# edited"})
    assert stale() == "changed since its row. Run `canonset verify` on it"


@pytest.mark.parametrize(
    ("more", "says"),
    [
        ({}, "left out start/data/kept.csv, as a .gitignore told it to, and converted start/a.big"),
        ({"start/large": "x" * 300_000}, "`git add` ignored or converted some of its files"),
    ],
    ids=["small", "too large for its row"],
)
def test_check_cures_what_git_add_lost(history, monkeypatch, more, says):
    task(history.folder / "t", CONVERTED_BY_ADD | IGNORED | more)
    cli("verify", ".")
    history.commit("Add", {})
    monkeypatch.chdir(clone(history, "copy"))
    message = stale()
    assert says in message
    monkeypatch.chdir(history.folder)
    follow(message)
    history.commit("Cure", {})
    monkeypatch.chdir(clone(history, "second", "-c", "core.autocrlf=true"))
    follow(stale())
    cli("check", ".")


def test_git_is_not_blamed_for_a_committed_edit(history):
    task(history.folder / "t", IGNORED | {"start/data/kept.csv": None})
    cli("verify", ".")
    history.commit("Add", {"t/statement.md": PYTHON["statement.md"] + "Mend it.\n"})
    assert stale() == "changed since its row. Run `canonset verify` on it"
