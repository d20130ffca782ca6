"""A repo task, laid out for a reader."""

from posixpath import splitext

from canonset import patches
from canonset.errors import MachineError
from canonset.kinds.repo.task import RepoTask
from canonset.kinds.view import Secrets, TaskView, text_of
from canonset.model import tree
from canonset.model.tree import Tree

_PATCH = "reference.patch"


def view(task: RepoTask) -> TaskView:
    try:
        files, start = task.files, task.starting_files
    except MachineError:  # Its commit is not on this machine, as its findings say.
        files, start = task.files, {}
    reference, hidden = _reference(files, start), tree.subtree(files, "hidden")
    solved_in = tree.changed(start, reference) if reference else start
    secrets = Secrets(
        notes=text_of(files, "notes.md"),
        reference=reference,
        broken_patch={_PATCH: files[_PATCH]} if _PATCH in files and not reference else {},
        tests=hidden,
        solutions=tree.subtree(files, "solutions"),
    )
    suffixes = frozenset(splitext(path)[1] for path in solved_in)
    return TaskView(task.statement, suffixes, start, secrets=secrets)


def _reference(files: Tree, start: Tree) -> Tree:
    if _PATCH not in files:
        whole_files = tree.subtree(files, "reference")
        return whole_files and tree.overlay(start, whole_files)
    try:
        return patches.apply(files[_PATCH].data, start).tree
    except patches.PatchError:
        return {}
