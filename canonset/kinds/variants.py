"""New inputs for a function, made by small changes to those of its tests.

An input that the problem rules out would make a right answer look wrong. So each part of an input
keeps its type, and keeps any property of the tests' inputs that the statement seems to demand.
"""

import contextlib
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from canonset.kinds.python_source import literals

Place = tuple[int | str, ...]  # an argument's number, then a step for each level down

_WANTED, _TRIES = 1200, 4000
_LONGEST_CALL = 300
_LARGEST_CONSTANT = 10**7
_NUMBERS, _SEQUENCES = (int, float), (list, tuple, str)
_ALWAYS = ""


class FunctionCall(NamedTuple):
    """A call of the function under test."""

    function: str
    arguments: tuple[Any, ...]
    value: str = ""  # what the solution returns, as Python


class Constraint(NamedTuple):
    """A property, such as being sorted, that new inputs keep if all the tests' inputs have it."""

    kinds: tuple[type, ...]
    holds: Callable[[Any], bool]
    demanded_by: str  # a pattern for the statement
    unless: str = "(?!)"  # a pattern for the statement or the solution


def _rises(items: Sequence[Any]) -> bool:
    return all(a <= b for a, b in pairwise(items))


def _is_rectangular(rows: Sequence[Any]) -> bool:
    return len({len(row) if type(row) in (list, tuple) else 0 for row in rows}) <= 1


def _is_square(rows: Sequence[Any]) -> bool:
    return all(len(row) == len(rows) for row in rows)


def _is_distinct(items: Sequence[Any]) -> bool:
    cells = [cell for item in items for cell in (item if type(item) is list else [item])]
    return len(set(cells)) == len(cells)


def _is_balanced(text: str) -> bool:
    rest, removed = re.sub(r"[^()\[\]]", "", text), 1
    while removed:
        rest, removed = re.subn(r"\(\)|\[\]", "", rest)
    return not rest


_FROM_ONE = (
    r"at least (?:1|one|2|two)\b|\b[12] ?(?:<=|≤)|(?:>=|≥) ?[12]\b|\w ?> ?[01]\b|from [12]\b"
)
_NAMES_NEGATIVES = r"(?<!non-)(?<!non)(?<!not )negative|abs\(|\w ?< ?0\b"
_NAMES_ZERO = r"\bzero\b|non-?negative|(?:if|or) \(?[\w.]+ ?(?:===?|<=?) ?0\b|\b0 ?(?:<=|≤)"
_NAMES_EMPTY = r"""(?<!non-)(?<!non)empty|\bnot \w+:|len\(\w+\) ?== ?0|\w ?== ?(?:\[\]|''|"")"""
_NAMES_ORDER = r"(?:a|is|are|two) sorted|sorted (?:list|array)s? `|interval"
_LISTS = (list, tuple)
_CONSTRAINTS = (
    Constraint(_NUMBERS, lambda n: n >= 0, _ALWAYS, unless=_NAMES_NEGATIVES),
    Constraint(_NUMBERS, lambda n: n >= 0, "positive|non-?negative|not negative|natural"),
    Constraint(_NUMBERS, lambda n: n != 0, _ALWAYS, unless=_NAMES_ZERO),
    Constraint(_NUMBERS, lambda n: n != 0, f"positive|natural|non-?zero|{_FROM_ONE}"),
    Constraint(
        _NUMBERS, lambda n: n > 1, r"\w ?> ?1\b|(?:>=|≥) ?2\b|\b2 ?(?:<=|≤)|greater than 1\b"
    ),
    Constraint(_SEQUENCES, bool, _ALWAYS, unless=_NAMES_EMPTY),
    Constraint(_SEQUENCES, bool, f"non-?empty|not empty|{_FROM_ONE}"),
    Constraint(
        _SEQUENCES, lambda items: len(items) > 1, r"(?:at least|>=|≥) ?(?:2|two)\b|\b2 ?(?:<=|≤)"
    ),
    Constraint(_LISTS, _rises, _NAMES_ORDER),
    Constraint(_LISTS, _is_distinct, "distinct|unique|different|duplicate|exactly once"),
    Constraint(_LISTS, _is_rectangular, _ALWAYS),
    Constraint(_LISTS, _is_square, r"square|\bn ?(?:x|\*|by|rows and) ?n\b"),
    Constraint((str,), _is_balanced, "balanced|nested|expression"),
    Constraint((str,), lambda text: text == " ".join(text.split()), "separated|sentence|words"),
)


