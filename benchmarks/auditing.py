"""The default audit, against verifying by hand."""

from collections.abc import Iterator

from benchmarks.measure import Result, Workshop, side
from benchmarks.repo import FIVE_TESTS, plain_pytest


def audit(shop: Workshop) -> Iterator[Result]:
    ours = shop.canonset("audit", FIVE_TESTS, "--strict", "--sandbox", "native")
    ours()
    we, they = shop.in_turns(7, ours, side(plain_pytest(shop, FIVE_TESTS)))
    yield Result("audit of one task / three pytest runs", we.seconds, they.seconds, at_most=5)
