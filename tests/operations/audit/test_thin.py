"""Statements that say too little, and short ones that say enough."""

import pytest
from support import BUGGY, FIXED

from canonset.model.tree import File
from canonset.mutants import ChangedFile
from canonset.operations.audit import thin
from canonset.operations.exchange.instances.drafts import _NO_STATEMENT

DOCUMENTED = 'def clamp(x, lo, hi):\n    """Keep x between lo and hi."""\n    return max(lo, x)\n'


def is_thin(statement, old=BUGGY, path="calc.py", others=()):
    start = {name: File(text.encode()) for name, text in {path: old, **dict(others)}.items()}
    change = ChangedFile(path, old.encode(), FIXED.encode())
    return [found.code for found in thin.examine(statement, start, [change])] == ["thin-statement"]


@pytest.mark.parametrize(
    "statement",
    [
        "fix clamp\n",
        "# Fix clamp\n\nFix clamp\n",
        "Fix `clamp`.",
        "Fix #123",
        "Handle edge case in parser (#88)",
        "fix(calc): upper bound",
        "Fix upper bound\n\nCloses #4\nSigned-off-by: A Person <a@example.org>\n",
        "Improve bounds\n\nSee https://example.org/issues/4",
        "Fix inconsistent exception type in response.json() method (#5856)",
        "Added _external support to url_for",
        "Implement `clamp`.",
        "clamp is broken",
        "clamp doesn't work",
        "clamp upper bound",
        "PROJ-123",
        "TODO",
        "3f786850e387550fdab836ed7e6dc881de23001b",
        "修复 clamp",
        _NO_STATEMENT,
    ],
)
def test_a_commit_subject_is_thin(statement):
    assert is_thin(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "Return twice x.",
        "`clamp` ignores its upper bound.",
        "clamp ignores hi (#12)",
        "Fix clamp so that it respects hi",
        "Fix clamp: never exceed hi",
        "Fix the off-by-one error in `clamp`.",
        "clamp(9, 0, 5) == 5",
        "Add `fee(age)` to calc.py: 0 under 12, and 5 from then on.",
        "Write a function to swap two numbers.",
        "Implement binary search in calc.py.",
        "Reverse the string",
        "Add a function to reverse a string",
        "Fix clamp to cap x at hi",
        "A correct clamp stays below hi",
        "Square x",
        "clamp忽略了上限。",
        "上限を無視しないようにする",
        "Die obere Grenze wird ignoriert.",
    ],
)
def test_a_short_statement_may_be_complete(statement):
    assert not is_thin(statement)


@pytest.mark.parametrize("statement", ["Add two numbers", "Double x", "Implement quicksort", "a+b"])
def test_an_exercise_needs_fewer_words_than_a_change(statement):
    assert not is_thin(statement, path="solution.py")
    assert is_thin("Solve the problem.", path="solution.py")


def test_the_starting_code_may_specify_the_work():
    assert not is_thin("fix clamp", DOCUMENTED)
    assert not is_thin("See SPEC.md", others={"SPEC.md": "Keep x between lo and hi."})
    stub = "/** Keeps x between lo and hi. */\nexport const clamp = (x) => {};\n"
    assert not is_thin("Implement clamp", stub, "calc.js")
    # In a large project most functions have a docstring, and nothing says which one to read.
    assert is_thin("Fix #123", DOCUMENTED, others={"big.py": "x = 1\n" * 5000})
