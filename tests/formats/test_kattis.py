"""`import kattis`."""

import pytest
from support import cli, write
from support.stdio import NEVER_NEGATIVE, PYTHON

import canonset
from canonset.errors import InputError
from canonset.formats import kattis
from canonset.kinds.stdio.parsed import examine
from canonset.model.config import Settings

PACKAGE = {
    "Big One/problem.yaml": "name: {en: Largest}\nlicense: cc0\nlimits: {time_limit: 0.5}",
    "Big One/statement/problem.en.md": "Print the largest.",
    "Big One/data/sample/1.in": "3\n1 7 2\n",
    "Big One/data/sample/1.ans": "  7\n",
    "Big One/data/secret/group/a.in": "1\n-5\n",
    "Big One/data/secret/group/a.ans": "-5\n",
    "Big One/input_validators/v.py": "exit(42 if int(input()) else 43)",
    "Big One/submissions/accepted/a.py": PYTHON,
    "Big One/submissions/accepted/old.py": "#!/usr/bin/python2\nprint 1",
    "Big One/submissions/accepted/a.hs": "",
    "Big One/submissions/wrong_answer/a.py": NEVER_NEGATIVE,
    "Big One/submissions/time_limit_exceeded/a.py": "while True: pass",
    "Big One/submissions/run_time_error/a.py": "exit(1)",
}
CUSTOM = {
    "Big One/output_validator/check.py": "import sys\nwanted = open(sys.argv[2]).read().split()\n"
    "open(sys.argv[3] + 'judgemessage.txt', 'w')\n"
    "exit(42 if sys.stdin.read().split() == wanted else 43)"
}


@pytest.mark.parametrize("extra", [{}, CUSTOM], ids=["default validator", "its own"])
def test_a_kattis_package_keeps_its_verdicts_and_says_what_it_lost(here, extra):
    write(here, PACKAGE | extra | {"secret.txt": "x"})
    (here / "Big One/data/secret/again").symlink_to("group")
    (here / "Big One/data/secret/out.in").symlink_to(here / "secret.txt")
    said = cli("import", "kattis", "Big One", "-o", "out").stdout
    assert all(name in said for name in ("a.hs", "old.py", "out.in: a link that leaves"))
    row = canonset.verify("out/big-one")
    assert (row.verdict, row.title, len(row.tests)) == ("valid", "Largest", 3)
    assert {run.name.rpartition("/")[2]: run.cases[-1].status for run in row.runs[2:]} == {
        "run_time_error-a.py": "error",
        "time_limit_exceeded-a.py": "timeout",
        "wrong_answer-a.py": "fail",
    }


def test_an_interactive_package_is_refused(here):
    write(here, PACKAGE | {"Big One/problem.yaml": "validation: custom interactive"})
    assert "interactive" in cli("import", "kattis", "Big One", "-o", "out", status=2).stderr


SMALL = {
    "problem.yaml": "name: Same\n",
    "statement/problem.en.md": "Print n.\n",
    "data/sample/1.in": "1\n",
    "data/sample/1.ans": "1\n",
    "data/secret/g/2.in": "2\n",
    "data/secret/g/2.ans": "2\n",
    "data/secret/g/deep/3.in": "3\n",
    "data/secret/g/deep/3.ans": "3\n",
    "submissions/accepted/a.py": "print(input())\n",
}
CURRENT = "problem_format_version: 2025-09\n"
CHECKER = {"output_validator/check.py": "exit(42)"}


def converted(here, files):
    """The converted package, and the task that it is read as."""
    write(here / "same", SMALL | files)
    result = kattis.read(here / "same", Settings())
    parsed, findings = examine(result.name, result.files, Settings())
    assert findings + parsed.case_findings == []
    return result, parsed


def arguments(parsed, tool):
    """The tool's arguments for each of the cases, in the order of their inputs."""
    cases = sorted(parsed.cases, key=lambda case: case.given)
    return [" ".join(parsed.spec.arguments_for(tool, case.name)) for case in cases]


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"data/testdata.yaml": "output_validator_flags: a"}, ["a", "a", "a"]),
        (
            {
                "problem.yaml": "validation: custom\nvalidator_flags: all",
                "data/testdata.yaml": "output_validator_flags: a",
                "data/secret/testdata.yaml": "on_reject: continue",
                "data/secret/g/deep/testdata.yaml": "output_validator_flags: {name: c, flags: b}",
            },
            ["all a", "all a", "all b"],
        ),
        (
            {
                "data/secret/test_group.yaml": "output_validator_args: [a]",
                "data/secret/g/test_group.yaml": "max_score: 5",
                "data/secret/g/2.yaml": "output_validator_args: []",
            },
            ["", "", "a"],
        ),
        (
            {"data/sample/1.yaml": "\ufeffoutput_validator_args: [010, no, 1.50]\r\n\r\n"},
            ["010 no 1.50", "", ""],
        ),
        (
            {
                "problem.yaml": CURRENT + "constants: {eps: 1e-6}",
                "data/secret/test_group.yaml": "output_validator_args: [{{eps}}]",
            },
            ["", "1e-6", "1e-6"],
        ),
        (
            {"data/secret/test_group.yaml": "output_validator_args: [a]", "data/sample/1.out": ""},
            ["", "a", "a"],
        ),
    ],
)
def test_a_case_gets_the_arguments_of_the_nearest_file_that_sets_them(here, files, wanted):
    assert arguments(converted(here, CHECKER | files)[1], "checker") == wanted


