"""What a CI system is told about one task."""

from typing import Literal, NamedTuple


class Result(NamedTuple):
    id: str
    outcome: Literal["passed", "failed", "error"]  # as the exit status counts it
    state: str  # in the command's own word: "valid", "stale", ...
    headline: str = ""
    problems: tuple[str, ...] = ()  # A task that passed may have warnings here.
    matrix: str = ""
    seconds: float = 0.0
