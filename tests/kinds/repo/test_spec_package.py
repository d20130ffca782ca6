"""A folder called spec may hold the product, and not its tests."""

from support import diff, write

import canonset
from canonset.model.answer import Answer
from canonset.operations.grade.judge import AnswerJudge

MODULE = 'def two():\n    """\n    >>> two()\n    2\n    """\n    return %s\n'


def test_a_package_called_spec_with_doctests_is_the_answers_to_fix(runtime, tmp_path):
    files = {
        "task.toml": "title = 'Two'\nrunner = 'pytest'",
        "statement.md": "Return 2.",
        "start/pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
        "start/spec/__init__.py": MODULE % 1,
        "reference/spec/__init__.py": MODULE % 2,
        "hidden/test_two.py": "import spec\ndef test_two(): assert spec.two() == 2\n",
    }
    task, judge = canonset.load_task(write(tmp_path, files)), AnswerJudge(runtime)
    for value, outcome in (("3", "unresolved"), ("1 + 1", "resolved")):
        answer = Answer("patch", diff("spec/__init__.py", MODULE % 1, MODULE % value))
        assert judge.grade(task, answer).grade.outcome == outcome
