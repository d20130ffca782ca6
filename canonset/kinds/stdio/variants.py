"""New inputs for a stdio task, each made by changing one number of a case."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_INTEGER = re.compile(rb"(?<!\S)(?:0|-?[1-9]\d{0,17})(?!\S)")
_LONGEST_INPUT, _MOST_CASES = 2048, 12


class _Number(NamedTuple):
    """An integer of an input."""

    given: bytes
    start: int
    end: int
    value: int
    role: tuple[int, int]  # Numbers with the same role are taken to have the same bounds.
    is_in_a_heading: bool  # It is on the first of several lines, where sizes usually are.


def variants(inputs: Sequence[bytes], boldly: bool, most: int, seed: int) -> list[bytes]:
    """Inputs of the same shape as these. A number that may be a count never changes.

    Unless `boldly`, which needs a validator, a number stays in the range that the cases show.
    """
    short = sorted((given for given in inputs if len(given) <= _LONGEST_INPUT), key=len)
    numbers = [number for given in short[:_MOST_CASES] for number in _free_numbers(given)]
    seen = defaultdict[tuple[int, int], set[int]](set)
    for number in numbers:
        seen[number.role].add(number.value)
    made: dict[bytes, None] = {}
    for given, start, end, value, role, is_in_a_heading in numbers:
        low, high = min(seen[role]), max(seen[role])
        others = {0, 1, 2, value - 1, value + 1, value // 2, 2 * value, -value, low, high}
        if boldly:
            others |= {-1, low - 1, high + 1, 10 * high}
        elif is_in_a_heading:
            continue
        for other in sorted(others):
            if boldly or low <= other <= high:
                made[b"%b%d%b" % (given[:start], other, given[end:])] = None
    new = [given for given in made if given not in inputs]
    first, rest = new[: most // 2], new[most // 2 :]
    return first + random.Random(seed).sample(rest, min(len(rest), most - len(first)))


def _free_numbers(given: bytes) -> Iterator[_Number]:
    lines, offset = given.rstrip().split(b"\n"), 0
    for row, line in enumerate(lines):
        below = lines[row + 1].split() if lines[row + 1 :] else []
        counts = {len(lines) - row - 1, len(below), *map(len, below[:1] if row == 0 else ())}
        is_list = len(line.split()) > 3
        for match in _INTEGER.finditer(line):
            value, column = int(match[0]), len(line[: match.start()].split())
            after = len(line[match.end() :].split())
            counts_lines = bool(below) and not is_list and value in counts
            counts_its_line = column == 0 and 0 < after == value
            if not counts_lines and not counts_its_line:
                role = min(row, 2), -1 if is_list else column
                start, end = offset + match.start(), offset + match.end()
                yield _Number(given, start, end, value, role, row == 0 and bool(below))
        offset += len(line) + 1
