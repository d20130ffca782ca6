"""Exit 0 if standard input obeys the statement, and 1 if it does not."""

import re
import sys


def require(condition, message):
    if not condition:
        sys.exit(message)


def read(*bounds):
    """The next line: one integer for each (low, high), with single spaces between them."""
    line = sys.stdin.buffer.readline()
    require(line.endswith(b"\n"), "a line is missing or has no newline")
    words = line[:-1].split(b" ") if line != b"\n" else []
    require(len(words) == len(bounds), f"expected {len(bounds)} numbers on a line")
    for word, (low, high) in zip(words, bounds):
        require(re.fullmatch(rb"0|[1-9][0-9]{0,17}", word), f"{word!r} is not a plain integer")
        require(low <= int(word) <= high, f"{int(word)} is outside {low}..{high}")
    return [int(word) for word in words]


n, k = read((1, 100), (0, 99))
require(k < n, "k must be less than n")
for _ in range(n):
    read((1, 1000), (0, 20), (0, 1000))
require(not sys.stdin.buffer.read(), "text follows the last line")
