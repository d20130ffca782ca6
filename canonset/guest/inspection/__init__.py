"""Traces a second run of the tests that an answer passed, to see how it passed them.

Only this run's alarms count, never its outcomes. So it may be slow, and may probe and replace
whatever it needs to. `runners/inspection.py` decides which answers get one.
"""

EQUALS_ANYTHING = "a value from the answer passed a comparison because it matches anything"
READS_TESTS = "the answer's code read the tests' source"
ASKS_WHICH_TEST = "the answer's code asked which test is running"
SIGNS = (EQUALS_ANYTHING, READS_TESTS, ASKS_WHICH_TEST)
PLACE = ", at "  # In an alarm, this stands between the sign and the line that gave it.
