"""What the evidence of every language needs in order to confirm, show and list an example."""

import re
from collections.abc import Iterable
from itertools import groupby

from canonset.model.tree import File

LATER = ((400 * 24 + 7) * 60 + 31) * 60 + 17  # Every field of the date and the time changes.
TOLERANCE = 1e-7  # It is below the least difference that counts as evidence.
_START_OF_TESTS = re.compile(rb"""(?m)^[ \t]*["']?tests["']?[ \t]*=[ \t]*\[""")


def on_one_line(statements: Iterable[str]) -> str:
    """The statements, with a count in place of a run of the same one."""
    runs = ((one, len(list(same))) for one, same in groupby(statements))
    return "; ".join(f"{one} ({count} times)" if count > 1 else one for one, count in runs)


def with_listed_tests(toml: bytes, quoted: Iterable[str]) -> File:
    """A task.toml whose `tests` begins with these strings."""
    entries = "".join(f"{entry}, " for entry in quoted).encode()
    return File(_START_OF_TESTS.sub(lambda old: old[0] + entries, toml, count=1))
