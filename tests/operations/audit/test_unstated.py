"""Tasks whose tests need a name or a message that the statement does not give."""

import pytest
from support import NODE_IMPORTS, codes, messages, need, task
from support.audit import audit_with


@pytest.fixture
def audit(runtimes):
    return lambda path, **options: audit_with(runtimes("auto"), path, **options)[0]


GUESSWORK = {
    "start/calc.py": "def clamp(x, lo, hi):\n    return max(lo, x)\n",
    "reference/calc.py": """
        class BoundsError(ValueError):
            pass

        def helper(x):
            return x

        def clamp(x, lo, hi, wrap=None):
            if lo is None:
                raise BoundsError(f"a bound is absent, and {x} has nowhere to go")
            return min(hi, max(lo, helper(x)))
    """,
    "hidden/tests/test_more.py": """
        import calc, pytest

        def helper():
            return "nowhere to go"

        def test_refusal():
            helper()
            with pytest.raises(calc.BoundsError, match="^a bound is absent"):
                calc.clamp(1, None, 5, wrap=1)
    """,
}


def test_names_and_messages_that_the_tests_need_must_be_stated(audit, tmp_path):
    row = audit(task(tmp_path, GUESSWORK))
    told = [f.message.split(" from ")[0] for f in row.findings if f.code == "unstated-name"]
    assert told == [
        "tests/test_more.py:9 needs the name `BoundsError`",
        "tests/test_more.py:10 needs the name `wrap`",
        'tests/test_more.py:9 needs the text "a bound is absent"',
    ]
    stated = {"statement.md": "Take `wrap`. Raise BoundsError: A bound is\nabsent.\n"}
    assert "unstated-name" not in codes(audit(task(tmp_path, GUESSWORK | stated)))


def test_an_unstated_export_and_module_in_javascript(audit, tmp_path):
    need("node", "npm")
    test = 'import { ceiling } from "../limits.mjs";\ntest("c", () => assert.ok(ceiling));\n'
    files = {"reference/limits.mjs": "export const ceiling = Math.min;\n"}
    row = audit(
        task(tmp_path, files | {"hidden/test/more.test.mjs": NODE_IMPORTS + test}, runner="node")
    )
    assert "needs the name `ceiling` from limits.mjs" in messages(row)
    assert "needs the new file limits.mjs" in messages(row)
