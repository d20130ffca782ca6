"""Comparing a proof with the lists that a data set published for the same task."""

from collections import defaultdict
from collections.abc import Iterator

from canonset.kinds.repo.spec import Published
from canonset.model.findings import Code, Finding, finding
from canonset.model.matrix import Matrix
from canonset.model.text import count

_F2P, _P2P = "fail-to-pass", "pass-to-pass"


def differences(published: Published, matrix: Matrix) -> Iterator[Finding]:
    statuses = {
        row.test: " / ".join(outcome.status for outcome in (row.start, *row.reference))
        for row in matrix.rows
    }
    proven = dict.fromkeys(matrix.fail_to_pass, _F2P) | dict.fromkeys(matrix.pass_to_pass, _P2P)
    spellings = defaultdict(list)
    for test in statuses:
        for spelling in _spellings(test):
            spellings[spelling].append(test)

    unlisted = dict(proven)
    for claim, names in ((_F2P, published.fail_to_pass), (_P2P, published.pass_to_pass)):
        for name in names:
            tests = [name] if name in statuses else spellings.get(name, [])
            if not tests:
                yield finding(Code.LIST_DIFFERS, f"{name} is published as {claim}, but did not run")
            elif name not in statuses and tests[0].startswith(f"{name} "):
                stands_for = f"stands for {count(len(tests), 'test')}, such as {tests[0][:200]}"
                yield finding(Code.ID_CUT, f"{name} is cut at a space, and {stands_for}")
            for test in tests:
                unlisted.pop(test, None)
                if proven.get(test) != claim:
                    here = f"is {proven[test]}" if test in proven else f"gives {statuses[test]}"
                    yield finding(Code.LIST_DIFFERS, f"{test} is published as {claim}, but {here}")
    for test, role in unlisted.items():
        yield finding(Code.LIST_DIFFERS, f"{test} is {role}, but is in no published list")


def _spellings(test: str) -> set[str]:
    """The forms that a log parser may have given an id: cut at a space, or without its file."""
    file, *titles = test.split("::")
    joined = (" > ".join([file, *titles]), " > ".join(titles), " ".join(titles))
    return {test.partition(" ")[0], *titles[-1:], *joined}