def test_each_input_validator_gets_its_own_arguments(here):
    files = {
        "input_validators/size.py": "exit(42)",
        "input_validators/shape/main.py": "exit(42)",
        "data/testdata.yaml": "input_validator_flags: 9",
        "data/secret/test_group.yaml": "input_validator_args: {size: [99], gone: [1]}",
        "data/secret/g/deep/testdata.yaml": "input_validator_flags: {name: shape, flags: a b}",
    }
    result, parsed = converted(here, files)
    assert arguments(parsed, "validator.size-py") == ["9", "99", ""]
    assert arguments(parsed, "validator.shape") == ["9", "", "a b"]
    assert any('"gone"' in line for line in result.left_behind)


def test_constants_are_filled_in_everywhere_but_in_test_data(here):
    files = {
        "problem.yaml": CURRENT + "constants: {n: 1_000, k: {value: 5, tex: five}}",
        "statement/problem.en.md": "{{n}} {{k.tex}} {{k.value}} {{other}}",
        "submissions/accepted/a.py": "print({{k}})",
        "input_validators/v/v.cpp": '#include "v.h"',
        "input_validators/v/v.h": "int n = {{n}};",
        "data/sample/1.in": "{{n}}",
    }
    made = {path: file.data for path, file in converted(here, files)[0].files.items()}
    assert made["statement.md"] == b"1000 five 5 {{other}}"
    assert made["solutions/accepted/a.py"] == b"print(5)"
    assert (made["v.h"], made["cases/visible/1.in"]) == (b"int n = 1000;", b"{{n}}")


def test_two_validators_keep_their_own_headers_of_one_name(here):
    files = {
        "input_validators/v/v.cpp": '#include "lib.h"',
        "input_validators/v/lib.h": "for inputs",
        "output_validator/c.cpp": '#include "lib.h"',
        "output_validator/lib.h": "for outputs",
    }
    tools = converted(here, files)[1].tools
    seen = {name: tool.files[tool.text.split('"')[1]].data for name, tool in tools.items()}
    assert seen == {"checker": b"for outputs", "validator": b"for inputs"}


def test_submissions_are_filed_by_what_the_package_expects_of_them(here):
    names = "accepted/old other/good other/slow other/either partially_accepted/p wrong_answer/w"
    rules = """
        accepted/old.py: {language: python2}
        other/{good,fine}.*: {permitted: [AC]}
        "*/slow.py": {secret/g: {required: [TLE]}}
        other/either.py: {permitted: [AC, TLE]}
        wrong_answer: {required: [AC, WA]}
    """
    files = {f"submissions/{name}.py": "pass" for name in names.split()}
    files |= {"submissions/submissions.yaml": rules, "submissions/accepted/b/main.py": "pass"}
    result, parsed = converted(here, files | {"submissions/accepted/.draft.py": "pass"})
    assert sorted(source.path.removeprefix("solutions/") for source in parsed.solutions) == [
        "accepted/a.py",
        "accepted/b.py",
        "accepted/other-good.py",
        "rejected/other-slow.py",
        "rejected/partially_accepted-p.py",
    ]
    assert "submissions/other/either.py" in result.left_behind


def test_an_answer_file_that_solvers_never_see_stays_hidden(here):
    result, parsed = converted(here, {"data/sample/1.ans": "hint", "data/sample/1.out": "shown"})
    statement = result.files["statement.md"].data
    assert (b"shown" in statement, b"hint" in statement, parsed.visible_files) == (True, False, {})


