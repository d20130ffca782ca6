"""Function banks, against a plain loop and against the `human-eval` package."""

import gzip
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import ROOT, Result, Step, Workshop, side
from canonset.kinds.function.source import entry_point

PROBLEMS, CASES = 5050, 21165
SAMPLES = ROOT / "tasks/functions.jsonl"


def generated(shop: Workshop, times: int = 1) -> Path:
    """The sample problems over and over, each copy with another name, so no source repeats."""
    samples = [json.loads(line) for line in SAMPLES.read_text(encoding="utf-8").splitlines()]
    fours = itertools.cycle(samples)
    fives = itertools.cycle(sample for sample in samples if len(sample["testCases"]) == 5)
    path = shop.scratch / f"bank-{times}.jsonl"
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


def bank(shop: Workshop) -> Iterator[Result]:
    path = generated(shop)
    plain = Step([sys.executable, ROOT / "benchmarks/plain_bank.py", path], shop.scratch)
    ours = shop.canonset("verify", path, "--sandbox", "native")
    ours()
    we, they = shop.in_turns(9, ours, side([plain]))
    yield Result("5,050 problems / a plain pass", we.seconds, they.seconds, at_most=2)
    tenfold = shop.canonset("verify", generated(shop, 10), "--sandbox", "native")
    large, small = shop.in_turns(3, tenfold, ours)
    yield Result("50,500 problems / 5,050, time", large.seconds, small.seconds, at_most=11)
    yield Result("50,500 problems, memory / 500 MB", large.megabytes, 500, "MB", at_most=1)


def human_eval(shop: Workshop) -> Iterator[Result]:
    python = shop.python("human-eval==1.0.3")
    [data] = python.parents[1].glob("lib/*/site-packages/**/HumanEval.jsonl.gz")
    answers = shop.scratch / "answers.jsonl"
    with gzip.open(data) as file, open(answers, "w", encoding="utf-8") as out:
        for problem in map(json.loads, file):
            answer = {"task_id": problem["task_id"], "completion": problem["canonical_solution"]}
            out.write(json.dumps(answer) + "\n")
    script = (
        "import sys; from human_eval.evaluation import evaluate_functional_correctness as check;"
        "sys.exit(int(check(sys.argv[1], k=[1])['pass@1'] != 1))"
    )
    theirs = Step([python, "-c", script, answers], shop.scratch, variables={"TQDM_DISABLE": "1"})
    ours = shop.canonset("verify", data, "--sandbox", "native")
    ours()
    we, they = shop.in_turns(5, ours, side([theirs]))
    yield Result("HumanEval / the human-eval package", we.seconds, they.seconds, at_most=0.5)
