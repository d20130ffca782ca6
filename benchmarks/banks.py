"""Function banks, against a plain loop and against the `human-eval` package."""

import gzip
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import ROOT, Ratio, Setup, Step, side
from canonset.kinds.function.source import entry_point

PROBLEMS, CASES = 5050, 21165
SAMPLES = ROOT / "tasks/functions.jsonl"


def generated(setup: Setup, times: int = 1) -> Path:
    """A bank of copies of the sample problems, each renamed so that no source repeats."""
    samples = [json.loads(line) for line in SAMPLES.read_text(encoding="utf-8").splitlines()]
    fours = itertools.cycle(samples)
    fives = itertools.cycle(sample for sample in samples if len(sample["testCases"]) == 5)
    path = setup.scratch / f"bank-{times}.jsonl"
    with open(path, "w", encoding="utf-8") as file:
        for n in range(PROBLEMS * times):
            cases = 5 if n % PROBLEMS < CASES - 4 * PROBLEMS else 4
            problem = dict(next(fives if cases == 5 else fours))
            name = entry_point(problem["starterCode"])
            for key in ("starterCode", "solution"):
                problem[key] = problem[key].replace(f"{name}(", f"{name}_{n}(", 1)
            if f"{name}(" in problem["solution"]:  # It calls itself.
                problem["solution"] += f"\n{name} = {name}_{n}\n"
            problem["id"] = f"{'abcdefghij'[n // PROBLEMS]}-{n % PROBLEMS:04}"
            problem["title"] += f" {n}"
            problem["testCases"] = problem["testCases"][:cases]
            file.write(json.dumps(problem) + "\n")
    return path


def bank(setup: Setup) -> Iterator[Ratio]:
    path = generated(setup)
    plain = Step([sys.executable, ROOT / "benchmarks/plain_bank.py", path], setup.scratch)
    ours = setup.canonset("verify", path, "--sandbox", "native")
    ours()
    own, base = setup.in_turns(9, ours, side([plain]))
    yield Ratio("5,050 problems / a plain pass", own.seconds, base.seconds, at_most=2)
    unchanged = setup.step("verify", path, "--sandbox", "native", "--changed")
    own, base = setup.in_turns(9, side([unchanged]), side([plain]))
    yield Ratio("The same, unchanged / a plain pass", own.seconds, base.seconds, at_most=0.6)
    tenfold = setup.canonset("verify", generated(setup, 10), "--sandbox", "native")
    large, small = setup.in_turns(3, tenfold, ours)
    yield Ratio("50,500 problems / 5,050, time", large.seconds, small.seconds, at_most=11)
    yield Ratio("50,500 problems, memory / 500 MB", large.megabytes, 500, "MB", at_most=1)


def human_eval(setup: Setup) -> Iterator[Ratio]:
    python = setup.python("human-eval==1.0.3")
    [data] = python.parents[1].glob("lib/*/site-packages/**/HumanEval.jsonl.gz")
    answers = setup.scratch / "answers.jsonl"
    with gzip.open(data) as file, open(answers, "w", encoding="utf-8") as out:
        for problem in map(json.loads, file):
            answer = {"task_id": problem["task_id"], "completion": problem["canonical_solution"]}
            out.write(json.dumps(answer) + "\n")
    script = (
        "import sys; from human_eval.evaluation import evaluate_functional_correctness as check;"
        "sys.exit(int(check(sys.argv[1], k=[1])['pass@1'] != 1))"
    )
    theirs = Step([python, "-c", script, answers], setup.scratch, variables={"TQDM_DISABLE": "1"})
    ours = setup.canonset("verify", data, "--sandbox", "native")
    ours()
    own, base = setup.in_turns(5, ours, side([theirs]))
    yield Ratio("HumanEval / the human-eval package", own.seconds, base.seconds, at_most=0.5)
