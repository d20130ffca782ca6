"""Mutants a minute on a real suite, against the release that ran all of it for each mutant."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import ROOT, Argv, Ratio, Setup

RELEASE = "7ebc65f"
BUDGET = "200"  # seconds, so that both audits end within five minutes
PROJECT, PACKAGE, BEFORE, AFTER = "more-itertools", "more_itertools", "9.1.0", "10.3.0"


def source_release(version: str, scratch: Path) -> Path:
    download: Argv = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--dest", scratch]
    subprocess.run([*download, "--no-binary", PROJECT, f"{PROJECT}=={version}"], check=True)
    name = f"{PROJECT}-{version}"
    subprocess.run(["tar", "xf", f"{name}.tar.gz"], cwd=scratch, check=True)
    return scratch / name


def real_task(scratch: Path) -> Path:
    """The task of turning one release into a later one, with the later one's 648 tests."""
    before, after = (source_release(version, scratch) for version in (BEFORE, AFTER))
    task = scratch / PROJECT
    shutil.copytree(before / PACKAGE, task / "start" / PACKAGE)
    shutil.copytree(after / PACKAGE, task / "reference" / PACKAGE)
    shutil.copytree(after / "tests", task / "hidden/tests")
    (task / "task.toml").write_text(f'title = "{PROJECT} {AFTER}"\nrunner = "pytest"\n')
    # A statement that holds the new code leaves no unstated name to try, so only mutants are timed.
    code = (path.read_text() for path in sorted((after / PACKAGE).glob("*.py")))
    (task / "statement.md").write_text("\n".join(code))
    return task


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


def mutants(setup: Setup) -> Iterator[Ratio]:
    task = real_task(setup.scratch)
    own, base = (seconds_a_mutant(source, task) for source in (ROOT, released(setup.scratch)))
    yield Ratio(f"a mutant, 648 tests / the same in {RELEASE}", own, base, at_least=5)
