"""What counts as giving the answer away."""

import pytest

from canonset import mutants
from canonset.model.tree import File
from canonset.operations.audit import leaks

OLD = "def clamp(x, lo, hi):\n    return max(lo, x)\n"
FIX = "return min(hi, max(lo, x))"
NEW = f"""\
def clamp(x, lo, hi, strict=False):
    if lo > hi:
        raise ValueError(f"empty range: {{lo}}", lo, hi)
    middle = (lo + hi) / 2 + x * 0
    {FIX}
"""


def found(statement="", **others):
    start = {"calc.py": OLD} | {
        name.replace("__", "/").replace("_py", ".py"): text for name, text in others.items()
    }
    trees = [
        {p: File(t.encode()) for p, t in one.items()} for one in (start, start | {"calc.py": NEW})
    ]
    changes = mutants.changes(*trees, lambda _: False)
    return [f.message.split(" gives")[0] for f in leaks.examine(statement, trees[0], changes)]


@pytest.mark.parametrize(
    "quote",
    [f"    {FIX}", f"+    {FIX}", f"> {FIX}  # works", f"Try `{FIX}`.", FIX.replace(", ", ",")],
)
def test_a_line_of_the_fix_in_the_statement(quote):
    assert found(f"It is broken.\n{quote}\n") == ["line 2 of the statement"]


@pytest.mark.parametrize(
    "statement",
    [
        "def clamp(x, lo, hi, strict=False):",
        "The result is `min(hi, max(lo, x))`.",
        f"It should {FIX} for any x.",
        "middle = (lo + hi) / 2 + x * 0",
        'raise ValueError(f"empty range: {lo}", lo, hi)',
        "if lo > hi:",
        OLD,
    ],
)
def test_a_signature_a_formula_or_the_old_code_is_no_leak(statement):
    assert found(statement) == []


def test_the_fix_in_the_starting_tree():
    assert found(other_py=f"x = 1\n# {FIX}\n") == ["line 2 of start/other.py"]
    assert found(TODO=f"{FIX}\n") == ["line 1 of start/TODO"]
    assert found(build__calc_py=NEW) == ["line 5 of start/build/calc.py"]


def test_what_the_code_already_does_elsewhere_is_its_idiom():
    assert found(FIX, other_py=f"def limit(x, lo, hi):\n    {FIX}\n") == []
