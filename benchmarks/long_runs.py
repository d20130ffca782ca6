"""Ten thousand tasks on this machine, and a cluster of two workers."""

import contextlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import canonset
from benchmarks.measure import Argv, Cost, Ratio, Setup, Step, run
from benchmarks.repo import FIVE_TESTS, copies
from canonset.model.tree import File
from canonset.operations.exchange.unpack import write_files

_SCHEDULER = "tcp://127.0.0.1:8786"
_BUGGY, _FIXED = "def f(x):\n    return x\n", "def f(x):\n    return abs(x)\n"


def ten_thousand(setup: Setup) -> Iterator[Ratio]:
    """One in ten is invalid, in one of two ways, and each must get its own verdict."""
    expected = {}
    for n in range(10_000):
        code = {3: "no-fail-to-pass", 13: "reference-fails"}.get(n % 20)
        test = f"from m import f\ndef test_f(): assert f(-{n + 1}) == {n + 1}\n"
        texts = {
            "task.toml": 'title = "Absolute"\nrunner = "pytest"\n',
            "statement.md": "`f` should drop the sign.\n",
            "start/m.py": _FIXED if code == "no-fail-to-pass" else _BUGGY,
            "reference/m.py": f"{_BUGGY}#\n" if code == "reference-fails" else f"{_FIXED}#\n",
            "hidden/test_m.py": test,
        }
        files = {path: File(text.encode()) for path, text in texts.items()}
        write_files(files, setup.scratch / "small" / f"t{n:05}")
        expected[f"t{n:05}"] = code
    cost = setup.canonset("verify", "small", "--sandbox", "native", status=1)()
    rows = canonset.read_record(setup.scratch / "samples.jsonl")
    if {row.id: row.findings[0].code if row.findings else None for row in rows} != expected:
        sys.exit("a verdict among the 10,000 is wrong")
    name = f"10,000 tasks in {cost.seconds:.0f} s, memory / 500 MB"
    yield Ratio(name, cost.megabytes, 500, "MB", at_most=1)


def cluster(setup: Setup) -> Iterator[Ratio]:
    """The scheduler, workers and client share two cores, and a network with only loopback."""
    folder, cores = copies(setup, FIVE_TESTS, 300), sorted(os.sched_getaffinity(0))[:2]
    setup.canonset("verify", FIVE_TESTS, "--sandbox", "native")()
    program, both = Path(sys.executable).with_name("canonset"), ",".join(map(str, cores))
    verify: Argv = [program, "verify", folder, "--sandbox", "native"]

    with contextlib.ExitStack() as stack:

        def start(*argv: str | Path) -> "subprocess.Popen[bytes]":
            process = subprocess.Popen(argv, cwd=setup.scratch, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        dask, quiet = program.with_name("dask"), ("--no-dashboard", "--host", "127.0.0.1")
        alone = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-")
        scheduler = start(*alone, "taskset", "-c", both, dask, "scheduler", *quiet)
        time.sleep(5)
        inside = ("nsenter", f"--net=/proc/{scheduler.pid}/ns/net", "taskset", "-c")
        for core in map(str, cores):
            start(*inside, core, dask, "worker", _SCHEDULER, "--nthreads=1", "--no-nanny", *quiet)
        time.sleep(10)
        spent = []

        def side(*more: str) -> Cost:
            (setup.scratch / "samples.jsonl").unlink(missing_ok=True)
            before = _cpu_seconds(scheduler.pid)
            cost = run(Step([*inside, both, *verify, *more], setup.scratch))
            spent.append(_cpu_seconds(scheduler.pid) - before)
            return cost

        local, spread = setup.in_turns(2, side, lambda: side("--scheduler", _SCHEDULER))
    yield Ratio(
        "two one-core workers / two local cores", spread.seconds, local.seconds, at_least=0.8
    )
    # The scheduler is idle during a local run. Subtract that rate, which no task causes.
    idle = statistics.mean(spent[::2]) / local.seconds
    busy = statistics.mean(spent[1::2]) - idle * spread.seconds
    yield Ratio("the scheduler's CPU for 300 tasks / their time", busy, spread.seconds, at_most=1)


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
