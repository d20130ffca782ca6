"""File names as diffs spell them."""

import codecs
import re

from canonset.patches.diff import PatchError

_QUOTED = re.compile(rb'"((?:[^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7]{2})*)"')


def read(field: bytes) -> str:
    """The name in a header line, without its quotes or its time stamp. Empty for no file."""
    if quoted := _QUOTED.match(field):
        name = codecs.escape_decode(quoted[1])[0]
    else:
        name = field.partition(b"\t")[0].rstrip(b"\r\n")
    assert isinstance(name, bytes)
    try:
        return "" if name == b"/dev/null" else name.decode()
    except UnicodeDecodeError:
        raise PatchError(f"the file name {name!r} is not UTF-8") from None


def read_pair(field: bytes) -> tuple[str, str]:
    """The two names after `diff --git`. If spaces make them ambiguous, they are taken as equal."""
    field = field.rstrip(b"\r\n")
    if quoted := _QUOTED.match(field):
        return read(quoted[0]), read(field[quoted.end() + 1 :])
    middle = len(field) // 2
    if field[middle : middle + 1] == b" ":
        return read(field[:middle]), read(field[middle + 1 :])
    old, _, new = field.partition(b" ")
    return read(old), read(new)


def strip_prefixes(old: str, new: str) -> tuple[str, str]:
    """Drop `a/` and `b/`, or whatever stands in their place. `--no-prefix` has none to drop."""
    old, new = old.removeprefix("./"), new.removeprefix("./")
    if old and new:
        has_prefixes = old.partition("/")[0] != new.partition("/")[0]
    else:
        has_prefixes = (old or new).startswith(("a/", "b/"))
    if not has_prefixes:
        return old, new
    return _strip(old), _strip(new)


def _strip(name: str) -> str:
    # An absolute name is left as it is, so that it is refused later.
    return name if name.startswith("/") else (name.partition("/")[2] or name).removeprefix("./")
