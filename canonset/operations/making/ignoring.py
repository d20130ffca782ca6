"""Choosing the tests that a new task lists under `ignore`, each with its reason."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

from canonset.guest.selection import expression
from canonset.kinds.repo.published import Spellings
from canonset.model.run import FAILING, Matrix, Outcome, Run
from canonset.model.tree import Tree
from canonset.projects.changes import SplitChange

_UNSTABLE_ID = "has an id that changes from run to run"
_NUMBER = re.compile(r"0x[0-9a-f]+|[0-9a-f]{8}[0-9a-f-]*|\d+")
_DATE_FORMATS = ("%Y-%m-%d", "%m-%d-%Y", "%d-%m-%Y", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%d %b %Y")


def deleted(change: SplitChange) -> dict[str, str]:
    return {_literal(path): "the change deletes it" for path in change.deleted_tests}


def unusable(rounds: Sequence[Matrix], own: Collection[str]) -> dict[str, str]:
    """The tests that could not judge an answer, as patterns. `own` are the change's own tests.

    An own test is never ignored for being unstable, since the task would then lose its point. If
    nothing is fail-to-pass, an own test that fails is kept too, so that the row shows why.
    """
    matrix = rounds[-1]
    return {
        **always_failing(matrix, kept=() if matrix.fail_to_pass else own),
        **{_literal(name): why for name, why in flaky(rounds).items() if name not in own},
        **_unstable_ids(matrix, own),
    }


def always_failing(matrix: Matrix, kept: Collection[str] = ()) -> dict[str, str]:
    return {_literal(name): why for name, why in _always_failing(matrix) if name not in kept}


def fails_alike(name: str, runs: Sequence[Run]) -> bool:
    """Whether this test or file ends in the same way, and with the same message, in all runs."""
    outcomes = [run.outcome(name) for run in runs]
    # A timeout's message gives the limit, which may differ.
    return len({(one.status, one.cause == "timeout" or _message(one)) for one in outcomes}) == 1


def flaky(rounds: Sequence[Matrix]) -> dict[str, str]:
    """The tests that gave different results on the same code, each with the evidence."""
    seen: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in (row for matrix in rounds for row in matrix.rows):
        seen[row.test, "the reference"].update(dict.fromkeys(one.status for one in row.reference))
        # It does not matter how a test fails on the starting code.
        before = "fail" if row.start.status in FAILING else row.start.status
        seen[row.test, "the starting code"][before] = None
    return {
        test: f"is flaky: it gives {', then '.join(statuses)} on {code}"
        for (test, code), statuses in reversed(seen.items())
        if len(statuses) > 1 and "missing" not in statuses
    }


def unpublished(matrix: Matrix, lists: Mapping[str, list[str]], files: Tree) -> dict[str, str]:
    """The tests that the reference breaks, and that a data set's own lists do not require."""
    broken = {
        row.test: row.reference[0]
        for row in matrix.rows
        if row.start.status == "pass" and all(one.status in FAILING for one in row.reference)
    }
    if not broken or "pass_to_pass" not in lists:
        return {}
    spellings = Spellings(matrix.tests, files)
    listed = {test for ids in lists.values() for name in ids for test in spellings.tests_of(name)}
    if not listed:
        return {}  # The ids may be spelled in an unknown way, so they cannot show what is left out.
    why = "passes before the change and fails after it, and the published lists leave it out"
    return {
        _literal(test): f"{why}: {_message(outcome)}"
        for test, outcome in broken.items()
        if test not in listed
    }


def _always_failing(matrix: Matrix) -> Iterator[tuple[str, str]]:
    if not matrix.fail_to_pass and not matrix.pass_to_pass:
        return  # The environment is broken, and the row must say so.
    runs = (matrix.start, *matrix.references)
    for row in matrix.rows:
        # A test that the start does not reach, or skips, has no more to say than one that fails.
        if row.start.status != "pass" and all(one.status in FAILING for one in row.reference):
            when = "before and after" if row.start.status in FAILING else "after"
            yield row.test, f"fails {when} the change: {_message(row.reference[0])}"
    ran = {row.test.partition("::")[0] for row in matrix.rows}
    for scope, outcome in matrix.references[0].broken.items():
        if scope and scope not in ran and all(scope in run.broken for run in runs):
            yield scope, f"fails before and after the change: {_message(outcome)}"


def _unstable_ids(matrix: Matrix, own: Collection[str]) -> dict[str, str]:
    if any(
        run.incomplete or run.broken != matrix.references[0].broken for run in matrix.references
    ):
        return {}  # A test may then be missing only because the run did not reach it.
    first, second = (run.tests.keys() for run in matrix.references)
    today = [datetime.now(UTC).strftime(form) for form in _DATE_FORMATS]
    dated = {test for test in first & second if any(day in test for day in today)}
    sides = [
        [test for test in side if test not in own] for side in (first - second, second - first)
    ]
    patterns = [*_covering(*sides), *(_without_numbers(test) for test in dated if test not in own)]
    spares_own = (p for p in patterns if not any(map(re.compile(expression([p])).match, own)))
    return dict.fromkeys(sorted(spares_own), _UNSTABLE_ID)


def _covering(first: Iterable[str], second: Iterable[str]) -> set[str]:
    """Narrow patterns for the ids that only one of two runs gave, and for their like to come."""
    shapes = [{test: _without_numbers(test) for test in side} for side in (first, second)]
    shared = {*shapes[0].values()} & {*shapes[1].values()}
    return {
        shape if shape in shared else _without_parameters(test)
        for side in shapes
        for test, shape in side.items()
    }


def _without_numbers(test: str) -> str:
    name, bracket, parameters = test.partition("[")
    if not bracket:
        name, bracket, parameters = test.rpartition("::")
    return _literal(name) + bracket + _NUMBER.sub("*", _literal(parameters))


def _without_parameters(test: str) -> str:
    """Every case of a parametrised test, or else every test in the same suite."""
    name, bracket, _ = test.partition("[")
    suite = test.rpartition("::")[0]
    return _literal(name if bracket else suite if "::" in suite else test)


def _literal(name: str) -> str:
    """The narrowest `ignore` pattern that matches this test id."""
    return name.replace("*", "?")


def _message(outcome: Outcome) -> str:
    return re.sub(r"0x[0-9a-f]{6,}", "0x...", outcome.message[:200]) or outcome.status
