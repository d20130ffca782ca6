"""Fuzzing, against a loop that starts three processes for each case."""

import shutil
import subprocess
from collections.abc import Iterator

from benchmarks.measure import ROOT, Ratio, Setup, Step, side

CASES = 5000


def fuzz(setup: Setup) -> Iterator[Ratio]:
    source = min(path.parent for path in ROOT.glob("tasks/*/brute.cpp"))
    task = shutil.copytree(source, setup.scratch / source.name)
    (task / "validator.py").unlink()  # The baseline does not validate inputs.
    for name, path in (("primary", "solutions/accepted/main.cpp"), ("brute", "brute.cpp")):
        subprocess.run(["g++", "-O2", "-o", setup.scratch / name, task / path], check=True)
    setup.canonset("fuzz", task, "--cases", "1", "--sandbox", "native")()
    ours = setup.canonset("fuzz", task, "--cases", str(CASES), "--strict", "--sandbox", "native")
    loop = [setup.python(), ROOT / "benchmarks/plain_fuzz.py", str(CASES), task / "generator.py"]
    own, base = setup.in_turns(
        1, ours, side([Step([*map(str, loop), "./primary", "./brute"], setup.scratch)])
    )
    yield Ratio("fuzz of 5,000 cases / a spawning loop", own.seconds, base.seconds, at_least=10)
