"""Episodes, against `docker run` and `docker exec`. They are timed in a warm `Grader`."""

import contextlib
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import canonset
from benchmarks.measure import Ratio, Setup, Step, side, timed
from benchmarks.repo import FIVE_TESTS

IMAGE = "canonset-sandbox-python:1"
OPEN_AT_ONCE = 64


def run_true(box: canonset.Episode) -> None:
    if box.exec("true").exit_code:
        raise SystemExit("`true` failed in an episode")


def with_2000_files(setup: Setup) -> Path:
    """The small task, with 2,000 more modules of 8 KB each in 100 folders."""
    folder = shutil.copytree(FIVE_TESTS, setup.scratch / "large")
    for n in range(2000):
        path = folder / f"start/package{n % 100}/module{n}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"VALUE_{line:03} = {hash((n, line)):20}\n" for line in range(250)))
    return folder


def speed(setup: Setup) -> Iterator[Ratio]:
    setup.canonset("verify", FIVE_TESTS, "--sandbox", "docker")()  # This builds the image.
    docker_run = side([Step(["docker", "run", "--rm", IMAGE, "true"], setup.scratch)])
    with canonset.Grader(sandbox="native") as grader:
        sizes = (("small", FIVE_TESTS, 0.1), ("2,000 files", with_2000_files(setup), 0.5))
        for size, folder, target in sizes:
            task = canonset.load_task(folder)

            def whole_episode(task: canonset.Task = task) -> None:
                with grader.episode(task) as box:
                    run_true(box)

            whole_episode()
            own, base = setup.in_turns(21, timed(whole_episode), docker_run)
            name = f"episode, {size} / `docker run`"
            yield Ratio(name, own.seconds * 1000, base.seconds * 1000, "ms", at_most=target)

        with grader.episode(FIVE_TESTS) as box, idle_container() as container:
            docker_exec = side([Step(["docker", "exec", container, "true"], setup.scratch)])
            own, base = setup.in_turns(51, timed(lambda: run_true(box)), docker_exec)
        name = "a further command / `docker exec`"
        yield Ratio(name, own.seconds * 1000, base.seconds * 1000, "ms", at_most=0.1)


@contextlib.contextmanager
def idle_container() -> Iterator[str]:
    words = ["docker", "run", "--rm", "--detach", "--network", "none", IMAGE, "sleep", "600"]
    container = subprocess.check_output(words, text=True).strip()
    try:
        yield container
    finally:
        subprocess.run(["docker", "kill", container], check=True, stdout=subprocess.DEVNULL)


def memory(setup: Setup) -> Iterator[Ratio]:
    """What the whole machine loses for each idle episode, against each idle container."""

    def cost_of_each(open_one: Callable[[contextlib.ExitStack], object]) -> float:
        with contextlib.ExitStack() as stack:
            open_one(stack)
            before = used_megabytes()
            for _ in range(OPEN_AT_ONCE):
                open_one(stack)
            return (used_megabytes() - before) / OPEN_AT_ONCE

    def cost_of_episodes(sandbox: str) -> float:
        task = canonset.load_task(FIVE_TESTS)
        with canonset.Grader(sandbox=sandbox) as grader:
            return cost_of_each(lambda stack: run_true(stack.enter_context(grader.episode(task))))

    ours = {name: cost_of_episodes(name) for name in ("native", "docker")}
    base = cost_of_each(lambda stack: stack.enter_context(idle_container()))
    for name, own in ours.items():
        yield Ratio(f"each of 64 episodes, {name} / a container", own, base, "MB")


def used_megabytes() -> float:
    """The memory that the kernel cannot reclaim: processes', files' in memory, and its own."""
    time.sleep(3)  # The kernel frees closed namespaces in the background.
    sizes = dict(re.findall(r"(\w+): +(\d+)", Path("/proc/meminfo").read_text()))
    kinds = ("AnonPages", "Shmem", "SUnreclaim", "KernelStack", "PageTables", "Percpu")
    return sum(int(sizes[kind]) for kind in kinds) / 1024
