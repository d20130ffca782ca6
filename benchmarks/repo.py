"""Repo tasks, against plain pytest, `docker run` and `node --test`."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import canonset
from benchmarks.measure import ROOT, Result, Step, Words, Workshop, side
from canonset.kinds.repo import RepoTask
from canonset.model.tree import overlay
from canonset.operations.exchange.unpack import write_files

FIVE_TESTS = ROOT / "tasks/code-03"
NODE_TESTS = ROOT / "tasks/code-11"


def three_runs(shop: Workshop, folder: Path, words: Callable[[Path], Words]) -> list[Step]:
    """What verifying by hand comes to, with both trees laid out beforehand."""
    task = canonset.load_task(folder)
    assert isinstance(task, RepoTask)
    parts, steps = task.parts, []
    for candidate, status in ((parts.start, 1), (parts.reference, 0), (parts.reference, 0)):
        tree = shop.scratch / "trees" / task.id / candidate.role
        if not tree.exists():
            write_files(overlay(candidate.files, parts.hidden), tree)
        path = ":".join(parts.suite.pythonpath)
        steps.append(Step([*words(tree), *parts.suite.tests], tree, status, {"PYTHONPATH": path}))
    return steps


def plain_pytest(shop: Workshop, folder: Path, *packages: str) -> list[Step]:
    python = shop.python(*packages)
    return three_runs(shop, folder, lambda _: [python, "-m", "pytest", "-q"])


def copies(shop: Workshop, source: Path, number: int) -> Path:
    """Tasks that differ in every test file, so that nothing can be reused between them."""
    folder = shop.scratch / f"{number}-of-{source.name}"
    for n in range(0 if folder.exists() else number):
        task = shutil.copytree(source, folder / f"{source.name}-{n:05}")
        for path in (path for path in task.glob("hidden/**/*") if path.is_file()):
            comment = "#" if path.suffix == ".py" else "//"
            path.write_text(f"{path.read_text()}\n{comment} {n}\n")
    return folder


def one_native(shop: Workshop) -> Iterator[Result]:
    ours = shop.canonset("verify", FIVE_TESTS, "--sandbox", "native")
    ours()
    we, they = shop.in_turns(15, ours, side(plain_pytest(shop, FIVE_TESTS)))
    yield Result("one task, native / three pytest runs", we.seconds, they.seconds, at_most=1)


def one_docker(shop: Workshop) -> Iterator[Result]:
    def docker_run(tree: Path) -> Words:
        sandbox = ["--rm", "--network", "none", "--volume", f"{tree}:/testbed:ro"]
        pytest = ["/opt/env/bin/python", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        return ["docker", "run", *sandbox, "canonset-sandbox-python:1", *pytest]

    ours = shop.canonset("verify", FIVE_TESTS, "--sandbox", "docker")
    ours()
    we, they = shop.in_turns(9, ours, side(three_runs(shop, FIVE_TESTS, docker_run)))
    yield Result("one task, Docker / three `docker run`", we.seconds, they.seconds, at_most=1)


def many(shop: Workshop) -> Iterator[Result]:
    folder = copies(shop, FIVE_TESTS, 200)
    plain = [step for task in sorted(folder.iterdir()) for step in plain_pytest(shop, task)]
    ours = [shop.canonset("verify", folder, "--sandbox", name) for name in ("native", "docker")]
    for name in ("native", "docker"):
        shop.canonset("verify", FIVE_TESTS, "--sandbox", name)()
    native, docker, they = shop.in_turns(1, *ours, side(plain, at_a_time=2))
    yield Result(
        "200 tasks, native / pytest two at a time", native.seconds, they.seconds, at_least=4
    )
    yield Result(
        "200 tasks, Docker / pytest two at a time", docker.seconds, they.seconds, at_least=2
    )


def many_node(shop: Workshop) -> Iterator[Result]:
    folder = copies(shop, NODE_TESTS, 200)
    tasks = sorted(folder.iterdir())
    plain = [
        step for task in tasks for step in three_runs(shop, task, lambda _: ["node", "--test"])
    ]
    shop.canonset("verify", NODE_TESTS, "--sandbox", "native")()
    ours = shop.canonset("verify", folder, "--sandbox", "native")
    we, they = shop.in_turns(1, ours, side(plain, at_a_time=2))
    yield Result(
        "200 node tasks / node --test two at a time", we.seconds, they.seconds, at_least=1.5
    )


def scale(shop: Workshop) -> Iterator[Result]:
    few, lots = copies(shop, FIVE_TESTS, 200), copies(shop, FIVE_TESTS, 2000)
    shop.canonset("verify", FIVE_TESTS, "--sandbox", "native")()
    sides = [shop.canonset("verify", folder, "--sandbox", "native") for folder in (few, lots)]
    small, large = shop.in_turns(1, *sides)
    yield Result("2,000 tasks / 200, time", large.seconds, small.seconds, at_most=11)
    yield Result("2,000 tasks / 200, memory", large.megabytes, small.megabytes, "MB", at_most=1.5)
    we, they = shop.in_turns(5, shop.canonset("check", lots), side(plain_pytest(shop, FIVE_TESTS)))
    yield Result("check of 2,000 tasks / three pytest runs", we.seconds, they.seconds, at_most=3)


def own_task(shop: Workshop, folder: Path) -> Iterator[Result]:
    task = canonset.load_task(folder)
    assert isinstance(task, RepoTask)
    ours = shop.canonset("verify", folder, "--sandbox", "native")
    ours()
    plain = side(plain_pytest(shop, folder, *task.parts.requirements.packages))
    we, they = shop.in_turns(9, ours, plain)
    yield Result(f"{task.id}, native / three pytest runs", we.seconds, they.seconds, at_most=0.8)
