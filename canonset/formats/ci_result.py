"""The input that the JUnit and Markdown summaries share."""

from typing import Literal, NamedTuple


class Result(NamedTuple):
    """What a CI summary says about one task."""

    id: str
    outcome: Literal["passed", "failed", "error"]  # How it counts toward the exit status.
    state: str  # The command's own word for it, such as "valid" or "stale".
    headline: str = ""
    problems: tuple[str, ...] = ()  # A task that passed may have warnings here.
    matrix: str = ""
    seconds: float = 0.0
