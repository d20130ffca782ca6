"""Reading git and unified diffs. Text around them, such as a commit message, is ignored."""

import re

from canonset.model import text
from canonset.patches import binary, names
from canonset.patches.diff import GIT_MODES, FileDiff, Hunk, PatchError

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_EXTENDED = re.compile(
    rb"(old mode|new mode|deleted file mode|new file mode|rename from|rename to|copy from|copy to"
    rb"|similarity index|dissimilarity index|index) (.*)\n"
)
_MODES = {number.encode(): mode for mode, number in GIT_MODES.items()}
_MODES[b"100664"] = "file"  # Early versions of git wrote this.
_SIGNS = (b" ", b"+", b"-")
_BLANK = (b"\n", b"\r\n")
_SIGNATURE = b"-- \n"  # `git format-patch` ends each message with this line and git's version.


def split_lines(data: bytes) -> list[bytes]:
    """Split after each line feed. Unlike in `splitlines`, a lone carriage return is data."""
    *lines, last = data.split(b"\n")
    return [line + b"\n" for line in lines] + ([last] if last else [])


def parse(data: bytes, repairs: list[str], lenient: bool) -> list[FileDiff]:
    """The changes in a patch. Whatever had to be repaired is added to `repairs`."""
    return _Parser(split_lines(_normalized(data, repairs)), repairs, lenient).changes()


def _normalized(data: bytes, repairs: list[str]) -> bytes:
    data = text.to_utf8(data)
    if b"\n" in data and data.count(b"\n") == data.count(b"\r\n"):
        repairs.append("its line ends were CRLF")
        data = data.replace(b"\r\n", b"\n")
    if data and not data.endswith(b"\n"):
        repairs.append("it lacked its last newline")
        data += b"\n"
    return data


