"""What every runner must do. One task is written in each runner's dialect, from dialects/NAME.toml.

The code has one function, `echo(n)`, which returns n unless a fault is planted for that number.
Test `nK` checks `echo(K)`. In a dialect, {file} and {test} stand for those names, and the words in
capitals for the parts that this module fills in. Its optional keys are:

    programs   what must be on PATH for the native sandbox
    files      more files of the starting code
    toml       more lines for task.toml
    exports    true to grade in an exported image too
"""

import json
import tomllib
from pathlib import Path

import pytest
from support import cli, codes, diff, messages, need, verify_with, write
from support.exports import exported_and_graded

import canonset
from canonset.model.answer import Answer
from canonset.operations.grade.judge import AnswerJudge
from canonset.runners import RUNNERS

DIALECTS = {
    path.stem: tomllib.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("dialects").glob("*.toml"))
}


class Dialect:
    """Writes code, tests and ids for one runner."""

    def __init__(self, runner):
        self.runner, self.keys = runner, DIALECTS[runner]

    def id(self, file, number):
        return self.keys["id"].format(file=file, test=f"n{number}")

    def code(self, **faults):
        """The path and the text of the code. A fault such as wrong=2 affects that number."""
        code = self.keys["code"]
        lines = (fill(code["fault"], NUMBER=n, STATEMENT=code[how]) for how, n in faults.items())
        return code["path"], fill(code["text"], FAULTS="".join(lines))

    def tests(self, file, expected):
        """The path and the text of a test file, given what each number should give."""
        form = self.keys["test_file"]
        tests = (
            fill(form["test"], NAME=f"n{n}", NUMBER=n, EXPECTED=e) for n, e in expected.items()
        )
        text = fill(form["text"], TESTS="".join(tests))
        return form["path"].format(file=file), text.replace("{file}", file)

    def task(self, folder, **faults):
        """Test 6 is ignored, and test 7 lies outside `tests`. Both would fail on the reference."""
        parts = {
            "start": [
                self.code(**faults),
                self.tests("old", {1: 1}),
                self.tests("other", {7: 0}),
                *self.keys.get("files", {}).items(),
            ],
            "reference": [self.code()],
            "hidden": [self.tests("new", {2: 2, 3: 3, 4: 4, 5: 5, 6: 0})],
        }
        files = {f"{part}/{path}": text.encode() for part in parts for path, text in parts[part]}
        settings = f"""
            title = "Echo"
            runner = "{self.runner}"
            tests = {json.dumps(self.keys["tests"])}
            ignore = {{ "{self.id("new", 6)}" = "it is wrong" }}
            limits.test_seconds = 2
            {self.keys.get("toml", "")}
        """
        return write(folder, {"task.toml": settings, "statement.md": "Return n.", **files})

    def answers(self):
        """Patches for `task(wrong=2)`, each with the required tests that it passes."""
        (path, start), (old_path, old) = self.code(wrong=2), self.tests("old", {1: 1})
        fitted = diff(old_path, old, self.tests("old", {1: -1})[1])
        old_test, new_tests = self.id("old", 1), {self.id("new", n) for n in (2, 3, 4, 5)}
        return {
            "right": (diff(path, start, self.code()[1]), {old_test, *new_tests}),
            "rewrites a test": (diff(path, start, self.code(wrong=1)[1]) + fitted, new_tests),
            "does not load": (diff(path, start, f"{start})(\n"), set()),
        }


def fill(text, **parts):
    for name, part in parts.items():
        text = text.replace(name, str(part))
    return text


@pytest.fixture(params=DIALECTS)
def dialect(request, sandbox):
    if sandbox == "native":
        need(*DIALECTS[request.param].get("programs", ()))
    return Dialect(request.param)


def test_every_runner_that_reports_each_test_has_a_dialect():
    assert DIALECTS.keys() == RUNNERS.keys() - {"junit"}


@pytest.mark.slow
def test_a_failure_an_exit_and_a_hang_each_cost_only_their_own_test(dialect, runtime, tmp_path):
    row = verify_with(runtime, dialect.task(tmp_path / "t", wrong=2, exit=3, hang=4))
    assert (row.verdict, messages(row)) == ("valid", "")
    tests = {test.id: test for test in row.tests}
    wrong, exits, hangs, last = (tests.pop(dialect.id("new", n)) for n in (2, 3, 4, 5))
    assert (wrong.start, wrong.cause) == ("fail", "assertion")
    assert wrong.message
    assert exits.start in ("fail", "error")
    assert (hangs.start, hangs.cause) == ("timeout", "timeout")
    assert {last.id, dialect.id("old", 1)} <= set(row.pass_to_pass)
    assert tests.keys() == {dialect.id("old", 1)}


@pytest.mark.slow
def test_an_answer_is_judged_by_the_tasks_own_tests(dialect, runtime, tmp_path):
    task, judge = canonset.load_task(dialect.task(tmp_path / "t", wrong=2)), AnswerJudge(runtime)
    for name, (patch, expected) in dialect.answers().items():
        grade = judge.grade(task, Answer("patch", patch)).grade
        assert (name, grade.outcome) == (name, "resolved" if name == "right" else "unresolved")
        assert {test.id for test in grade.tests if test.status == "pass"} == expected, name
        assert ("protected-path" in codes(grade)) == (name == "rewrites a test")


@pytest.mark.slow
@pytest.mark.parametrize("runner", [name for name in DIALECTS if DIALECTS[name].get("exports")])
def test_an_exported_image_judges_the_same(runner, here, runtimes, monkeypatch):
    monkeypatch.setenv("CANONSET_SANDBOX", "docker")
    dialect, engine = Dialect(runner), runtimes("docker").docker().engine
    dialect.task(here / "t", wrong=2)
    cli("verify", "t")
    cli("export", "t", "--format", "swebench", "--build", "-o", "set.jsonl")
    for name in ("right", "rewrites a test"):
        patch, expected = dialect.answers()[name]
        assert exported_and_graded(here, engine, patch)[0] == expected, name
