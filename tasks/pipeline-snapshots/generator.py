"""generator.py IDX [fuzz | EDGE CASE] prints one input."""

import random
import sys

MAX_N, MAX_SECONDS, MAX_PERCENT = 100, 1000, 20
rng = random.Random(int(sys.argv[1]))
mode = sys.argv[2] if len(sys.argv) > 2 else "random"


def pipeline(n, seconds, percent, save):
    return [
        (rng.randint(1, seconds), rng.randint(0, percent), rng.randint(0, save)) for _ in range(n)
    ]


if mode == "random":
    n = rng.randint(20, MAX_N)
    k = rng.randint(1, n // 4)
    steps = pipeline(n, MAX_SECONDS, rng.randint(3, MAX_PERCENT), rng.choice([50, MAX_SECONDS]))
elif mode == "fuzz":
    n = rng.randint(1, 7)
    k, steps = rng.randrange(n), pipeline(n, 50, MAX_PERCENT, rng.choice([2, 10, 40]))
elif mode == "single":
    k, steps = 0, [(1, 3, MAX_SECONDS)]
elif mode == "largest":
    k, steps = MAX_N - 1, pipeline(MAX_N, MAX_SECONDS, MAX_PERCENT, MAX_SECONDS)
elif mode == "never fails":
    k, steps = 10, pipeline(30, MAX_SECONDS, 0, MAX_SECONDS)
elif mode == "no snapshots":
    k, steps = 0, [(MAX_SECONDS, MAX_PERCENT, 0)] * MAX_N
else:
    sys.exit(f"unknown edge case: {mode}")

print(len(steps), k)
for step in steps:
    print(*step)
