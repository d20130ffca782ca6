"""What a run says about a wrong answer."""

from collections.abc import Iterable
from typing import Literal

from canonset.model.run import FAILING, Run, shortfall

MutantResult = Literal["caught", "missed", "timeout", "unviable", "equivalent"]


def result_of(run: Run, required: Iterable[str]) -> MutantResult:
    if not shortfall(required, run):
        return "missed"
    failures = [one for one in (*run.tests.values(), *run.scopes.values()) if one.status in FAILING]
    if run.limit.endswith("_seconds") or (failures and failures[0].cause == "timeout"):
        return "timeout"
    if run.build_error:
        return "unviable"
    has_run = {
        test.partition("::")[0] for test, one in run.tests.items() if one.status != "missing"
    }
    unloaded = [scope for scope in run.broken if "::" not in scope and scope not in has_run]
    return "unviable" if unloaded else "caught"
