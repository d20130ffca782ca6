"""Measure canonset and its baselines in turns, as whole processes, and print the ratios."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import auditing, banks, fuzzing, grading, long_runs, repo
from benchmarks.measure import Result, Workshop

BENCHMARKS: dict[str, Callable[[Workshop], Iterator[Result]]] = {
    "one": repo.one_native,
    "one-docker": repo.one_docker,
    "many": repo.many,
    "many-node": repo.many_node,
    "scale": repo.scale,
    "bank": banks.bank,
    "human-eval": banks.human_eval,
    "fuzz": fuzzing.fuzz,
    "grade": grading.grade,
    "ten-thousand": long_runs.ten_thousand,
    "cluster": long_runs.cluster,
    "audit": auditing.audit,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--rounds", type=int, help="turns for each side; the median counts")
    parser.add_argument("--task", type=Path, help="measure this pytest task of your own instead")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")

    chosen = [BENCHMARKS[name] for name in arguments.names or BENCHMARKS]
    if arguments.task:
        chosen = [lambda shop: repo.own_task(shop, arguments.task.resolve())]
    with tempfile.TemporaryDirectory() as scratch:
        shop = Workshop(Path(scratch), arguments.rounds)
        for benchmark in chosen:
            for result in benchmark(shop):
                print(result, flush=True)


main()
