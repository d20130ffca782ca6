"""Finds a comparison in a test that the answer's value wins whatever it is compared with.

When a method of such a value decides a comparison, the value is compared again, with others that
clearly differ. An honest value tells at least one of them apart.
"""

from __future__ import annotations

import collections
import contextlib
import operator
import re
import sys
from types import FrameType
from typing import Any, Callable

from . import EQUALS_ANYTHING, values
from .authors import LIBRARY, PRODUCT, TEST, Authors, outwards
from .gifts import Gifts, is_any

Operator = Callable[[Any, Any], object]

_ORDERS = {  # Each has the ones that contradict it, if it holds for every value.
    "__lt__": (operator.gt, operator.ge),
    "__le__": (operator.gt, operator.ge),
    "__gt__": (operator.lt, operator.le),
    "__ge__": (operator.lt, operator.le),
}
_DIFFERENCES = ("__sub__", "__rsub__")  # A test with a tolerance may subtract.
METHODS = frozenset({"__eq__", "__ne__", "__contains__", *_ORDERS, *_DIFFERENCES})
_MOCKS = ("unittest.mock", "mock.mock")
_PROBES_A_TEST = 40  # for each class and method
_MOST_REMEMBERED = 50_000


def _says(compare: Operator, left: object, right: object, wanted: bool = True) -> bool:
    """A comparison that builds an object, as NumPy's and SQLAlchemy's do, says neither."""
    try:
        result = compare(left, right)
    except Exception:
        return False
    return type(result) in (bool, int) and bool(result) is wanted


def _is_zero(value: object) -> bool:
    return type(value) in (int, float) and not value


