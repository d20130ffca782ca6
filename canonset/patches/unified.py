"""Writing the git diff between two trees."""

import hashlib
import re
import string
import zlib
from base64 import b85encode
from collections.abc import Iterator
from difflib import diff_bytes, unified_diff

from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.patches.parse import split_lines

_MODES = {"file": b"100644", "executable": b"100755", "link": b"120000"}
_LENGTHS = (string.ascii_uppercase + string.ascii_lowercase).encode()  # of a line of binary data
_NEEDS_QUOTES = re.compile(rb"[^!#-\[\]-~]")


def git_diff(before: Tree, after: Tree) -> bytes:
    lines: list[bytes] = []
    for path in sorted(tree.changed(before, after), key=lambda path: path in after):
        old, new = before.get(path), after.get(path)
        if old and new and (old.mode == "link") != (new.mode == "link"):
            lines += [*_one_file(path, old, None), *_one_file(path, None, new)]
        else:
            lines += _one_file(path, old, new)
    return b"".join(lines)


def hunks(old: bytes, new: bytes, context: int = 3) -> Iterator[bytes]:
    lines = diff_bytes(unified_diff, split_lines(old), split_lines(new), n=context)
    for line in list(lines)[2:]:
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _one_file(path: str, old: File | None, new: File | None) -> Iterator[bytes]:
    source, target = _name(f"a/{path}"), _name(f"b/{path}")
    yield b"diff --git %s %s\n" % (source, target)
    if old and new and old.mode != new.mode:
        yield b"old mode %s\nnew mode %s\n" % (_MODES[old.mode], _MODES[new.mode])
    elif not (old and new) and (only := old or new):
        yield b"%s file mode %s\n" % (b"new" if new else b"deleted", _MODES[only.mode])
    before, after = (file.data if file else b"" for file in (old, new))
    if before == after:
        return
    if b"\0" in before or b"\0" in after:
        yield b"index %s..%s\nGIT binary patch\n" % (_blob(old), _blob(new))
        yield from _literal(after)
    else:
        yield b"--- %s\n+++ %s\n" % (
            source if old else b"/dev/null",
            target if new else b"/dev/null",
        )
        yield from hunks(before, after)


def _literal(data: bytes) -> Iterator[bytes]:
    yield b"literal %d\n" % len(data)
    packed = zlib.compress(data)
    for at in range(0, len(packed), len(_LENGTHS)):
        piece = packed[at : at + len(_LENGTHS)]
        yield b"%c%s\n" % (_LENGTHS[len(piece) - 1], b85encode(piece, pad=True))
    yield b"\n"


def _blob(file: File | None) -> bytes:
    if not file:
        return b"0" * 40
    content = b"blob %d\0%s" % (len(file.data), file.data)
    return hashlib.sha1(content, usedforsecurity=False).hexdigest().encode()


def _name(path: str) -> bytes:
    plain = path.encode()
    escaped = _NEEDS_QUOTES.sub(lambda match: b"\\%03o" % match[0][0], plain)
    return plain if escaped == plain else b'"%s"' % escaped
