"""generator.py IDX [fuzz | EDGE CASE] prints one input."""

import random
import sys

MAX_N, MAX_M = 200, 500
rng = random.Random(int(sys.argv[1]))
mode = sys.argv[2] if len(sys.argv) > 2 else "random"


def acyclic(n, m, reach):
    """Up to m rules that point forwards, by at most `reach` places."""
    pairs = [(u, v) for u in range(n) for v in range(u + 1, min(n, u + reach + 1))]
    return rng.sample(pairs, min(m, len(pairs)))


if mode == "random":
    n = rng.randint(30, 150)
    rules = acyclic(n, rng.randint(n, 2 * n), rng.randint(3, 20))
elif mode == "fuzz":
    n = rng.randint(2, 8)
    rules = acyclic(n, rng.randint(0, n + 2), n)
    if rng.random() < 0.25:  # A backward rule, which may close a cycle.
        u, v = sorted(rng.sample(range(n), 2))
        rules.append((v, u))
elif mode == "single":
    n, rules = 1, []
elif mode == "largest":
    n, rules = MAX_N, acyclic(MAX_N, MAX_M, 6)
elif mode == "no rules":
    n, rules = MAX_N, []
elif mode == "hidden cycle":  # Everything but the last three updates can be installed.
    n = 60
    rules = [*acyclic(57, 90, 10), (56, 57), (57, 58), (58, 59), (59, 57)]
else:
    sys.exit(f"unknown edge case: {mode}")

label = rng.sample(range(1, n + 1), n)
rng.shuffle(rules)
print(n, len(rules))
print(*(rng.randint(0, 1) for _ in range(n)))
for u, v in rules:
    print(label[u], label[v])