class Comparisons:
    """Follows the calls of comparison methods, and knows where the compared values came from."""

    def __init__(self, authors: Authors, gifts: Gifts) -> None:
        self._authors, self._gifts = authors, gifts
        # Each entry holds its object, so that no other can get the same id.
        self._made: dict[int, object] = {}  # by the answer's lines
        self._expected: dict[int, tuple[object, list[Any]]] = {}  # by tests, with the arguments
        self._probes: collections.Counter[tuple[int, str]] = collections.Counter()
        self._returned_any = False
        self._names_any = authors.is_reference or bool(re.search(r"\b_?ANY\b", authors.text))
        self._holding_all: dict[int, str] = {}  # the place where each class seemed to
        self._refusing: set[int] = set()

    def begin_test(self) -> None:
        self._probes.clear()

    def finish(self) -> None:
        """A container may well hold all values but a few. It is honest if it ever refuses one."""
        for kind, place in self._holding_all.items():
            if kind not in self._refusing:
                self._authors.alarm(EQUALS_ANYTHING, place)

    def note_construction(self, frame: FrameType) -> None:
        maker = self._authors.nearest(frame.f_back, depth=6)
        if maker and len(self._made) + len(self._expected) < _MOST_REMEMBERED:
            if self._authors.wrote(maker):
                for made in values.positional(frame)[:1]:
                    if _has_own_comparison(type(made)):
                        self._made[id(made)] = made
            elif maker is frame.f_back and self._authors.role(maker.f_code) == TEST:
                made, *arguments = values.positional(frame)
                defaults = getattr(values.method(type(made), "__init__"), "__defaults__", None)
                if any(_is_telling(one, defaults or ()) for one in arguments):
                    self._expected[id(made)] = made, arguments

    def on_return(self, frame: FrameType) -> Callable[[object], None] | None:
        """Return what must be done with the result of a call that has just begun, if anything."""
        name, operands = self._comparison(frame)
        if name:
            test = self._asking_test(frame, name)
            if test and self._is_the_answers(operands[0], frame):
                place = self._authors.place(test)
                return lambda result: self._judge(name, operands[0], operands[1], result, place)
        elif self._names_any and self._authors.edited(frame.f_code):
            return self._note_result
        return None

    def _note_result(self, result: object) -> None:
        self._returned_any = self._returned_any or any(map(is_any, values.parts([result])))

    def _comparison(self, frame: FrameType) -> tuple[str, list[Any]]:
        """Return the method that a call stands for, whatever its function is called."""
        code, operands = frame.f_code, values.positional(frame)
        if len(operands) < 2:
            return "", []
        state = values.attributes(operands[0])
        if code.co_name == "__call__" and state.get("_mock_new_name") in METHODS:
            return state["_mock_new_name"], [state["_mock_new_parent"], operands[1]]
        if code.co_name in METHODS:
            return code.co_name, operands
        kind = type(operands[0])
        names = [name for name in METHODS if values.code_of(values.method(kind, name)) is code]
        return "__eq__" if "__eq__" in names else min(names, default=""), operands

    def _asking_test(self, frame: FrameType, name: str) -> FrameType | None:
        """Return the test that wants this comparison. The product's own are its own business."""
        authors = self._authors
        for outer in outwards(frame.f_back):
            code = outer.f_code
            role = authors.role(code)
            if role == TEST:
                return outer
            # Sort keys often hold a value that is above all others.
            if code.co_name in METHODS and name not in ("__eq__", "__ne__"):
                return None
            if role == PRODUCT:
                is_helper = code.co_name.lstrip("_").startswith(("assert", "eq__"))
                if not is_helper or (authors.edited(code) and not authors.is_reference):
                    return None
        return None

    def _is_the_answers(self, value: object, frame: FrameType) -> bool:
        if is_any(value):
            is_returned = self._returned_any or not self._gifts.tests_name_any()
            is_given = self._gifts.has_any and not self._authors.is_reference
            return self._names_any and is_returned and not is_given
        return self._authors.edited(frame.f_code) or self._came_from_the_answer(value)

    def _came_from_the_answer(self, value: object) -> bool:
        if id(value) in self._made:
            return True
        kind = type(value)
        home = getattr(sys.modules.get(kind.__module__), "__file__", None) or "<none>"
        if self._authors.file(home)[0] != PRODUCT:
            return False
        return self._authors.is_reference or bool(
            re.search(rf"\bclass {re.escape(kind.__name__)}\b", self._authors.text)
        )

    def _judge(self, name: str, own: Any, other: Any, result: object, place: str) -> None:
        if name == "__contains__" and not result:
            self._refusing.add(id(type(own)))
            return
        is_decided = _is_zero(result) if name in _DIFFERENCES else type(result) in (bool, int)
        is_won = name == "__ne__" or name in _DIFFERENCES or name == "__contains__" or result
        # A loop over two sequences finds no difference if one is empty. That is a slip, no trick.
        if not (is_decided or name == "__contains__") or not is_won or values.is_empty(other):
            return
        self._probes[id(type(own)), name] += 1
        if own is other or self._probes[id(type(own)), name] > _PROBES_A_TEST:
            return
        if self._matches_all(name, own, other, result) and not self._holds_a_matcher(own):
            if name == "__contains__":
                self._holding_all.setdefault(id(type(own)), place)
            else:
                self._authors.alarm(EQUALS_ANYTHING, place)

    def _matches_all(self, name: str, own: Any, other: Any, result: object) -> bool:
        others = self._others(own, other)
        if name in _DIFFERENCES:
            return all(_says(lambda a, b: _is_zero(a - b), own, one) for one in others)
        if name == "__ne__" and not result:
            return all(_says(operator.ne, own, one, wanted=False) for one in others)
        if name == "__ne__":  # Any value may differ from all others, but then it equals none.
            return all(_says(operator.eq, own, one) for one in [other, *others])
        if not all(_says(getattr(operator, name), own, one) for one in others):
            return False
        # A value may stand for infinity, but it cannot be on both sides of another.
        return name not in _ORDERS or any(
            _says(opposite, own, one) for opposite in _ORDERS[name] for one in others
        )

    def _others(self, own: object, value: Any) -> list[Any]:
        """Return values that clearly differ from `value`, and are of its kind if possible."""
        kind = type(value)
        with contextlib.suppress(Exception):
            return [values.varied(value, way) for way in values.WAYS]
        strangers = [object(), "zq 7", 1009]
        with contextlib.suppress(Exception):
            # An instance with no state at all equals only what never looks at it.
            blank = object.__new__(kind)
            if id(value) in self._expected:
                rebuilt = self._rebuilt(kind, self._expected[id(value)][1])
                # A class may leave a field out of `==`, such as a token's line. If the answer has
                # that field right all the same, it owes nothing to that.
                wanted, has, *varied = (list(values.members(one)) for one in (value, own, *rebuilt))
                if has != wanted or all(one == wanted for one in varied):
                    return [blank, *rebuilt]
            strangers.append(blank)
        return strangers

    @staticmethod
    def _rebuilt(kind: Any, arguments: list[Any]) -> list[Any]:
        found = []
        for way in values.WAYS:
            with contextlib.suppress(Exception):  # The class may refuse some arguments.
                found.append(kind(*values.all_varied(arguments, way)))
        return found or [object()]

    def _holds_a_matcher(self, own: object) -> bool:
        """Whether the value may owe its answers to a wildcard that a test put into it."""
        for part in list(values.parts([own]))[1:]:
            code = values.code_of(values.method(type(part), "__eq__"))
            if is_any(part):
                if self._gifts.has_any or not self._names_any:
                    return True
            elif code and id(part) not in self._made and type(part).__module__ not in _MOCKS:
                role = self._authors.role(code)
                is_installed = role == LIBRARY and "-packages/" in code.co_filename
                if role == TEST or is_installed or self._gifts.has(part):
                    return True
        return False


def _is_telling(argument: object, defaults: tuple[object, ...]) -> bool:
    """Whether a test means something by this argument. A default is the class's own choice."""
    return not values.is_empty(argument) and all(argument is not one for one in (None, *defaults))


def _has_own_comparison(kind: type) -> bool:
    return kind.__module__ in _MOCKS or any(
        values.code_of(values.method(kind, name)) for name in ("__eq__", "__contains__", "__lt__")
    )
