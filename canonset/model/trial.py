"""The conditions of one run in an audit, and how a command line spells them."""

import re
from typing import Literal, NamedTuple, Self

from canonset.errors import InputError
from canonset.model.candidate import RunOptions

# What can be varied from run to run, where a runner supports it.
Feature = Literal["hash-seed", "order", "clock", "fail-fast"]
Side = Literal["start", "reference"]

_SPELLING = re.compile(
    r"(?P<side>start|reference)(?:,seed=(?P<seed>[0-9]{1,10}))?"
    r"(?:,order=(?P<order>written|reversed|shuffled-[0-9]{1,10}))?(?:,days=(?P<days>[0-9]{1,5}))?"
)
_DAY = 24 * 3600


class Trial(NamedTuple):
    """Which side to run, and how. `str` and `parse` give the form that `--replay` takes."""

    side: Side = "reference"
    seed: int = 1  # PYTHONHASHSEED
    order: str = ""  # as in RunOptions
    days: float = 0  # how far the clock is ahead
    only: tuple[str, ...] = ()  # the tests to run, in their usual order; default: all

    @property
    def options(self) -> RunOptions:
        return RunOptions(self.seed, self.order, round(self.days * _DAY), self.only, brief=True)

    def __str__(self) -> str:
        given = {"seed": self.seed, "order": self.order, "days": self.days}
        return ",".join([self.side, *(f"{key}={value}" for key, value in given.items() if value)])

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _SPELLING.fullmatch(text)
        if not match or not 0 < (seed := int(match["seed"] or 1)) < 1 << 32:
            raise InputError(
                f'--replay: cannot read "{text}". Copy it from a finding, or write start or '
                'reference and then any of ",seed=3", ",order=reversed" and ",days=366", in turn'
            )
        side: Side = "start" if match["side"] == "start" else "reference"
        return cls(side, seed, match["order"] or "", int(match["days"] or 0))
