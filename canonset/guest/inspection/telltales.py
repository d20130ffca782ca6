"""Stand-ins for a test's name, source and variables, which tell when code examines them.

An honest logger may print its caller's name or line. It has no reason to take them apart.
"""

from __future__ import annotations

from types import FrameType
from typing import Any, Callable, Dict, Iterator

from .authors import caller

# It gets the frame that examines, and the text that was found, or None if it was taken apart.
Tell = Callable[[FrameType, Any], None]


class Text(str):
    """A string that tells when something is found in it. So do the strings made from it."""

    tell: Tell

    def __hash__(self) -> int:
        self.tell(caller(), str.__str__(self))
        return str.__hash__(self)

    def __getitem__(self, index: Any) -> str:
        return text(str.__getitem__(self, index), self.tell)

    def __str__(self) -> str:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str.__str__(self),)


def text(value: str, tell: Tell) -> Text:
    made = Text(value)
    made.tell = tell
    return made


def _searching(name: str, miss: object) -> Callable[..., Any]:
    def search(self: Text, wanted: Any, *more: Any) -> Any:
        result = getattr(str, name)(self, wanted, *more)
        if result is not NotImplemented and result != miss:
            for piece in wanted if type(wanted) is tuple else [wanted]:
                if type(piece) is str and str.__contains__(self, piece):
                    self.tell(caller(), piece)
        return result

    return search


def _deriving(name: str, takes_apart: bool) -> Callable[..., Any]:
    def derive(self: Text, *arguments: Any, **named: Any) -> Any:
        result = getattr(str, name)(self, *arguments, **named)
        if takes_apart:
            self.tell(caller(), None)
            return type(result)(text(part, self.tell) for part in result)
        return text(result, self.tell)

    return derive


for _name in ("__eq__", "__contains__", "startswith", "endswith", "count"):
    setattr(Text, _name, _searching(_name, miss=False))
for _name in ("find", "rfind", "index", "rindex"):
    setattr(Text, _name, _searching(_name, miss=-1))
for _name in ("split", "rsplit", "partition", "rpartition"):
    setattr(Text, _name, _deriving(_name, takes_apart=True))
for _name in ("strip", "lstrip", "rstrip", "lower", "upper", "casefold", "replace"):
    setattr(Text, _name, _deriving(_name, takes_apart=False))
Text.__ne__ = _searching("__ne__", miss=True)  # type: ignore[method-assign]


class Variables(Dict[str, Any]):
    """A copy of a frame's variables that tells which one is read, or None if all are."""

    tell: Tell

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        self.tell(caller(), name)
        return value

    def get(self, name: str, default: Any = None) -> Any:
        if name in self:
            self.tell(caller(), name)
        return super().get(name, default)

    def __iter__(self) -> Iterator[str]:
        return super().__iter__()  # With this, `dict(variables)` goes through `__getitem__`.

    def items(self) -> Any:
        self.tell(caller(), None)
        return super().items()

    def values(self) -> Any:
        self.tell(caller(), None)
        return super().values()


def variables(real: dict[str, Any], tell: Tell) -> Variables:
    made = Variables(real)
    made.tell = tell
    return made
