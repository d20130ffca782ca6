"""What a page needs to judge a reader's solution."""

import json
from pathlib import Path

from canonset.kinds.view import Exercise
from canonset.report import pyodide

MOST_SECONDS = 10.0  # The longest that a reader waits for one case.

# These are copied unchanged, so that a solution is called and compared just as in `verify`.
MODULES = (
    "canonset/kinds/function/compare.py",
    "canonset/kinds/function/spelling.py",
    "canonset/guest/drivers/apart.py",
    "canonset/guest/drivers/function_tests.py",
    "canonset/guest/drivers/plain.py",
    "canonset/guest/failures.py",
    "canonset/guest/protocol.py",
    "canonset/report/in_browser.py",
)
_SOURCE = Path(__file__).parents[2]


def files() -> dict[str, bytes]:
    modules = {f"python/{path}": (_SOURCE / path).read_bytes() for path in MODULES}
    return modules | {f"pyodide/{name}": data for name, data in pyodide.files().items()}


def for_page(exercise: Exercise) -> dict[str, object]:
    # The values stay JSON text until Python reads them: JavaScript would round a large integer.
    problem = {
        "tests": exercise.tests,
        "expected": exercise.expected,
        "exact_integers": exercise.exact_integers,
    }
    return {
        "problem": json.dumps(problem),
        "starter": exercise.starter,
        "cases": [case._asdict() for case in exercise.cases],
        "seconds": min(exercise.test_seconds, MOST_SECONDS),
        "modules": MODULES,
    }
