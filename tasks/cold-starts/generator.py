"""generator.py IDX [fuzz | EDGE CASE] prints one input."""

import random
import sys

MAX_N, MAX_TIME = 500, 10**9
rng = random.Random(int(sys.argv[1]))
mode = sys.argv[2] if len(sys.argv) > 2 else "random"


def scatter(n, horizon):
    return [rng.randint(0, horizon) for _ in range(n)]


if mode == "random":
    n, gap = rng.randint(50, 300), 10 ** rng.randint(1, 6)
    b, k = rng.randint(1, 3 * gap), rng.randint(1, 2 * gap)
    arrivals = scatter(n, n * gap)
elif mode == "fuzz":
    b, k = rng.randint(1, 8), rng.randint(1, 8)
    arrivals = scatter(rng.randint(0, 10), rng.randint(5, 50))
elif mode == "empty":
    b, k, arrivals = 1, 1, []
elif mode == "largest":
    b, k = MAX_TIME, MAX_TIME
    arrivals = [MAX_TIME, 0, *scatter(MAX_N - 2, MAX_TIME)]
elif mode == "all equal":
    b, k, arrivals = MAX_TIME, MAX_TIME, [MAX_TIME] * MAX_N
elif mode == "last moment":
    b, k = 7, 5
    arrivals = [0, *(b + k * i for i in range(1, 50))]
    arrivals.append(arrivals[-1] + k + 1)
else:
    sys.exit(f"unknown edge case: {mode}")

print(len(arrivals), b, k)
print(*arrivals)
