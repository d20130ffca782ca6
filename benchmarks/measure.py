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
Words = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process


class Step(NamedTuple):
    words: Words
    folder: Path
    status: int = 0  # A side that does not end as it should has measured nothing.
    variables: Mapping[str, str] = {}


Side = Callable[[], Cost]


class Result(NamedTuple):
    name: str
    ours: float
    theirs: float
    unit: str = "s"
    at_most: float | None = None  # for ours / theirs
    at_least: float | None = None  # for theirs / ours, which is throughput

    def __str__(self) -> str:
        if self.at_least:
            ratio = self.theirs / self.ours
            target, met = f"at least {self.at_least:g}", ratio >= self.at_least
        else:
            ratio = self.ours / self.theirs
            target, met = f"at most {self.at_most:g}", ratio <= (self.at_most or 0)
        figures = f"{self.ours:8.2f} against {self.theirs:7.2f} {self.unit:2}"
        return f"{self.name:46}{figures} {ratio:6.2f} x  ({target}: {'met' if met else 'MISSED'})"


def run(step: Step) -> Cost:
    # Without bytecode of the tests, no run reuses the work of the one before.
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", **step.variables}
    started = time.perf_counter()
    with subprocess.Popen(
        step.words, cwd=step.folder, env=variables, stdout=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != step.status:
        sys.exit(f"{step.words} in {step.folder} exited {process.returncode}, not {step.status}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def side(steps: Sequence[Step], at_a_time: int = 1) -> Side:
    def measure() -> Cost:
        started = time.perf_counter()
        with ThreadPoolExecutor(at_a_time) as pool:
            peak = max(cost.megabytes for cost in pool.map(run, steps))
        return Cost(time.perf_counter() - started, peak)

    return measure


@dataclass
class Workshop:
    scratch: Path
    rounds: int | None

    def __post_init__(self) -> None:
        # As an installer would.
        subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "canonset"], check=True)

    def canonset(self, *words: str | Path, status: int = 0) -> Side:
        """Starts from no record, unless it is `check` that reads one."""
        step = Step([Path(sys.executable).with_name("canonset"), *words], self.scratch, status)

        def measure() -> Cost:
            if words[0] != "check":
                (self.scratch / "samples.jsonl").unlink(missing_ok=True)
            return run(step)

        return measure

    def python(self, *packages: str) -> Path:
        """A Python with the sandbox's pytest and no plugin, or with these packages."""
        folder = self.scratch / "-".join(["venv", *packages])
        if not folder.exists():
            uv = find_uv_bin()
            subprocess.run([uv, "venv", "-q", "--python", sys.executable, folder], check=True)
            install: Words = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", folder]
            subprocess.run([*install, "-r", ROOT / "images/python.txt"], check=True)
            if packages:
                subprocess.run([*install, *packages], check=True)
        return folder / "bin/python"

    def in_turns(self, rounds: int, *sides: Side) -> list[Cost]:
        """The median cost of each side."""
        turns = [[measure() for measure in sides] for _ in range(self.rounds or rounds)]
        return [
            Cost(*map(statistics.median, zip(*costs, strict=True)))
            for costs in zip(*turns, strict=True)
        ]
