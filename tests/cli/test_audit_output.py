"""What `audit` calls a task."""

import pytest

from canonset.cli import audit_output
from canonset.model.audit import Audit
from canonset.operations.audit.run import Audited


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({}, "clean"),
        ({"stability": {"repeats": 2, "untried": 22}}, "partial"),
        ({"untried_names": 1}, "partial"),
        ({"mutants": {"caught": 3, "untried": 1}}, "partial"),
    ],
)
def test_a_task_is_clean_only_if_nothing_was_left_out(capsys, fields, state):
    audited = Audited(Audit(id="t", **fields), "t")
    assert audit_output.audits([audited], 1, (), as_json=False, strict=True, verbose=False) == 0
    assert f"1 task: 1 {state}," in capsys.readouterr().out


@pytest.mark.parametrize("evidence", ["", "f(1) gives 0, not 2"])
def test_suggest_is_offered_only_if_a_survivor_has_evidence(capsys, evidence):
    survivor = {"id": "m", "description": "", "diff": "", "evidence": evidence}
    audited = Audited(Audit(id="t", survivors=[survivor]), "t")
    audit_output.audits([audited], 1, (), as_json=False, strict=False, verbose=False)
    assert ("With --suggest" in capsys.readouterr().out) == bool(evidence)
