"""A function problem, laid out for a reader."""

import json
import re

from canonset.kinds.function import problem
from canonset.kinds.function.problem import Cases, Checks, Suites
from canonset.kinds.function.spelling import as_python
from canonset.kinds.function.task import FunctionTask
from canonset.kinds.view import CaseView, Exercise, Secrets, TaskView, text_of
from canonset.model.text import encodable
from canonset.model.tree import File, Tree

_FENCE = "`" * 12
_MARKUP = re.compile(
    r"""(?msx) (?P<ticks>`+) .*? (?P=ticks)
    | (?P<indent> ^[ \t]++ (?![`\r\n]) )
    | (?P<sign> [*_<>\#\[\\&~=|] | ^[-+] | ^[0-9]+[.)] )
    | \n"""
)
_encode = json.JSONEncoder(ensure_ascii=False).encode


def view(task: FunctionTask) -> TaskView:
    [path] = start = task.starting_files
    starter, solution = text_of(start, path), _text(task, "solution")
    secrets = Secrets(hint=_as_typed(_text(task, "hint")), reference=_files({path: solution}))

    tests = problem.examine(task.fields, task.rules)[0]
    if isinstance(tests, Suites):  # A page has no expected values, so it offers no exercise.
        secrets = secrets._replace(tests=_checks(tests.as_checks()))
    elif tests:
        if isinstance(tests, Cases):
            secrets = secrets._replace(calls=_calls(task, tests))
        else:
            secrets = secrets._replace(tests=_checks(tests))
        exercise = Exercise(
            starter,
            tests.for_guest(),
            secrets.calls or [CaseView(name, "", "") for name in tests.ids],
            tests.expected_json if isinstance(tests, Cases) else [""] * len(tests.ids),
            task.rules.exact_integers,
            task.settings.limits.test_seconds,
            task.rules.packages,
        )
        if not problem.needs_numpy(tests):  # The page's Python has only the standard library.
            secrets = secrets._replace(exercise=exercise)

    # HumanEval's statement is its starting code, which Markdown would mangle.
    is_code = bool(starter) and task.statement == starter
    return TaskView(
        f"{_FENCE}python\n{starter}\n{_FENCE}" if is_code else _as_typed(task.statement),
        frozenset({".py"}),
        start if starter.strip() else {},
        open_tests=frozenset(tests.ids if isinstance(tests, Cases) else ()),
        secrets=secrets,
    )


def _as_typed(prose: str) -> str:
    """Markdown in which only code is marked up, so that `a*b*c` and `>>> f(1)` keep their signs."""

    def literal(match: re.Match[str]) -> str:
        if match["indent"]:
            return "&nbsp;" * len(match[0].expandtabs(4))
        if match["sign"]:
            return f"{match[0][:-1]}\\{match[0][-1]}"
        return "  \n" if match[0] == "\n" else match[0]

    return _MARKUP.sub(literal, prose)


def _calls(task: FunctionTask, cases: Cases) -> list[CaseView]:
    return [
        CaseView(name, f"{cases.function}({_spell(case['input'])[1:-1]})", _spell(case["expected"]))
        for name, case in zip(cases.ids, task.fields["testCases"], strict=True)
    ]


def _spell(value: object) -> str:
    return as_python(_encode(value))


def _checks(checks: Checks) -> Tree:
    sources = {"setup": checks.setup, **checks.tests}
    return _files({f"{name}.py": source for name, source in sources.items()})


def _files(sources: dict[str, str]) -> Tree:
    return {path: File(encodable(text).encode()) for path, text in sources.items() if text}


def _text(task: FunctionTask, key: str) -> str:
    value = task.fields.get(key)
    return value if isinstance(value, str) else ""
