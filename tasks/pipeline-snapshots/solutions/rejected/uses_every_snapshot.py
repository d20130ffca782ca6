"""Wrong: takes exactly k snapshots, not at most k."""

from math import inf
from operator import add

n, k = map(int, input().split())
steps = [tuple(map(int, input().split())) for _ in range(n)]

# costs[last][first]: the expected time to run and save the steps from first to last.
costs, stretches = [], []
for last, (seconds, percent, save) in enumerate(steps):
    stretches = [(before + seconds) / (1 - percent / 100) for before in [*stretches, 0]]
    costs.append([stretch + (save if last < n - 1 else 0) for stretch in stretches])

# best[i]: the least expected time to run and save i steps.
best = [0] + [inf] * n
for _ in range(k + 1):
    best = [inf] + [min(map(add, best, row)) for row in costs]
print(f"{best[n]:.8f}")
