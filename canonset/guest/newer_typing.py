"""Stands in, on Python 3.6 and 3.7, for the names that `typing` gained later."""

from typing import Any

__all__ = ["Final", "Literal", "NoReturn", "Protocol", "TypedDict"]

Final = Literal = NoReturn = Any  # These appear only in annotations, which are never evaluated.
Protocol = object


class TypedDict(dict):  # type: ignore[type-arg]
    """A plain dict, whose subclasses may say `total=False`."""

    def __init_subclass__(cls, total: bool = True) -> None:
        pass
