"""Mutants a minute on a real suite, against the release that ran all of it for each mutant."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import ROOT, Ratio, Setup

RELEASE = "7ebc65f"
BUDGET = "200"  # seconds, so that both audits end within five minutes


def released(scratch: Path) -> Path:
    folder = scratch / RELEASE
    folder.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True)
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "canonset"], check=True)
    return folder


def seconds_a_mutant(source: Path, task: Path) -> float:
    """Time a whole audit by the canonset in `source`."""

    def canonset(*words: str | Path) -> str:
        argv = [sys.executable, "-m", "canonset", *words, "--sandbox", "native"]
        # `-m` puts the working folder first on the path.
        return subprocess.run(argv, cwd=source, stdout=subprocess.PIPE, text=True).stdout

    canonset("verify", ROOT / "tasks/code-03", "--no-record")  # This builds the environment.
    started = time.perf_counter()
    row = canonset("audit", task, "--repeats", "0", "--budget", BUDGET, "--json")
    counts = json.loads(row)["mutants"]
    tried: int = sum(counts.values()) - counts["untried"]
    if not tried:
        sys.exit(f"the audit of {task} by {source} tried no mutant")
    return (time.perf_counter() - started) / tried


def mutants(setup: Setup, task: Path) -> Iterator[Ratio]:
    own, base = (seconds_a_mutant(source, task) for source in (ROOT, released(setup.scratch)))
    yield Ratio(f"{task.name}: a mutant / the same in {RELEASE}", own, base, at_least=5)
