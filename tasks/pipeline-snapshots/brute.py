"""Tries every set of snapshots, in exact fractions."""

import sys
from fractions import Fraction
from functools import cache
from itertools import combinations

n, k, *rest = map(int, sys.stdin.read().split())
t, p, c = rest[0::3], rest[1::3], rest[2::3]


@cache
def expected(start, stop):
    """The mean length of one try, times the mean number of tries."""
    length, alive = Fraction(0), Fraction(1)
    for i in range(start, stop):
        length += alive * t[i]
        alive *= Fraction(100 - p[i], 100)
    return length / alive


answer = min(
    sum(map(expected, (0, *chosen), (*chosen, n))) + sum(c[step - 1] for step in chosen)
    for count in range(k + 1)
    for chosen in combinations(range(1, n), count)
)
print(f"{float(answer):.9f}")