def variants(calls: Sequence[FunctionCall], solution: str, statement: str, seed: int) -> list[str]:
    """The tests' own calls and then new ones, as Python. Short and ordinary ones come first."""
    calls = [call for call in calls if call.function == calls[0].function and _spelled(call)]
    if not any(call.arguments for call in calls):
        return []
    maker = InputMaker(calls, solution, statement, random.Random(seed))
    given = list(map(_spelled, calls))
    tried = set(given)
    made: dict[str, bool] = {}
    parents = list(calls)
    for _ in range(_TRIES):
        call = maker.rng.choice(maker.rng.choice([calls, parents]))
        child = FunctionCall(call.function, maker.varied(call.arguments))
        if (text := _spelled(child)) and text not in tried and maker.allows(child.arguments):
            made[text] = maker.is_out_of_range(child.arguments)
            parents.append(child)
        tried.add(text)
        if len(made) == _WANTED:
            break
    return given + sorted(made, key=lambda text: (made[text], len(text)))


def _spelled(call: FunctionCall) -> str:
    """The call as Python. Empty if it is too long to help, or could not be read back."""
    with contextlib.suppress(ValueError, RecursionError):
        text = f"{call.function}({', '.join(map(ascii, call.arguments))})"
        if len(text) <= _LONGEST_CALL and not re.search(r"\b(?:nan|inf)\b|\{(?![^{}]*:|\})", text):
            return text
    return ""


