"""Repo tasks, against plain pytest, `docker run`, `node --test` and `go test`."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import canonset
from benchmarks.measure import ROOT, Argv, Ratio, Setup, Step, side
from canonset.kinds.repo.task import RepoTask
from canonset.model.tree import overlay
from canonset.operations.exchange.unpack import write_files

FIVE_TESTS = ROOT / "tasks/code-03"
GO_TESTS = ROOT / "tasks/code-13"
NODE_TESTS = ROOT / "tasks/code-11"
RUST_TESTS = ROOT / "tasks/code-14"


def three_runs(setup: Setup, folder: Path, argv: Callable[[Path], Argv]) -> list[Step]:
    """The three runs of verifying by hand. Both trees are written before the timing starts."""
    task = canonset.load_task(folder)
    assert isinstance(task, RepoTask)
    parsed, steps = task.parsed, []
    for candidate, status in ((parsed.start, 1), (parsed.reference, 0), (parsed.reference, 0)):
        tree = setup.scratch / "trees" / task.id / candidate.role
        if not tree.exists():
            write_files(overlay(candidate.files, parsed.hidden), tree)
        path = ":".join(parsed.suite.pythonpath)
        steps.append(Step([*argv(tree), *parsed.suite.tests], tree, status, {"PYTHONPATH": path}))
    return steps


def plain_pytest(setup: Setup, folder: Path, *packages: str) -> list[Step]:
    python = setup.python(*packages)
    return three_runs(setup, folder, lambda _: [python, "-m", "pytest", "-q"])


def copies(setup: Setup, source: Path, number: int) -> Path:
    """Tasks that differ in every test file, so that nothing can be reused between them."""
    folder = setup.scratch / f"{number}-of-{source.name}"
    for n in range(0 if folder.exists() else number):
        task = shutil.copytree(source, folder / f"{source.name}-{n:05}")
        for path in (path for path in task.glob("hidden/**/*") if path.is_file()):
            comment = "#" if path.suffix == ".py" else "//"
            path.write_text(f"{path.read_text()}\n{comment} {n}\n")
    return folder


def one_native(setup: Setup) -> Iterator[Ratio]:
    ours = setup.canonset("verify", FIVE_TESTS, "--sandbox", "native")
    ours()
    own, base = setup.in_turns(15, ours, side(plain_pytest(setup, FIVE_TESTS)))
    yield Ratio("one task, native / three pytest runs", own.seconds, base.seconds, at_most=1)


def one_docker(setup: Setup) -> Iterator[Ratio]:
    def docker_run(tree: Path) -> Argv:
        sandbox = ["--rm", "--network", "none", "--volume", f"{tree}:/testbed:ro"]
        pytest = ["/opt/env/bin/python", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        return ["docker", "run", *sandbox, "canonset-sandbox-python:1", *pytest]

    ours = setup.canonset("verify", FIVE_TESTS, "--sandbox", "docker")
    ours()
    own, base = setup.in_turns(9, ours, side(three_runs(setup, FIVE_TESTS, docker_run)))
    yield Ratio("one task, Docker / three `docker run`", own.seconds, base.seconds, at_most=1)


def one_rust(setup: Setup) -> Iterator[Ratio]:
    # Cargo keeps its target folder between runs, and builds the package again as after an edit.
    command = ["sh", "-c", "touch src/lib.rs && cargo test --offline 2>&1"]
    steps = three_runs(setup, RUST_TESTS, lambda _: command)
    plain = side([step._replace(status=101 if step.status else 0) for step in steps])
    ours = setup.canonset("verify", without_solutions(setup, RUST_TESTS), "--sandbox", "native")
    ours()
    plain()
    own, base = setup.in_turns(9, ours, plain)
    yield Ratio("one Rust task / three `cargo test` runs", own.seconds, base.seconds, at_most=1.5)


def without_solutions(setup: Setup, folder: Path) -> Path:
    """A copy of the task that takes three runs to verify."""
    ignore = shutil.ignore_patterns("solutions")
    return shutil.copytree(folder, setup.scratch / "bare" / folder.name, ignore=ignore)


def one_go(setup: Setup) -> Iterator[Ratio]:
    """The plain runs find even the task's own code in Go's cache. They only link and run it."""
    ours = setup.canonset("verify", without_solutions(setup, GO_TESTS), "--sandbox", "native")
    plain = side(three_runs(setup, GO_TESTS, lambda _: ["go", "test", "-count=1", "./..."]))
    ours()
    plain()
    own, base = setup.in_turns(9, ours, plain)
    yield Ratio("one Go task, native / three `go test`", own.seconds, base.seconds, at_most=1.5)


def many(setup: Setup) -> Iterator[Ratio]:
    folder = copies(setup, FIVE_TESTS, 200)
    plain = [step for task in sorted(folder.iterdir()) for step in plain_pytest(setup, task)]
    ours = [setup.canonset("verify", folder, "--sandbox", name) for name in ("native", "docker")]
    for name in ("native", "docker"):
        setup.canonset("verify", FIVE_TESTS, "--sandbox", name)()
    native, docker, base = setup.in_turns(1, *ours, side(plain, at_a_time=2))
    yield Ratio(
        "200 tasks, native / pytest two at a time", native.seconds, base.seconds, at_least=4
    )
    yield Ratio(
        "200 tasks, Docker / pytest two at a time", docker.seconds, base.seconds, at_least=2
    )


def many_node(setup: Setup) -> Iterator[Ratio]:
    folder = copies(setup, NODE_TESTS, 200)
    tasks = sorted(folder.iterdir())
    plain = [
        step for task in tasks for step in three_runs(setup, task, lambda _: ["node", "--test"])
    ]
    setup.canonset("verify", NODE_TESTS, "--sandbox", "native")()
    ours = setup.canonset("verify", folder, "--sandbox", "native")
    own, base = setup.in_turns(1, ours, side(plain, at_a_time=2))
    yield Ratio(
        "200 node tasks / node --test two at a time", own.seconds, base.seconds, at_least=1.5
    )


def scale(setup: Setup) -> Iterator[Ratio]:
    few, lots = copies(setup, FIVE_TESTS, 200), copies(setup, FIVE_TESTS, 2000)
    setup.canonset("verify", FIVE_TESTS, "--sandbox", "native")()
    sides = [setup.canonset("verify", folder, "--sandbox", "native") for folder in (few, lots)]
    small, large = setup.in_turns(1, *sides)
    yield Ratio("2,000 tasks / 200, time", large.seconds, small.seconds, at_most=11)
    yield Ratio("2,000 tasks / 200, memory", large.megabytes, small.megabytes, "MB", at_most=1.5)
    own, base = setup.in_turns(
        5, setup.canonset("check", lots), side(plain_pytest(setup, FIVE_TESTS))
    )
    yield Ratio("check of 2,000 tasks / three pytest runs", own.seconds, base.seconds, at_most=3)
