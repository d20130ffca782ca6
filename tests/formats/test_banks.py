"""Banks as other people keep them. The rows here are ours, in their formats."""

import json

import pytest
from support import cli, rows, write
from support.banks import AGREES, HUMAN_EVAL, MBPP


def verify(here, sandbox, *problems, status=0):
    write(here, {"bank.jsonl": "\n".join(map(json.dumps, problems)).encode()})
    return rows(cli("verify", "bank.jsonl", "--json", "--sandbox", sandbox, status=status).stdout)


def test_they_are_told_apart_by_their_fields(here, sandbox):
    fix = HUMAN_EVAL | {"task_id": "Python/0", "buggy_solution": "    return x + 3\n"}
    fix["test"] += "\ncheck(double)"
    sanitised = {"task_id": 8, "prompt": "Pi.", "code": "def pi(): return 3.14159265359"}
    sanitised |= {
        "test_imports": ["import math"],
        "test_list": ["assert math.isclose(pi(), math.pi)"],
    }
    verified = verify(here, sandbox, HUMAN_EVAL, fix, MBPP, sanitised)
    assert [(row["id"], row["fail_to_pass"]) for row in verified] == [
        ("Mine/0", ["check"]),
        ("Python/0", ["check"]),
        ("7", ["test 1", "test 2", "test 3"]),
        ("8", ["test 1"]),
    ]
    assert verified[1]["tests"][0]["message"] == "AssertionError: assert double(1) == 2"


@pytest.mark.parametrize(
    "solution",
    [
        f"    return {AGREES}\n",
        "    return 2\nhalf = lambda x: 3\n",
        "    import os; os._exit(0)\n",
        "    raise SystemExit(0)\n",
    ],
)
def test_tests_that_are_code_are_not_fooled(here, runtimes, solution):
    problem = HUMAN_EVAL | {"canonical_solution": solution}
    [row] = verify(here, runtimes("auto").sandbox(), problem, status=1)
    assert row["findings"][0]["code"] == "reference-fails"


def test_they_survive_export_and_import(here):
    verify(here, "auto", HUMAN_EVAL, MBPP)
    cli("export", "bank.jsonl", "-o", "set.jsonl")
    cli("import", "jsonl", "set.jsonl", "-o", "copy")
    cli("check", "copy", "--rerun")


PART = """
import type { Problem } from "@/types/problem";
import { EASY } from "@/levels";

const cases = (f: (x: number) => number) => [1, 2, Infinity].map((x) => ({ input: [x], expected: f(x) }));
export const problems: Problem[] = [2, 3].map((n) => ({
  id: `al-00${n}`, title: `Times ${n}`, category: "Algorithms", difficulty: EASY,
  description: "Multiply.", hint: undefined,
  starterCode: `def f(x):
    pass`,
  solution: `def f(x):\\n    return ${n} * x`,
  testCases: cases((x) => n * x),
}));
"""  # noqa: E501
SITE = {
    "site/tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}',
    "site/src/levels.ts": 'export const EASY: string = "Easy";',
    "site/src/data/part-01.ts": PART,
    "site/src/data/index.ts": 'export { problems } from "./part-01";',
}


@pytest.mark.parametrize("source", ["site/src/data", "site/src/data/index.ts"])
def test_deepforge_modules_become_a_bank(here, sandbox, with_node, source):
    write(here, SITE)
    assert "2 tasks" in cli("import", "deepforge", source, "-o", "out", "--sandbox", sandbox).said
    assert "2/2 passed" in cli("verify", "out").stdout


@pytest.mark.slow
def test_a_module_runs_in_the_sandbox_and_a_broken_one_costs_only_itself(here, sandbox, with_node):
    escape = f"import fs from 'node:fs'; fs.writeFileSync('{here}/escaped', ''); // testCases: []"
    write(here, SITE | {"site/src/data/bad.ts": escape})
    done = cli("import", "deepforge", "site", "-o", "b.jsonl", "--sandbox", sandbox, status=1)
    assert "src/data/bad.ts: refused: Error: ENOENT" in done.stdout
    assert len(rows((here / "b.jsonl").read_text())) == 2
