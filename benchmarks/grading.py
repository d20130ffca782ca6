"""Grading, against plain pytest on trees that are already patched."""

import json
from collections.abc import Iterator

import canonset
from benchmarks.measure import Result, Step, Workshop, side
from benchmarks.repo import FIVE_TESTS
from canonset import patches
from canonset.model.tree import overlay, subtree
from canonset.operations.exchange.unpack import write_files

ANSWERS = 500


def grade(shop: Workshop) -> Iterator[Result]:
    """Each patch is the reference with a comment of its own. Every other one lacks the cap."""
    files = canonset.load_task(FIVE_TESTS).files
    start, hidden = subtree(files, "start"), subtree(files, "hidden")
    right = files["reference.patch"].data.decode()
    python, steps = shop.python(), []
    with open(shop.scratch / "answers.jsonl", "w", encoding="utf-8") as file:
        for n in range(ANSWERS):
            patch = right.replace("max_delay))", f"{'99' if n % 2 else 'max_delay'}))  # {n}")
            file.write(json.dumps({"instance_id": FIVE_TESTS.name, "model_patch": patch}) + "\n")
            tree = shop.scratch / f"answers/{n}"
            write_files(overlay(patches.apply(patch.encode(), start).tree, hidden), tree)
            steps.append(Step([python, "-m", "pytest", "-q"], tree, status=n % 2))
    shop.canonset("verify", FIVE_TESTS, "--sandbox", "native")()
    ours = shop.canonset(
        "grade", FIVE_TESTS, "--predictions", "answers.jsonl", "--sandbox", "native"
    )
    we, they = shop.in_turns(1, ours, side(steps, at_a_time=2))
    yield Result("500 answers / pytest two at a time", we.seconds, they.seconds, at_least=3)
