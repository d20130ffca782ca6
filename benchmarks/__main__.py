"""Measure canonset and its baselines in turns, as whole processes, and print the ratios."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import Workshop
from benchmarks.repo import BENCHMARKS, own_task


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
        chosen = [lambda shop: own_task(shop, arguments.task.resolve())]
    with tempfile.TemporaryDirectory() as scratch:
        shop = Workshop(Path(scratch), arguments.rounds)
        for benchmark in chosen:
            for result in benchmark(shop):
                print(result, flush=True)


main()
