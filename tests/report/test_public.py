"""What a public site must not say, and whose files lie in the folder."""

import gzip
import shutil
from base64 import b64decode
from pathlib import Path

import pytest
from support import write
from support.report import (
    AUDIT,
    SECRET,
    SECRET_NUMBER,
    contents,
    copy_of_the_set,
    downloaded,
    report,
    results,
    run,
    save,
    text,
)


@pytest.fixture(autouse=True)
def _in_the_set(runtimes, tmp_path_factory, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_of_the_set(tmp_path / "set", runtimes("auto"), tmp_path_factory))


def leaks():
    marks = [SECRET.encode(), b"%d" % SECRET_NUMBER, b"%d" % (2 * SECRET_NUMBER), b"test_high"]
    packed = Path("site/assets/data-set.js").read_text().split('"')[-2]
    found = [*contents("site").items(), (Path("packed"), gzip.decompress(b64decode(packed)))]
    return {p.name for p, data in found if any(mark in bytes(p) + data for mark in marks)}


def test_a_public_site_holds_no_answer_even_where_a_private_one_stood():
    shutil.copytree("tasks/clamp", "tasks/dropped")
    report(*results())
    assert leaks() >= {f"{name}.html" for name in ("clamp", "broken", "echo", "al-000", "dropped")}
    assert leaks() >= {"tasks.jsonl", "packed"}

    shutil.rmtree("tasks/dropped")
    report(*results(), "--public")
    assert leaks() == set()
    assert downloaded() == ["al-000", "clamp", "echo"]
    assert "test 1 fail → pass fail pass pass" in text("tasks/clamp")
    assert "return max(lo, x)" in text("tasks/clamp")
    assert "visible/example Inputshown" in text("tasks/echo")
    assert "Invalid Not proven. Its check found reference-fails" in text("tasks/broken")


def test_a_public_site_leaves_out_a_start_or_a_statement_that_may_be_the_answer():
    write(Path("tasks/broken"), {"start/calc.py": SECRET})
    leak = {"code": "answer-leak", "level": "warning", "message": ""}
    report("--public", "--audit", save(Path("a.jsonl"), AUDIT | {"findings": [leak]}))
    assert leaks() == set()
    assert "ignores its" not in text("tasks/clamp")
    assert downloaded() == ["al-000", "echo"]


def test_practice_cannot_be_public():
    assert "Drop one of them" in report("--public", "--practice", status=2)
    assert not Path("site").exists()


def test_the_users_files_are_kept_and_never_replaced():
    own = {"CNAME": "example.com", "tasks/mine.html": "mine", "assets/logo.svg": "<svg/>"}
    write(Path("site"), own)
    report()
    report("--public")
    assert {name: Path("site", name).read_text() for name in own} == own

    write(Path("site"), {"index.html": "my own front page"})
    before = contents("site")
    assert "site/index.html is in the way" in report(status=2)
    assert contents("site") == before


@pytest.mark.parametrize("name", ["tasks/clamp.html", "tasks.jsonl", "assets/data-set.js"])
def test_a_copy_of_a_private_file_stops_a_public_site(name):
    report()
    Path("site/copy.gz").write_bytes(gzip.compress(Path("site", name).read_bytes()))
    before = contents("site")
    assert "site/copy.gz shows answers" in report("--public", status=2)
    assert contents("site") == before


def test_nothing_outside_the_folder_is_touched():
    report()
    Path("site/tasks").rename("moved")
    Path("site/tasks").symlink_to("../moved")
    before = contents("moved")
    assert "needs a plain folder" in report("--public", status=2)
    Path("site/.canonset-site").write_text(f"{'0' * 64}  ../moved/clamp.html\n")
    assert "must be relative and stay inside" in report(status=2)
    assert contents("moved") == before


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["tasks/clamp/start/site"], "is an input of this command, or lies in one"),
        ([".", "--public"], "would be published with the site"),
        (["tasks/../a-file"], "is not a folder"),
        (["a-file/site"], "cannot write a-file/site"),
    ],
)
def test_a_folder_that_cannot_hold_the_site_is_refused(words, complaint):
    Path("a-file").touch()
    before = contents(".")
    assert complaint in run("report", "tasks", "-o", *words, status=2)
    assert contents(".") == before
