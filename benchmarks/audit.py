"""The default audit, against verifying by hand."""

from collections.abc import Iterator

from benchmarks.measure import Ratio, Setup, side
from benchmarks.repo import FIVE_TESTS, plain_pytest


def audit(setup: Setup) -> Iterator[Ratio]:
    ours = setup.canonset("audit", FIVE_TESTS, "--strict", "--sandbox", "native")
    ours()
    own, base = setup.in_turns(7, ours, side(plain_pytest(setup, FIVE_TESTS)))
    yield Ratio("audit of one task / three pytest runs", own.seconds, base.seconds, at_most=5)
