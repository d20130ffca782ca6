"""Wrong: a request exactly k seconds after an answer finds the server asleep."""

import sys

n, boot, idle, *arrivals = map(int, sys.stdin.read().split())
boots = waited = answered = 0
for arrival in sorted(arrivals):
    if boots == 0 or arrival >= answered + idle:
        boots += 1
        answered = arrival + boot
    answered = max(answered, arrival)
    waited += answered - arrival
print(boots, waited)
