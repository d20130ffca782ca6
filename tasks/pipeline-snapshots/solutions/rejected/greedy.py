"""Wrong: adds the most useful snapshot, one at a time."""

n, k = map(int, input().split())
steps = [tuple(map(int, input().split())) for _ in range(n)]

# costs[last][first]: the expected time to run and save the steps from first to last.
costs, stretches = [], []
for last, (seconds, percent, save) in enumerate(steps):
    stretches = [(before + seconds) / (1 - percent / 100) for before in [*stretches, 0]]
    costs.append([stretch + (save if last < n - 1 else 0) for stretch in stretches])


def duration(cuts):
    bounds = sorted({0, n, *cuts})
    return sum(costs[end - 1][first] for first, end in zip(bounds, bounds[1:]))


cuts = set()
for _ in range(k):
    cuts = min((cuts | {cut} for cut in range(n)), key=duration)
print(f"{duration(cuts):.8f}")
