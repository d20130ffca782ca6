"""Wrong: idle time runs from the latest arrival, not the latest answer."""

import sys

n, boot, idle, *arrivals = map(int, sys.stdin.read().split())
boots = waited = answered = previous = 0
for arrival in sorted(arrivals):
    if boots == 0 or arrival > max(answered, previous + idle):
        boots += 1
        answered = arrival + boot
    answered = max(answered, arrival)
    waited += answered - arrival
    previous = arrival
print(boots, waited)
