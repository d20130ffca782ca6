"""The sample tasks, and their record."""

import pytest
from markdown_it import MarkdownIt
from support import ROOT, cli, verify_with
from support.audit import audit_with

import canonset
from canonset.record import fingerprint
from canonset.runtime import Runtime

RECORDED = {row.id: row for row in canonset.read_record(ROOT / "samples.jsonl")}
FOLDERS = sorted(path.parent for path in ROOT.glob("tasks/*/task.toml"))


def test_the_record_matches_the_tasks():
    cli("check", ROOT / "tasks", "--strict", "--record", ROOT / "samples.jsonl")
    assert {row.environment.sandbox for row in RECORDED.values()} == {"docker"}


@pytest.mark.slow
def test_the_sample_bank_gives_its_recorded_rows(sandbox):
    words = [ROOT / "tasks/functions.jsonl", "--record", ROOT / "samples.jsonl"]
    cli("check", *words, "--rerun", "--sandbox", sandbox)
    cli("check", *words, "--rerun", "--sandbox", sandbox, "--cold")


def test_no_wrapped_line_of_a_statement_is_taken_for_a_list():
    for folder in FOLDERS:
        blocks = MarkdownIt().parse((folder / "statement.md").read_text(encoding="utf-8"))
        paragraph_ends = {block.map[1] for block in blocks if block.type == "paragraph_open"}
        lists = [block for block in blocks if block.type.endswith("list_open") and not block.level]
        assert paragraph_ends.isdisjoint(block.map[0] for block in lists), folder


def test_the_retry_task_has_its_known_answer():
    row = RECORDED["code-03"]
    assert [test.rpartition("::")[2] for test in row.fail_to_pass + row.pass_to_pass] == [
        "test_raises_after_the_last_attempt",
        "test_does_not_retry_other_errors",
        "test_delay_is_capped",
        "test_returns_first_success",
        "test_retries_then_succeeds",
    ]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
@pytest.mark.slow
def test_it_gives_its_recorded_matrix(runtimes, folder):
    """The record is from Docker, so this holds the two sandboxes to each other."""
    assert fingerprint(verify_with(runtimes("auto"), folder)) == fingerprint(RECORDED[folder.name])


@pytest.mark.parametrize("name", ["code-01", "code-03", "code-12"])
def test_cold_gives_the_same(runtimes, sandbox, name):
    with Runtime(jobs=2, sandbox=sandbox, cold=True) as cold:
        assert fingerprint(verify_with(cold, ROOT / "tasks" / name)) == fingerprint(RECORDED[name])


@pytest.mark.slow
def test_a_sample_has_no_survivor_but_the_one_that_it_marks(runtimes):
    [row] = audit_with(runtimes("auto"), ROOT / "tasks/code-01")
    assert (row.findings, row.notes, row.mutants.equivalent) == ([], [], 1)