def _parts(value: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    yield place, value
    if type(value) is dict:
        for key, item in value.items():
            yield from _parts(key, (*place, "key"))
            yield from _parts(item, _under(place, value, key))
    elif type(value) in (list, tuple):
        for number, item in enumerate(value):
            yield from _parts(item, _below(place, value, number))


def _below(place: Place, items: Sequence[Any], number: int) -> Place:
    """Arguments, and the fields of a record such as ["ann", 3], each have a place of their own."""
    is_record = len(place) > 1 and len({type(item) for item in items}) > 1
    return (*place, number if is_record or not place else "item")


def _under(place: Place, mapping: dict[Any, Any], key: object) -> Place:
    """So does each field of a record such as {"name": "ann", "age": 3}."""
    is_record = len({type(item) for item in mapping.values()}) > 1
    return (*place, f"[{key!r}]" if is_record else "value")


def _holds(rule: Constraint, value: Any) -> bool:
    try:
        return type(value) not in rule.kinds or rule.holds(value)
    except TypeError:
        return False


def _lengths_agree(arguments: tuple[Any, ...]) -> set[tuple[int, int]]:
    """Which arguments are as long as another, or give its length."""
    sizes = [len(one) if type(one) in _SEQUENCES else one for one in arguments]
    sized = [n for n, one in enumerate(arguments) if type(one) in _SEQUENCES]
    return {(a, b) for a in sized for b in range(len(sizes)) if sizes[a] == sizes[b]}


class InputMaker:
    """Varies arguments at random, within the constraints that the tests' own inputs suggest."""

    def __init__(
        self, calls: Sequence[FunctionCall], solution: str, statement: str, rng: random.Random
    ) -> None:
        self.rng = rng
        self._seen: dict[Place, list[Any]] = defaultdict(list)
        for call in calls:
            for place, value in _parts(call.arguments, ()):
                self._seen[place].append(value)
        numbers = {p: [n for n in seen if type(n) in _NUMBERS] for p, seen in self._seen.items()}
        self._ranges = {place: (min(some), max(some)) for place, some in numbers.items() if some}
        constants = literals(solution)
        self._words = [one for one in constants if type(one) is str and 0 < len(one) <= 30]
        self._numbers = [n for n in constants if type(n) in _NUMBERS and n < _LARGEST_CONSTANT]
        self._agreed = set.intersection(*(_lengths_agree(call.arguments) for call in calls))
        statement = " ".join(statement.lower().split())
        demanded = [
            rule
            for rule in _CONSTRAINTS
            if re.search(rule.demanded_by, statement)
            and not re.search(rule.unless, f"{statement}\n{solution}")
        ]
        self._constraints = {
            place: [rule for rule in demanded if all(_holds(rule, one) for one in seen)]
            for place, seen in self._seen.items()
            if place
        }

    def allows(self, arguments: tuple[Any, ...]) -> bool:
        return self._agreed <= _lengths_agree(arguments) and all(
            _holds(rule, value)
            for place, value in _parts(arguments, ())
            for rule in self._constraints.get(place, ())
        )

    def is_out_of_range(self, arguments: tuple[Any, ...]) -> bool:
        return any(
            not self._ranges[place][0] <= value <= self._ranges[place][1]
            for place, value in _parts(arguments, ())
            if type(value) in _NUMBERS and place in self._ranges
        )

    def varied(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        nearby = [value for _, value in _parts(arguments, ()) if type(value) in _NUMBERS]
        nearby += [len(value) for value in arguments if type(value) in _SEQUENCES]
        for _ in range(self.rng.choice([1, 1, 2, 3]) if arguments else 0):
            arguments = tuple(self._with_one_changed(arguments, (), nearby))
        return arguments

    def _changed(self, value: Any, place: Place, nearby: list[float]) -> Any:
        rng, seen = self.rng, self._seen.get(place) or [value]
        if rng.random() < 0.1 or value is None:
            return rng.choice(seen)
        if type(value) is bool:
            return not value
        if type(value) in _NUMBERS:
            return self._number(value, place, nearby)
        if type(value) is str:
            return self._text(value, seen)
        if type(value) is dict and value:
            key = rng.choice(list(value))
            is_required = len(seen) > 1 and all(key in one for one in seen if type(one) is dict)
            if rng.random() < 0.3 and not is_required:
                return {other: item for other, item in value.items() if other != key}
            return value | {key: self._changed(value[key], _under(place, value, key), nearby)}
        if type(value) not in (list, tuple):
            return rng.choice(seen)
        lengths = {len(one) for one in seen if type(one) is type(value)}
        is_fixed = len(lengths) == 1 and (len(place) > 1 or type(value) is tuple)
        if value and (is_fixed or rng.random() < 0.5):
            return type(value)(self._with_one_changed(value, place, nearby))
        return type(value)(self._rearranged(list(value), self._seen.get((*place, "item"), [])))

    def _with_one_changed(
        self, items: Sequence[Any], place: Place, nearby: list[float]
    ) -> list[Any]:
        at = self.rng.randrange(len(items))
        changed = self._changed(items[at], _below(place, items, at), nearby)
        return [*items[:at], changed, *items[at + 1 :]]

    def _number(self, value: float, place: Place, nearby: list[float]) -> float:
        rng, (low, high) = self.rng, self._ranges.get(place, (value, value))
        if (low, high) == (0, 1) and all(type(one) is int for one in self._seen[place]):
            return rng.randint(0, 1)  # They stand for no and yes.
        anchors = rng.choice([[value], nearby or [0], self._numbers or [1], [0, 1, 2, 4]])
        steps = [-1, 0, 0, 1] if type(value) is int else [-1, -0.5, -0.1, 0, 0, 0, 0.1, 0.5, 1]
        near = rng.choice(anchors) + rng.choice(steps)
        within, small = rng.randint(round(low), round(high)), rng.randint(0, 30)
        number = rng.choice([near] * 6 + [within, within, small, -value])
        return round(number) if type(value) is int else round(float(number), 9)

    def _text(self, value: str, seen: list[Any]) -> str:
        rng = self.rng
        texts = [one for one in seen if type(one) is str]
        if len(texts) >= 3 * len(set(texts)) and len(set(texts)) > 1:  # a choice among a few
            return rng.choice(texts)
        if self._words and rng.random() < 0.1:
            return rng.choice(self._words)
        if " " in value and rng.random() < 0.5:
            words = " ".join(rng.choice([texts, self._words or texts])).split()
            return " ".join(self._rearranged(value.split(" "), words))
        return "".join(self._rearranged(list(value), list("".join(texts))))

    def _rearranged(self, items: list[Any], spares: list[Any]) -> list[Any]:
        rng = self.rng
        at, to = sorted(rng.randrange(len(items) + 1) for _ in range(2))
        spare = [rng.choice(spares)] if spares else []
        return rng.choice(
            [
                items[at:to],
                items[:at] + items[to:],
                items[:at] + items[at + 1 :],
                items[:at] + spare + items[at:],
                items[:at] + spare + items[at + 1 :],
                items[:to] + items[at : at + 1] + items[to:],
                items[:at] + items[at:to][::-1] + items[to:],
            ]
        )
