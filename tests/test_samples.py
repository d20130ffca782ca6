"""The sample tasks, and their record."""

import pytest
from audit_support import audit_with
from support import ROOT, cli, verify_with

import canonset
from canonset.environments.lab import Lab
from canonset.record import fingerprint

RECORDED = {row.id: row for row in canonset.read_record(ROOT / "samples.jsonl")}
FOLDERS = sorted(path.parent for path in ROOT.glob("tasks/*/task.toml"))


def test_the_record_matches_the_tasks():
    cli("check", ROOT / "tasks", "--strict", "--record", ROOT / "samples.jsonl")
    assert {row.environment.sandbox for row in RECORDED.values()} == {"docker"}


def test_the_sample_bank_gives_its_recorded_rows(sandbox):
    words = [ROOT / "tasks/functions.jsonl", "--record", ROOT / "samples.jsonl"]
    cli("check", *words, "--rerun", "--sandbox", sandbox)
    cli("check", *words, "--rerun", "--sandbox", sandbox, "--cold")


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
def test_warm_and_cold_both_give_the_recorded_matrix(lab, sandbox, folder):
    recorded = fingerprint(RECORDED[folder.name])
    assert fingerprint(verify_with(lab, folder)) == recorded
    with Lab(jobs=2, sandbox=sandbox, cold=True) as cold:
        assert fingerprint(verify_with(cold, folder)) == recorded


def test_a_sample_has_no_survivor_but_the_one_that_it_marks(labs):
    [row] = audit_with(labs("auto"), ROOT / "tasks/code-01")
    assert (row.findings, row.notes, row.mutants.equivalent) == ([], [], 1)