@pytest.mark.parametrize(
    "files",
    [
        {"problem.yaml": "limits: {time_limit: 35e-1}"},
        {".timelimit": "3.5\r\n"},
        {"domjudge-problem.ini": "color='#fff'\ntimelimit='3.5'\n"},
    ],
)
def test_the_time_limit_is_found_wherever_judges_keep_it(here, files):
    assert converted(here, files)[1].limits.test_seconds == 3.5


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"problem.yaml": "type: [scoring, multi-pass]"}, "multi-pass"),
        ({"problem.yaml": "type: submit-answer"}, "submit-answer"),
        ({"problem.yaml": "problem_format_version: 2031-01"}, "problem_format_version"),
        ({"problem.yaml": "validator_flag: case_sensitive"}, 'did you mean "validator_flags"'),
        ({"problem.yaml": "validator_flags: float_tolerance"}, "followed by a number"),
        ({"problem.yaml": "limits: {memory: lots}"}, "limits.memory"),
        ({"problem.yaml": "constants: {n: {tex: x}}"}, "constants.n"),
        ({"problem.yaml": "languages: [prolog]"}, "prolog"),
        ({"problem.yaml": "validation: custom"}, "0 output validators"),
        ({"problem.yaml": "validation: custom score"} | CHECKER, "a score"),
        ({"problem.yaml": "type: scoring", "output_validator/c.py": "'score.txt'"}, "a score"),
        ({"output_validator/run": "exit 42"} | CHECKER, "output_validator/run"),
        ({"output_validator/helper.py": "pass"} | CHECKER, "helper.py"),
        (
            {
                "problem.yaml": "validation: custom",
                "output_validators/a.py": "pass",
                "output_validators/b.py": "pass",
            },
            "2 output validators",
        ),
        ({"include/python3/main.py": ""}, "include/python3"),
        ({"include/default/words": ""}, "include/default"),
        ({"static_validator/v.py": ""}, "static_validator"),
        ({"data/secret/g/2.files/words": ""}, "2.files"),
        ({"data/secret/g/4.in": ""}, "4.in has no .ans"),
        ({"data/secret/g/2.yaml": "args: [x]"}, '2.yaml has "args"'),
        ({"data/secret/g/2.yaml": "output_validator_args: [exact]"}, '2.yaml: .* "exact"'),
        ({"data/secret/testdata.yaml": "grading: custom"}, "grading: custom"),
        ({"data/testdata.yaml": "grader_flags: always_accept"}, "always_accept"),
        ({"data/sample/test_group.yaml": "timeout: 3"}, 'unknown key "timeout"'),
        ({"data/sample/test_group.yaml": "a: ["}, "test_group.yaml cannot be read"),
        ({"submissions/submissions.yaml": "accepted: {permited: [AC]}"}, "permited"),
    ],
)
def test_what_could_change_a_verdict_is_refused_by_name(here, files, named):
    with pytest.raises(InputError, match=named):
        converted(here, files)


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("[arguments.hiden]\nchecker = []", 'did you mean "hidden"'),
        ("[arguments.hidden]\nvalidator = []", 'no checker or validator called "validator"'),
        ("[arguments.hidden]\nchecker = ['exact']", 'no argument "exact"'),
        ("tolerance = 0.1", "task.toml: tolerance has no effect"),
    ],
)
def test_a_setting_that_would_have_no_effect_is_malformed(here, toml, named):
    files = converted(here, {})[0].files
    start = "kind = 'stdio'\ntitle = 'Same'\nprimary = 'a.py'\ncomparison = 'kattis'\n"
    edited = files | {"task.toml": files["task.toml"]._replace(data=(start + toml).encode())}
    [problem] = examine("same", edited, Settings())[1]
    assert named in problem.message


def test_validators_are_called_with_each_case_s_arguments(here):
    checker = "import sys\nwanted = open(sys.argv[2]).read().split()[-1] + sys.argv[4]\n"
    files = {
        "output_validator/c.py": checker + "exit(42 if sys.stdin.read().strip() == wanted else 43)",
        "input_validators/any.py": "exit(42)",
        "input_validators/most.py": "import sys\nexit(42 + (int(input()) > int(sys.argv[1])))",
        "data/testdata.yaml": "input_validator_flags: 2\noutput_validator_flags: '!'",
        "data/sample/1.yaml": "output_validator_args: ['?']",
        "data/secret/g/2.ans": "a hint that ends in 2\n",
        "submissions/accepted/a.py": "n = input()\nprint(n + ('?' if n == '1' else '!'))",
    }
    write(here / "same", SMALL | files)
    cli("import", "kattis", "same", "-o", "out")
    [problem] = canonset.verify("out/same").findings
    assert problem.message == "cases/hidden/g/deep/3.in: validator.most-py.py rejects it"


@pytest.mark.slow
def test_an_answer_is_held_to_each_group_s_tolerance_and_to_the_package_s_rules(here):
    files = {
        "problem.yaml": CURRENT + "languages: [python3, prolog]\nlimits: {code: 1}",
        "data/test_group.yaml": "output_validator_args: [float_absolute_tolerance, 0.2]",
        "data/secret/g/deep/3.yaml": "output_validator_args: [float_absolute_tolerance, 0.1]",
    }
    write(here / "same", SMALL | files)
    cli("import", "kattis", "same", "-o", "out")
    answers = {
        "near.py": ("print(int(input()) + 0.05)", "resolved"),
        "far.py": ("print(int(input()) + 0.15)", "unresolved"),
        "long.py": ("print(input())" + " # padding" * 200, "patch-error"),
        "other.js": ("console.log(1)", "patch-error"),
    }
    for name, (code, outcome) in answers.items():
        write(here, {name: code})
        assert f'"outcome":"{outcome}"' in cli("grade", "out", "--patch", name, "--json").stdout
