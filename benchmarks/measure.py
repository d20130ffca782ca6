"""Timing whole processes."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
Argv = Sequence[str | Path]


class Cost(NamedTuple):
    """The time and memory that a measurement took."""

    seconds: float
    megabytes: float  # The peak of the largest process.


class Step(NamedTuple):
    """A command to time, and the exit status that it must have."""

    argv: Argv
    folder: Path
    status: int = 0  # Any other status aborts the benchmark.
    variables: Mapping[str, str] = {}


Side = Callable[[], Cost]


class Ratio(NamedTuple):
    """Our figure beside the baseline's, with the target for their ratio."""

    name: str
    ours: float
    theirs: float
    unit: str = "s"
    at_most: float | None = None  # The target for ours / theirs.
    at_least: float | None = None  # The target for theirs / ours, which is throughput.

    def __str__(self) -> str:
        if self.at_least:
            ratio = self.theirs / self.ours
            target, met = f"at least {self.at_least:g}", ratio >= self.at_least
        else:
            ratio = self.ours / self.theirs
            target, met = f"at most {self.at_most or 0:g}", ratio <= (self.at_most or 0)
        figures = f"{self.ours:8.2f} against {self.theirs:7.2f} {self.unit:2}"
        line = f"{self.name:46}{figures} {ratio:6.2f} x"
        has_target = self.at_least or self.at_most
        return f"{line}  ({target}: {'met' if met else 'MISSED'})" if has_target else line


def run(step: Step) -> Cost:
    # Write no bytecode, so that no run reuses the work of the one before.
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", **step.variables}
    started = time.perf_counter()
    with subprocess.Popen(
        step.argv, cwd=step.folder, env=variables, stdout=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != step.status:
        sys.exit(f"{step.argv} in {step.folder} exited {process.returncode}, not {step.status}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def side(steps: Sequence[Step], at_a_time: int = 1) -> Side:
    """One side of a comparison: a function that runs these steps and returns their cost."""

    def measure() -> Cost:
        started = time.perf_counter()
        with ThreadPoolExecutor(at_a_time) as pool:
            peak = max(cost.megabytes for cost in pool.map(run, steps))
        return Cost(time.perf_counter() - started, peak)

    return measure


def timed(work: Callable[[], object]) -> Side:
    """A side that does its work in this process."""

    def measure() -> Cost:
        started = time.perf_counter()
        work()
        return Cost(time.perf_counter() - started, 0)

    return measure


@dataclass
class Setup:
    """The scratch folder and tools that all benchmarks share."""

    scratch: Path
    rounds: int | None

    def __post_init__(self) -> None:
        # Compile the bytecode first, as an installer would.
        subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "canonset"], check=True)

    def step(self, *argv: str | Path) -> Step:
        return Step([Path(sys.executable).with_name("canonset"), *argv], self.scratch)

    def canonset(self, *argv: str | Path, status: int = 0) -> Side:
        """A side that runs canonset. Except for `check`, each run starts with no record."""
        step = self.step(*argv)._replace(status=status)

        def measure() -> Cost:
            if argv[0] != "check":
                (self.scratch / "samples.jsonl").unlink(missing_ok=True)
            return run(step)

        return measure

    def python(self, *packages: str) -> Path:
        """A virtual environment with the sandbox's pytest, no plugins, and these packages."""
        folder = self.scratch / "-".join(["venv", *packages])
        if not folder.exists():
            uv = find_uv_bin()
            subprocess.run([uv, "venv", "-q", "--python", sys.executable, folder], check=True)
            install: Argv = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", folder]
            subprocess.run([*install, "-r", ROOT / "images/python.txt"], check=True)
            if packages:
                subprocess.run([*install, *packages], check=True)
        return folder / "bin/python"

    def in_turns(self, rounds: int, *sides: Side) -> list[Cost]:
        """Run the sides alternately, and return the median cost of each."""
        turns = [[measure() for measure in sides] for _ in range(self.rounds or rounds)]
        return [
            Cost(*map(statistics.median, zip(*costs, strict=True)))
            for costs in zip(*turns, strict=True)
        ]