class _Parser:
    """Reads the lines of one patch from first to last."""

    def __init__(self, lines: list[bytes], repairs: list[str], lenient: bool) -> None:
        self._lenient = lenient
        self._lines = lines
        self._at = 0
        self._repairs = repairs

    def changes(self) -> list[FileDiff]:
        changes = []
        while line := self._line():
            if line.startswith(b"diff --git "):
                changes.append(self._git_change())
            elif self._at_file_names():
                changes.append(self._plain_change())
            elif line.startswith(b"@@ ") or (changes and self._is_stray(line)):
                raise self._error("belongs to no hunk or file")
            elif line.startswith((b"diff --cc ", b"Binary files ")):
                raise self._error("cannot be applied; write the patch with `git diff --binary`")
            else:
                if line.startswith(b"```") and not changes:
                    self._repairs.append("it stood in a Markdown fence")
                self._at += 1
        return changes

    def _line(self, ahead: int = 0) -> bytes:
        at = self._at + ahead
        return self._lines[at] if at < len(self._lines) else b""

    def _take(self) -> bytes:
        self._at += 1
        return self._line(-1)

    def _error(self, problem: str) -> PatchError:
        line = self._line().decode(errors="replace").strip()[:60]
        return PatchError(f"line {self._at + 1} ({line!r}) {problem}")

    def _at_file_names(self) -> bool:
        starts = (b"--- ", b"+++ ", b"@@")
        return all(self._line(n).startswith(start) for n, start in enumerate(starts))

    def _is_stray(self, line: bytes) -> bool:
        """Whether this added line was cut off from its hunk. Skipping it would lose a change."""
        if not line.startswith(b"+"):
            return False
        for earlier in reversed(self._lines[: self._at]):
            if earlier == _SIGNATURE or earlier.startswith((b"```", b"@@ ")):
                return earlier.startswith(b"@@ ")
        return False

    def _plain_change(self) -> FileDiff:
        old, new = names.strip_prefixes(names.read(self._take()[4:]), names.read(self._take()[4:]))
        change = FileDiff(old and (new or old), new)  # `diff x.orig x` changes x.
        self._read_hunks(change)
        return change

    def _git_change(self) -> FileDiff:
        change = FileDiff(*names.strip_prefixes(*names.read_pair(self._take()[11:])))
        has_change = False
        while header := _EXTENDED.match(self._line()):
            self._read_header(change, header[1], header[2].rstrip(b"\r"))
            has_change = has_change or header[1] != b"index"
            self._at += 1
        if self._line().startswith(b"--- ") and self._line(1).startswith(b"+++ "):
            change.old = names.read(self._take()[4:]) and change.old
            change.new = names.read(self._take()[4:]) and change.new
            self._read_hunks(change)
        elif self._line().startswith(b"GIT binary patch"):
            change.binary, self._at = binary.read(self._lines, self._at + 1)
        elif self._line().startswith(b"Binary files "):
            change.lacks_data = True
            self._at += 1
        elif not has_change:
            raise PatchError(f"{change.path}: the patch names this file, but has no change for it")
        return change

    def _read_header(self, change: FileDiff, key: bytes, value: bytes) -> None:
        if key in (b"new mode", b"new file mode"):
            if value not in _MODES:
                raise self._error("is not the mode of a file or a link; submodules cannot be used")
            change.mode = _MODES[value]
            change.old = "" if key == b"new file mode" else change.old
        elif key == b"deleted file mode":
            change.new = ""
        elif key.endswith(b" from"):
            change.old, change.copies = names.read(value), key == b"copy from"
        elif key.endswith(b" to"):
            change.new = names.read(value)
        elif key == b"index":
            change.old_blob = value.partition(b"..")[0].decode(errors="replace")

    def _read_hunks(self, change: FileDiff) -> None:
        while self._line().startswith(b"@@"):
            if not (header := _HUNK.match(self._line())):
                raise self._error("is not a hunk header")
            self._at += 1
            counts = int(header[2] or 1), int(header[3] or 1)
            lines = self._counted_lines(*counts)
            if lines is None:
                lines = self._uncounted_lines()
                self._repairs.append(f"{change.path}: a hunk had the wrong line counts")
            change.hunks.append(Hunk(header[0].decode(), int(header[1]), _signed(lines)))
            while self._line() in _BLANK:
                self._at += 1
        if not change.hunks:
            raise PatchError(f"{change.path}: the patch names this file, but has no hunk for it")

    def _counted_lines(self, old: int, new: int) -> list[bytes] | None:
        """The hunk's lines, if the counts in its header account for exactly those that follow."""
        first = self._at
        while old > 0 or new > 0 or self._line().startswith(b"\\"):
            sign = b" " if self._line() in _BLANK else self._line()[:1]
            if sign not in (*_SIGNS, b"\\"):
                break
            old -= sign in (b" ", b"-")
            new -= sign in (b" ", b"+")
            self._at += 1
        end = self._at
        if (old, new) == (0, 0) and not self._uncounted_lines():
            return self._lines[first:end]
        if not self._line() and old >= 0 and new > old and not self._lenient:
            raise PatchError("it ends in the middle of a hunk; it may have been cut off")
        self._at = first
        return None

    def _uncounted_lines(self) -> list[bytes]:
        """All the following lines that look like part of a hunk, whatever the header says."""
        first = self._at
        while self._line().startswith((*_SIGNS, b"\\", *_BLANK)):
            is_signature = self._line() == _SIGNATURE and self._line(1)[:1].isdigit()
            if is_signature or self._at_file_names():
                break
            self._at += 1
        lines = self._lines[first : self._at]
        while lines and lines[-1] in _BLANK:
            lines.pop()
        return lines


def _signed(lines: list[bytes]) -> list[bytes]:
    """Give each line its sign, and apply any "No newline at end of file" marker."""
    signed: list[bytes] = []
    for line in lines:
        if not line.startswith(b"\\"):
            signed.append(b" " + line if line in _BLANK else line)  # Editors strip that space.
        elif signed:
            signed[-1] = signed[-1].removesuffix(b"\n")
    return signed
