"""Measure canonset and its baselines in turns, as whole processes, and print the ratios."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import audit, banks, episodes, fuzz, grade, long_runs, mutants, project, repo
from benchmarks.measure import Ratio, Setup

BENCHMARKS: dict[str, Callable[[Setup], Iterator[Ratio]]] = {
    "one": repo.one_native,
    "one-docker": repo.one_docker,
    "one-rust": repo.one_rust,
    "one-go": repo.one_go,
    "many": repo.many,
    "many-node": repo.many_node,
    "scale": repo.scale,
    "bank": banks.bank,
    "human-eval": banks.human_eval,
    "fuzz": fuzz.fuzz,
    "grade": grade.grade,
    "ten-thousand": long_runs.ten_thousand,
    "cluster": long_runs.cluster,
    "audit": audit.audit,
    "episode": episodes.speed,
    "many-episodes": episodes.memory,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--rounds", type=int, help="turns for each side; the median counts")
    parser.add_argument("--task", type=Path, help="measure this pytest task of your own instead")
    parser.add_argument("--sandbox", default="native", help="the sandbox for --task")
    parser.add_argument(
        "--mutants", type=Path, help="measure the audit of this pytest task instead"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")

    chosen = [BENCHMARKS[name] for name in arguments.names or BENCHMARKS]
    if arguments.task:
        chosen = [lambda setup: project.project(setup, arguments.task.resolve(), arguments.sandbox)]
    elif arguments.mutants:
        chosen = [lambda setup: mutants.mutants(setup, arguments.mutants.resolve())]
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(Path(scratch), arguments.rounds)
        for benchmark in chosen:
            for result in benchmark(setup):
                print(result, flush=True)


main()
