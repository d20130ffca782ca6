"""Removing the answers from a task's page.

The page is rebuilt from the fields named here, so a new field of a row or an audit stays private.
No free text from a run is kept: a failure's message quotes expected values, a test's id holds its
parameters, and a wrong solution's name reveals what the tests look for.
"""

from canonset.kinds.view import TaskView
from canonset.model.answer import Grade
from canonset.model.audit import Audit
from canonset.model.findings import Finding
from canonset.model.row import CaseResult, Row, RunLog, TestResult
from canonset.report.page import TaskPage


def redacted(private: TaskPage) -> TaskPage:
    return TaskPage(
        id=private.id,
        kind=private.kind,
        title=private.title,
        metadata=private.metadata,
        state=private.state,
        reason=private.reason,
        findings=list(dict.fromkeys(map(_finding, private.findings))),
        proof=private.proof and _row(private.proof, private.view.open_tests),
        view=_view(private),
        audit=private.audit and Audit(id=private.id, mutants=private.audit.mutants),
        has_stale_audit=private.has_stale_audit,
        grades=[Grade(id=one.id, model=one.model, outcome=one.outcome) for one in private.grades],
    )


def _view(private: TaskPage) -> TaskView:
    shown = private.view
    if private.gives_itself_away:
        return TaskView(suffixes=shown.suffixes)
    # Only a proof shows that the starting code is not the answer already.
    start = shown.start if private.is_proven else {}
    return TaskView(shown.statement, shown.suffixes, start, shown.examples)


def _finding(found: Finding) -> Finding:
    return Finding(code=found.code, level=found.level, message="")


def _row(row: Row, open_tests: frozenset[str]) -> Row:
    numbers = {test.id: f"test {number}" for number, test in enumerate(row.tests, 1)}

    def name(test: str) -> str:
        return test if test in open_tests else numbers.get(test, "test")

    def log(run: RunLog) -> RunLog:
        cases = [CaseResult(id=name(c.id), status=c.status, seconds=c.seconds) for c in run.cases]
        return RunLog(
            role=run.role, exit_code=run.exit_code, seconds=run.seconds, output="", cases=cases
        )

    return Row(
        id=row.id,
        kind=row.kind,
        title="",
        digest=row.digest,
        verdict=row.verdict,
        findings=[],
        fail_to_pass=list(map(name, row.fail_to_pass)),
        pass_to_pass=list(map(name, row.pass_to_pass)),
        tests=[TestResult(id=name(t.id), start=t.start, reference=t.reference) for t in row.tests],
        runs=list(map(log, row.runs)),
        environment=row.environment,
        checked_at=row.checked_at,
    )
