"""The two promises: what a release wrote still opens, and what it offered is still offered.

releases/ has a folder for each release, written by that release: 0.1.0 is commit 7ebc65f. Nothing
in it may be edited to make a test pass. add_release.py adds the next one.
"""

import json
import shutil
from pathlib import Path

import pytest
from compatibility import interface
from support import cli, rows
from support.report import Page

import canonset

RELEASES = sorted(Path(__file__).with_name("releases").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path, monkeypatch):
    """The release's own folder. The current folder is a copy, which a test may change."""
    shutil.copytree(request.param, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return request.param


def read(path):
    return rows(Path(path).read_text(encoding="utf-8"))


def states(*words):
    return {row["id"]: row["state"] for row in rows(cli(*words, "--json").stdout)}


def all_current(release):
    return {row["id"]: "current" for row in read(release / "set/samples.jsonl")}


def contains(new, old):
    """Whether `new` has all that `old` has. An object may have gained fields."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


def lost(release, part, today, command=None):
    """What the release offered and today's code does not."""
    promised = json.loads((release / "interface.json").read_text())[part]
    promised = promised[command] if command else promised
    assert promised
    return sorted(set(promised) - set(today))


def test_its_tasks_keep_their_digests(release):
    tasks = list(canonset.load_tasks("set"))
    recorded = {row["id"]: row["digest"] for row in read("set/samples.jsonl")}
    assert {task.id: task.digest for task in tasks} == recorded
    assert {task.kind for task in tasks} >= {"repo", "function", "stdio"}


@pytest.mark.parametrize("name", ["set/samples.jsonl", "export.jsonl"])
def test_its_rows_open_whole(release, name):
    opened = [row.model_dump(mode="json") for row in canonset.read_record(name)]
    assert contains(opened, read(name))


def test_its_grades_open_whole(release):
    written = read("grades.jsonl")
    opened = [canonset.Grade.model_validate(row).model_dump(mode="json") for row in written]
    assert contains(opened, written)


def test_every_row_of_its_record_is_current(release):
    assert states("check", "set", "--strict") == all_current(release)


def test_its_export_imports_to_the_same_tasks(release):
    cli("import", "jsonl", "export.jsonl", "-o", "imported")
    assert states("check", "imported", "--record", "set/samples.jsonl") == all_current(release)
    assert Path("imported/clamp/start/clamp.py").is_symlink()
    assert Path("imported/clamp/start/run.sh").stat().st_mode & 0o100


def test_its_grades_and_its_audit_reach_a_report(release):
    results = ("--grades", "grades.jsonl", "--audit", "audit.jsonl")
    assert states("report", "set", "-o", "site", *results) == all_current(release)
    shown = " ".join(Page(path).text for path in Path("site").rglob("*.html"))
    survivors = [one["description"] for row in read("audit.jsonl") for one in row["survivors"]]
    assert survivors
    assert [text for text in survivors if text not in shown] == []
    assert [row["model"] for row in read("grades.jsonl") if row["model"] not in shown] == []


def test_a_new_verify_leaves_its_record_byte_for_byte(release, sandbox):
    cli("verify", "set", "--sandbox", sandbox)
    assert Path("set/samples.jsonl").read_bytes() == (release / "set/samples.jsonl").read_bytes()


def test_grade_resumes_from_its_grades_file(release, here):
    """A grade is reused only under the same version and environment, and is else made again."""

    def environments(record):
        keys = ("sandbox", "image_id", "runtime", "packages")
        return {row["id"]: [row["environment"][key] for key in keys] for row in read(record)}

    cli("verify", "set", "--record", "today.jsonl")
    then, now = environments("set/samples.jsonl"), environments("today.jsonl")
    written = read("grades.jsonl")
    # No run gives this finding, so a row that still has it was reused. The last row is left to do.
    mark = {"code": "patch-repaired", "level": "warning", "message": "from the file"}
    marked = [json.dumps(row | {"findings": [mark]}) + "\n" for row in written[:-1]]
    Path("grades.jsonl").write_text("".join(marked))

    words = ("--predictions", "answers.jsonl", "--record", "today.jsonl", "-o", "grades.jsonl")
    cli("grade", "set", *words)
    graded = read("grades.jsonl")
    for field in ("id", "model", "outcome", "cause", "digest"):
        assert [row[field] for row in graded] == [row[field] for row in written]
    is_same_version = release.name == canonset.__version__
    reusable = [is_same_version and then[row["id"]] == now[row["id"]] for row in written[:-1]]
    assert [mark in row["findings"] for row in graded] == [*reusable, False]


def test_its_commands_and_flags_remain(release):
    assert lost(release, "flags", interface.flags()) == []


def test_its_python_names_and_signatures_remain(release):
    assert lost(release, "python", interface.python_names(release)) == []


@pytest.mark.parametrize("command", interface.JSON_COMMANDS)
def test_its_json_fields_remain(release, here, command):
    if command == "clean":
        cli("verify", "set/clamp")  # An empty cache would give `clean` nothing to list.
    assert lost(release, "json", interface.json_fields(command, here), command) == []
