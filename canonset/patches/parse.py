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
_REPOSITORY_MODE = b"160000"
_SIGNATURE = (b"-- \n", b"-- \r\n", b"--\n")  # It ends a mail. Editors strip its space.
# How `git format-patch`, `git show` and `hg export` begin each commit.
COMMIT = re.compile(rb"From [0-9a-f]{40,64} |commit [0-9a-f]{7,64}\b|# HG changeset patch")
_SUBVERSION = (b"Index: ", b"Property changes on: ")
_NO_CONTENT = re.compile(rb"Only in .+|Binary files? .+ (?:differ|has changed)")
_PROSE = re.compile(rb"- \S|---\s*$|\s*$")  # a list item, a rule or a blank line
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,20}m")
_COLOURED_HEADER = re.compile(rb"^(?:\x1b\[[0-9;]{0,20}m){1,4}(?:diff |--- |@@ )", re.MULTILINE)


def split_lines(data: bytes) -> list[bytes]:
    """Split after each line feed. Unlike in `splitlines`, a lone carriage return is data."""
    *lines, last = data.split(b"\n")
    return [line + b"\n" for line in lines] + ([last] if last else [])


def parse(data: bytes, repairs: list[str], lenient: bool) -> list[FileDiff]:
    """The changes in a patch. Whatever had to be repaired is added to `repairs`."""
    return _Parser(split_lines(_normalized(data, repairs)), repairs, lenient).changes()


def _normalized(data: bytes, repairs: list[str]) -> bytes:
    data = text.to_utf8(data)
    if _COLOURED_HEADER.search(data):
        repairs.append("it had a terminal's colour codes")
        data = _COLOUR.sub(b"", data)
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
        self._commit = 0
        self._in_message = False  # A commit message may hold any text.
        self._after_hunk = False
        self._prefixes: set[str] = set()
        self._unstripped: list[tuple[FileDiff, bool]] = []  # and whether git wrote it
        self._unprefixed: list[FileDiff] = []  # Git wrote these with `--no-prefix`.

    def changes(self) -> list[FileDiff]:
        changes = []
        while line := self._line():
            if line.startswith(b"diff --git "):
                changes.append(self._git_change())
            elif self._at_file_names():
                changes.append(self._plain_change())
            else:
                self._skip(line)
                continue
            changes[-1].commit = self._commit
            self._in_message, self._after_hunk = False, True
        self._strip_remaining_prefixes()
        return changes

    def _skip(self, line: bytes) -> None:
        """Pass over a line that is outside any file's diff, unless that would lose a change."""
        if COMMIT.match(line):
            self._commit += 1
            self._in_message = True
        elif line in _SIGNATURE or line.startswith(_SUBVERSION):
            self._in_message = True
        elif line.startswith((b"diff --cc ", b"diff --combined ")):
            raise self._error("cannot be applied; write the patch with `git diff --binary`")
        elif self._in_message:
            pass
        elif line.startswith(b"@@ ") or (self._after_hunk and line.startswith(b"+")):
            raise self._error("belongs to no hunk or file")
        elif notice := _NO_CONTENT.match(line):
            said = notice[0].decode(errors="replace").strip()[:200]
            self._repairs.append(f'a change was left out, since the diff only says "{said}"')
        elif line.startswith(b"```"):
            if not self._after_hunk:
                self._repairs.append("it stood in a Markdown fence")
            self._after_hunk = False
        self._at += 1

    def _strip_remaining_prefixes(self) -> None:
        """A file that is named on one side only has the prefix that the other files show."""
        # `git diff --no-index x y` writes a/x/ and b/y/, but a/y/ and b/y/ for a file that it adds.
        compared = {prefix[2:] for prefix in self._prefixes if prefix.startswith(("a/", "b/"))}
        plain = self._prefixes | {"a/", "b/"}
        pending = [(change, compared if is_git else plain) for change, is_git in self._unstripped]
        # With `--no-prefix` too, it writes x/ and y/, but y/ twice for a file that it adds.
        pending += [(change, self._prefixes) for change in self._unprefixed]
        for change, prefixes in pending:
            change.old = names.without_prefix(change.old, prefixes)
            change.new = names.without_prefix(change.new, prefixes)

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

    def _plain_change(self) -> FileDiff:
        is_from_tool = self._at > 0 and self._line(-1).startswith(b"diff -")
        old_field, new_field = self._take()[4:], self._take()[4:]
        old, new = names.read(old_field, is_dated=True), names.read(new_field, is_dated=True)
        change = FileDiff(old, new)
        if old and new:
            *prefixes, path = names.split_prefixes(old, new)
            self._prefixes.update(prefixes)
            change.old = change.new = path
        else:
            self._unstripped.append((change, False))
        self._read_hunks(change)
        # A real file may be dated at the epoch too, so the date counts only if no line is left.
        if names.is_marked_absent(new_field) and change.hunks[0].header.endswith(" +0,0 @@"):
            change.new = ""
        change.may_create = change.hunks[0].header.startswith("@@ -0,0 ")
        # `diff -r` does not know that it should pass over git's own folder.
        change.is_repository = is_from_tool and ".git" in change.path.split("/")
        return change

    def _git_change(self) -> FileDiff:
        pair = names.read_pair(self._take()[11:])
        *prefixes, path = names.split_prefixes(*pair)
        change = FileDiff(path, path)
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
        if change.old == change.new:
            self._prefixes.update(prefixes)
        elif change.path in pair:
            self._unprefixed.append(change)
        else:
            self._unstripped.append((change, True))
        return change

    def _read_header(self, change: FileDiff, key: bytes, value: bytes) -> None:
        if key.endswith((b"mode", b"index")) and value.split(b" ")[-1] == _REPOSITORY_MODE:
            change.is_repository = True
        elif key in (b"new mode", b"new file mode"):
            if value not in _MODES:
                raise self._error("is not the mode of a file or a link")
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
        if (old, new) == (0, 0) and self._ends_hunk():
            self._at = end
            return self._lines[first:end]
        if not self._line() and old >= 0 and new > old and not self._lenient:
            raise PatchError("it ends in the middle of a hunk; it may have been cut off")
        self._at = first
        return None

    def _ends_hunk(self) -> bool:
        """Whether what follows is no part of a hunk, though it may begin with a dash."""
        is_signed = self._line() in _SIGNATURE and self._line(1)[:1] not in (*_SIGNS, b"@", b"\\")
        if is_signed or (self._commit and self._line() == _SIGNATURE[0]):
            return True
        rest = self._uncounted_lines()
        return not rest or (rest[0] in _BLANK and all(map(_PROSE.match, rest)))

    def _uncounted_lines(self) -> list[bytes]:
        """All the following lines that look like part of a hunk, whatever the header says."""
        first = self._at
        while self._line().startswith((*_SIGNS, b"\\", *_BLANK)):
            is_signature = self._line() in _SIGNATURE and self._line(1)[:1].isdigit()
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
