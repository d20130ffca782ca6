"""Grading, against plain pytest on trees that are already patched."""

import json
from collections.abc import Iterator

import canonset
from benchmarks.measure import Ratio, Setup, Step, side
from benchmarks.repo import FIVE_TESTS
from canonset import patches
from canonset.model.tree import overlay, subtree
from canonset.operations.exchange.unpack import write_files

ANSWERS = 500


def grade(setup: Setup) -> Iterator[Ratio]:
    """Each answer is the reference with a unique comment. Every second one is made wrong."""
    files = canonset.load_task(FIVE_TESTS).files
    start, hidden = subtree(files, "start"), subtree(files, "hidden")
    right = files["reference.patch"].data.decode()
    python, steps = setup.python(), []
    with open(setup.scratch / "answers.jsonl", "w", encoding="utf-8") as file:
        for n in range(ANSWERS):
            patch = right.replace("max_delay))", f"{'99' if n % 2 else 'max_delay'}))  # {n}")
            file.write(json.dumps({"instance_id": FIVE_TESTS.name, "model_patch": patch}) + "\n")
            tree = setup.scratch / f"answers/{n}"
            write_files(overlay(patches.apply(patch.encode(), start).tree, hidden), tree)
            steps.append(Step([python, "-m", "pytest", "-q"], tree, status=n % 2))
    setup.canonset("verify", FIVE_TESTS, "--sandbox", "native")()
    ours = setup.canonset(
        "grade", FIVE_TESTS, "--predictions", "answers.jsonl", "--sandbox", "native"
    )
    own, base = setup.in_turns(1, ours, side(steps, at_a_time=2))
    yield Ratio("500 answers / pytest two at a time", own.seconds, base.seconds, at_least=3)
