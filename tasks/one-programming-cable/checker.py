"""checker.py INPUT EXPECTED ACTUAL exits 0 to accept and 1 to reject."""

import re
import sys
from pathlib import Path

FAULT = 2  # The task is wrong, not the answer.


def judge(given, expected, actual):
    n, _, *rest = map(int, given)
    board, rules = rest[:n], zip(rest[n::2], rest[n + 1 :: 2])
    best = int(expected[0])

    if actual == [b"-1"]:
        return (0, "") if best == -1 else (1, "an order exists")
    if len(actual) != n + 1 or not all(re.fullmatch(rb"[0-9]{1,9}", word) for word in actual):
        return 1, f"expected -1, or a count and {n} updates"
    claimed, *order = map(int, actual)
    if sorted(order) != list(range(1, n + 1)):
        return 1, "the order must hold every update once"
    place = {update: i for i, update in enumerate(order)}
    for u, v in rules:
        if place[u] > place[v]:
            return 1, f"update {u} must come before update {v}"
    moves = sum(board[u - 1] != board[v - 1] for u, v in zip(order, order[1:]))
    if moves != claimed:
        return 1, f"the order takes {moves} moves, not {claimed}"
    if best == -1 or moves < best:
        return FAULT, f"a valid order takes {moves} moves, but the expected output says {best}"
    if moves > best:
        return 1, f"the order takes {moves} moves, and the optimum is {best}"
    return 0, ""


try:
    status, message = judge(*(Path(path).read_bytes().split() for path in sys.argv[1:]))
except Exception as error:  # Uncaught, it would exit 1 and blame the answer.
    status, message = FAULT, repr(error)
if message:
    print(message, file=sys.stderr)
sys.exit(status)
