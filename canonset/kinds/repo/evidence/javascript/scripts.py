"""What a test does with plain data, what comes of it, and how JavaScript spells both."""

import json
import re
from typing import Any, NamedTuple

_NAME = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)
_VARIABLE = "subject"


class Step(NamedTuple):
    """A call, or the reading of a property."""

    name: str  # such as `calc.fee` or `new Game` in a first step, and a member's name after that
    given: str | None  # the arguments as a JSON array, or None for a property

    @property
    def arguments(self) -> tuple[Any, ...]:
        return tuple(json.loads(self.given or "[]"))

    def spelled(self, quote: str) -> str:
        words = ", ".join(spelled(value, quote) for value in self.arguments)
        return f"{self.name}({words})" if self.given else self.name


class Script(NamedTuple):
    """A call of something that a test file imports, and then any uses of the object it gives."""

    home: str  # the test file
    steps: tuple[Step, ...]

    def subject(self, number: int = -1) -> tuple[str, str, str]:
        """What a step calls, whatever its arguments are."""
        return self.home, self.steps[0].name, self.steps[number].name

    def spelled(self, quote: str = '"') -> tuple[list[str], str]:
        """The statements that prepare for the last step, and that step as an expression."""
        first, *rest = (step.spelled(quote) for step in self.steps)
        if len(rest) < 2:
            return [], ".".join([first, *rest])
        *setup, last = (f"{_VARIABLE}.{use}" for use in rest)
        return [f"const {_VARIABLE} = {first}", *setup], last


class Outcome(NamedTuple):
    """What the last step of a script gave."""

    # "json", "literal" such as NaN, "other" for a value that a test cannot spell, "error" or "hang"
    kind: str
    text: str = ""  # the value, or the error's name
    message: str = ""
    is_awaited: bool = False

    def spelled(self, quote: str = '"') -> str:
        return spelled(json.loads(self.text), quote) if self.kind == "json" else self.text


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def spelled(value: Any, quote: str) -> str:
    """A JSON value as JavaScript."""
    if isinstance(value, str):
        text = json.dumps(value, ensure_ascii=not value.replace("\n", "").isprintable())[1:-1]
        return quote + text.replace('\\"', '"').replace(quote, f"\\{quote}") + quote
    if isinstance(value, list):
        return f"[{', '.join(spelled(item, quote) for item in value)}]"
    if isinstance(value, dict) and value:
        keys = (key if is_name(key) else spelled(key, quote) for key in value)
        items = (spelled(item, quote) for item in value.values())
        return f"{{ {', '.join(map(': '.join, zip(keys, items, strict=True)))} }}"
    return json.dumps(value).removesuffix(".0")
