"""The difference between two trees, as `git diff --binary` would give it. It is always UTF-8."""

import difflib
import re
from collections.abc import Iterator
from itertools import groupby

from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.patches import binary
from canonset.patches.diff import GIT_MODES, blob_id


def between(before: Tree, after: Tree) -> str:
    changes = [(path, before.get(path), after.get(path)) for path in tree.changed(before, after)]
    # Removals come first, since a file may give way to a folder or to a link.
    removed = [(path, old, None) for path, old, new in changes if old and not _is_edit(old, new)]
    rest = [(path, old if _is_edit(old, new) else None, new) for path, old, new in changes if new]
    return "".join(line for change in (*removed, *rest) for line in _one_file(*change))


def unified(path: str, old: bytes | None, new: bytes, line_by_line: bool = False) -> bytes:
    """One file's change without git's header, so that git takes the path from the current folder.

    With the header, git would take it from the top of the repository, and silently skip the file.
    `line_by_line` is for a file whose lines stand alone and keep their places, as a bank's do.
    """
    tab = "\t" if " " in path else ""
    a, b = (_quoted(f"{side}/{path}") + tab for side in "ab")
    was, now = (re.findall(rb"[^\n]*\n|[^\n]+", data) for data in (old or b"", new))
    if line_by_line:
        hunks = list(_replacements(was, now))
    else:
        hunks = list(difflib.diff_bytes(difflib.unified_diff, was, now))[2:]
    head = f"--- {'/dev/null' if old is None else a}\n+++ {b}\n".encode()
    unended = b"\n\\ No newline at end of file\n"
    return head + b"".join(line if line.endswith(b"\n") else line + unended for line in hunks)


def _replacements(was: list[bytes], now: list[bytes]) -> Iterator[bytes]:
    """Hunks with the least context that git takes, so that others may change the lines between."""
    for is_changed, run in groupby(range(len(was)), key=lambda n: was[n] != now[n]):
        if is_changed:
            numbers = list(run)
            start, end = numbers[0], numbers[-1] + 1
            place = b"%d,%d" % (start + 1, len(was[start : end + 1]))
            yield b"@@ -%b +%b @@\n" % (place, place)
            yield from (b"-" + line for line in was[start:end])
            yield from (b"+" + line for line in now[start:end])
            yield from (b" " + line for line in was[end : end + 1])


def _is_edit(old: File | None, new: File | None) -> bool:
    return bool(old and new and (old.mode == "link") == (new.mode == "link"))


def _one_file(path: str, old: File | None, new: File | None) -> Iterator[str]:
    a, b = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield f"diff --git {a} {b}\n"
    if old and new and old.mode != new.mode:
        yield f"old mode {GIT_MODES[old.mode]}\nnew mode {GIT_MODES[new.mode]}\n"
    elif only := (None if old and new else old or new):
        yield f"{'new' if new else 'deleted'} file mode {GIT_MODES[only.mode]}\n"
    before, after = (file.data if file else b"" for file in (old, new))
    if before == after:
        return
    was, now = _lines(before), _lines(after)
    if was is None or now is None:
        ids = "..".join(blob_id(file.data) if file else "0" * 40 for file in (old, new))
        yield f"index {ids}\nGIT binary patch\n{binary.literal(after)}\n"
        return
    tab = "\t" if " " in path else ""  # Git marks the end of a name that has a space in it.
    yield f"--- {a + tab if old else '/dev/null'}\n+++ {b + tab if new else '/dev/null'}\n"
    for line in list(difflib.unified_diff(was, now))[2:]:
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(data: bytes) -> list[str] | None:
    try:
        return None if b"\0" in data else re.findall(r"[^\n]*\n|[^\n]+", data.decode())
    except UnicodeDecodeError:
        return None


def _quoted(name: str) -> str:
    plain = r"[ !#-\[\]-~]"
    if re.fullmatch(f"{plain}*", name):
        return name
    data = name.encode(errors="surrogateescape")
    escaped = (chr(n) if re.match(plain, chr(n)) else f"\\{n:03o}" for n in data)
    return f'"{"".join(escaped)}"'
