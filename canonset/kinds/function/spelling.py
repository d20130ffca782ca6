"""Showing a problem's values to a reader, who writes Python and not JSON.

It also runs in a browser, so it imports only the standard library.
"""

import re

_IN_PYTHON = {
    "true": "True",
    "false": "False",
    "null": "None",
    "NaN": 'float("nan")',
    "Infinity": 'float("inf")',
}
# A string is matched whole, so that the words inside it are left alone.
_STRING_OR_WORD = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|true|false|null|NaN|Infinity')


def as_python(json_text: str) -> str:
    """The same value as a Python expression. The text may have been cut short."""
    return _STRING_OR_WORD.sub(lambda match: _IN_PYTHON.get(match[0], match[0]), json_text)
