"""Fuzzing, against a loop that starts three processes for each case."""

import shutil
import subprocess
from collections.abc import Iterator

from benchmarks.measure import ROOT, Result, Step, Workshop, side

CASES = 5000


def fuzz(shop: Workshop) -> Iterator[Result]:
    source = min(path.parent for path in ROOT.glob("tasks/*/brute.cpp"))
    task = shutil.copytree(source, shop.scratch / source.name)
    (task / "validator.py").unlink()  # The loop has none.
    for name, path in (("primary", "solutions/accepted/main.cpp"), ("brute", "brute.cpp")):
        subprocess.run(["g++", "-O2", "-o", shop.scratch / name, task / path], check=True)
    shop.canonset("fuzz", task, "--cases", "1", "--sandbox", "native")()
    ours = shop.canonset("fuzz", task, "--cases", str(CASES), "--strict", "--sandbox", "native")
    loop = [shop.python(), ROOT / "benchmarks/plain_fuzz.py", str(CASES), task / "generator.py"]
    we, they = shop.in_turns(
        1, ours, side([Step([*map(str, loop), "./primary", "./brute"], shop.scratch)])
    )
    yield Result("fuzz of 5,000 cases / a spawning loop", we.seconds, they.seconds, at_least=10)
