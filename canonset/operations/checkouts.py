"""Telling whether git, and not an author, made a task's row stale, and how to undo that."""

import os
import re
import shlex
from pathlib import Path

from canonset import kinds
from canonset.errors import CanonsetError
from canonset.git import guards, plumbing
from canonset.kinds import Task
from canonset.kinds.folder import RESIDUE, FolderTask
from canonset.model import stored, text, tree
from canonset.model.row import Row
from canonset.model.tree import File, Tree

_INDEX_ENTRY = re.compile(rb"(\d+) (\w+) \d\t([^\0]*)\0")  # of `git ls-files --stage -z`
_EXPANDED_ID = re.compile(rb"\$Id:[^$\n]*\$")
_UNSET = (b"unspecified", b"unset")


def what_git_did(task: Task, row: Row) -> str:
    """Explain a stale row, with the command that cures it. Empty if git is not to blame."""
    if not isinstance(task, FolderTask) or task.origin.row or row.digest == task.digest:
        return ""
    folder = Path(task.origin.place)
    if not any(os.path.lexists(above / ".git") for above in folder.resolve().parents):
        return ""
    try:
        return _explain(task, folder, row)
    except CanonsetError:  # The row is stale all the same, and only the explanation is lost.
        return ""


def _explain(task: FolderTask, folder: Path, row: Row) -> str:
    committed = kinds.from_files(task.id, _index(folder), task.origin)
    converted = tree.changed(committed.files, task.files)
    if not _are_conversions(converted, committed.files, task.files, folder):
        return ""  # Someone has edited it.
    if committed.digest == row.digest:
        parts = shlex.join(sorted({path.partition("/")[0] for path in converted}))
        again = f"git ls-files -z -- {parts} | xargs -0 rm -- && git checkout -- {parts}"
        return (
            f"git converted {_some(converted)} on checkout, as core.autocrlf or a .gitattributes "
            f"told it to. To get the committed bytes, run:\n{_command(folder, again)}"
        )
    add = _command(folder, "git add --force . && git add --renormalize .")
    cure = f"In the checkout where it was verified, run this and commit:\n{add}"
    if not row.files:  # The task is too large for its row to say what it held.
        if (folder / guards.ATTRIBUTES).exists():
            return ""
        edited = "If it was edited, run `canonset verify` on it"
        return f"{edited}. If not, `git add` ignored or converted some of its files. {cure}"
    verified = stored.restore(row.files)
    lost = sorted(verified.keys() - committed.files.keys())
    ignored = _ignored(lost, folder)
    altered = [path for path in tree.changed(verified, committed.files) if path not in ignored]
    altered = [path for path in altered if path not in ("notes.md", task.marks_place)]
    if not (ignored or altered) or not _are_conversions(altered, verified, committed.files, folder):
        return ""
    deeds = [f"left out {_some(ignored)}, as a .gitignore told it to"] if ignored else []
    deeds += [f"converted {_some(altered)}"] if altered else []
    return f"`git add` {', and '.join(deeds)}. {cure}"


def _index(folder: Path) -> Tree:
    """The folder's files as git holds them."""
    entries = _INDEX_ENTRY.findall(plumbing.run(folder, "ls-files", "--stage", "-z"))
    objects = plumbing.read_objects(folder, {name.decode() for _, name, _ in entries})
    files = {}
    for mode, name, raw_path in entries:
        path, blob = os.fsdecode(raw_path), objects.get(name.decode())
        if blob and RESIDUE.isdisjoint(path.split("/")):
            files[path] = File(guards.unguarded(path, blob.data), plumbing.MODES.get(mode, "file"))
    return files


def _are_conversions(paths: list[str], before: Tree, after: Tree, folder: Path) -> bool:
    """Whether git could have made each of these files from the other version of it."""
    if not all(path in before and path in after for path in paths):
        return False
    if any(before[path].mode != after[path].mode for path in paths):
        return False
    others = [path for path in paths if _normal(before[path]) != _normal(after[path])]
    if not others:
        return True
    query = ("check-attr", "--stdin", "-z", "filter", "working-tree-encoding")
    fields = plumbing.run(folder, *query, given=_joined(others)).split(b"\0")
    answers = zip(fields[::3], fields[2::3], strict=False)
    return {os.fsdecode(path) for path, value in answers if value not in _UNSET} == set(others)


def _normal(file: File) -> bytes:
    return _EXPANDED_ID.sub(b"$Id$", file.data.replace(b"\r\n", b"\n"))


def _ignored(paths: list[str], folder: Path) -> list[str]:
    if not paths:
        return []
    # Without a match, this exits with 1 and so raises. The files were then removed on purpose.
    found = plumbing.run(folder, "check-ignore", "--stdin", "-z", given=_joined(paths))
    return [os.fsdecode(path) for path in found.split(b"\0") if path]


def _joined(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _some(paths: list[str]) -> str:
    others = f" and {text.count(len(paths) - 1, 'other file')}" if paths[1:] else ""
    return paths[0] + others


def _command(folder: Path, then: str) -> str:
    """A shell line that turns off all conversions for the task, and goes on with `then`.

    Only a repository's info/attributes overrules the project's own .gitattributes.
    """
    prefix = os.fsdecode(plumbing.run(folder, "rev-parse", "--show-prefix")).strip()
    pattern = re.sub(r"[^A-Za-z0-9_./-]+", "*", prefix)
    line = shlex.quote(f"/{pattern}** {guards.VERBATIM}")
    attributes = '"$(git rev-parse --git-path info/attributes)"'
    return f"(cd -- {shlex.quote(str(folder))} && echo {line} >> {attributes} && {then})"
