"""A field that could change a verdict is used, or refused by name."""

import json

import pytest
from support.banks import HUMAN_EVAL, MBPP

from canonset.errors import InputError, MalformedError
from canonset.formats import humaneval, mbpp, predictions
from canonset.kinds.function import problem
from canonset.model.config import BankRules

CASE = {"input": [1], "expected": 1}
OURS = {
    "id": "al-001",
    "title": "Same",
    "category": "Algorithms",
    "difficulty": "Easy",
    "description": "Return x.",
    "starterCode": "def f(x):\n    pass",
    "solution": "def f(x):\n    return x",
    "testCases": [CASE] * 3,
}


def complaints(row):
    return " ".join(found.message for found in problem.examine(row, BankRules())[1])


@pytest.mark.parametrize(
    "extra",
    [
        {"tolerance": 0.1},
        {"tolerance": 0},
        {"hiddenTestCases": [CASE]},
        {"time_limit_ms": 5},
        {"kwargs": {"a": 1}},
        {"anyOrder": True},
        {"raises": "ValueError"},
        {"language": "Go"},
    ],
)
def test_a_row_or_a_case_with_a_rule_of_its_own_is_refused(extra):
    name = f'"{next(iter(extra))}"'
    assert name in complaints(OURS | extra)
    assert f"case 3: {name}" in complaints(OURS | {"testCases": [CASE, CASE, CASE | extra]})
    for convert, row in ((humaneval.convert, HUMAN_EVAL), (mbpp.convert, MBPP)):
        with pytest.raises(MalformedError, match=name):
            convert(row | extra)


def test_notes_and_fields_that_say_what_we_do_anyway_are_harmless():
    notes = {
        "tags": ["a"],
        "explanation": "Why.",
        "hidden": True,
        "language": "python",
        "kwargs": {},
    }
    same = {"entryPoint": "f", "tolerance": 1e-6, "timeout": None, "unordered": False}
    assert not complaints(OURS | notes | same | {"testCases": [CASE | notes] * 3})
    assert '"entryPoint" is "g"' in complaints(OURS | {"entryPoint": "g"})


def test_humanevalpack_s_imports_and_setup_are_used_and_its_other_languages_refused():
    empty = {"import": "", "test_setup": "", "example_test": "assert 1", "declaration": "def f():"}
    assert humaneval.convert(HUMAN_EVAL | empty) == humaneval.convert(HUMAN_EVAL)
    fields = humaneval.convert(HUMAN_EVAL | {"import": "import math", "test_setup": "N = 1"})
    assert fields["solution"].startswith("import math\n")
    assert fields["checks"]["setup"] == "N = 1"
    with pytest.raises(MalformedError, match="in Rust"):
        humaneval.convert(HUMAN_EVAL | {"task_id": "Rust/0"})


def test_the_reference_in_a_copy_of_the_task_s_row_is_not_taken_for_the_answer(tmp_path):
    answers = [
        {"instance_id": "a", "patch": "gold", "test_patch": "tests", "model_patch": None},
        OURS | {"completion": "mine"},
        {"instance_id": None, "task_id": 3, "solution": "whole", "completion": "raw"},
        {"instance_id": "b", "problem_statement": "Fix.", "patch": "gold", "model_patch": ""},
    ]
    (tmp_path / "p.json").write_text(json.dumps(answers))
    read = predictions.read(tmp_path / "p.json", "m")
    assert [(one.task, one.answer[1]) for one in read] == [
        ("a", b""),
        ("al-001", b"mine"),
        ("3", b"whole"),
        ("b", b""),
    ]
    assert predictions.with_ids_of(read, ["Mbpp/3"])[2].task == "Mbpp/3"
    assert predictions.with_ids_of(read, ["Mbpp/3", "3"])[2].task == "3"


def test_a_single_answer_under_an_unknown_key_is_told_what_it_lacks(tmp_path):
    (tmp_path / "p.jsonl").write_text('{"instance_id": "a", "diff": ""}')
    with pytest.raises(InputError, match='line 1 has no "model_patch"'):
        predictions.read(tmp_path / "p.jsonl", "m")
