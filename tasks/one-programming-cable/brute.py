"""Finds the cheapest way to every (installed set, board), one update at a time."""

import sys

n, m, *rest = map(int, sys.stdin.read().split())
boards = dict(enumerate(rest[:n], 1))
rules = list(zip(rest[n::2], rest[n + 1 :: 2]))
needs = {update: {u for u, v in rules if v == update} for update in boards}

layer = {(frozenset(), side): (0, []) for side in (0, 1)}
for _ in range(n):
    following = {}
    for (done, side), (moves, order) in layer.items():
        for update, board in boards.items():
            if update not in done and needs[update] <= done:
                state = (done | {update}, board)
                way = (moves + (board != side), [*order, update])
                following[state] = min(way, following.get(state, way))
    layer = following

if layer:
    moves, order = min(layer.values())
    print(moves)
    print(*order)
else:
    print(-1)
