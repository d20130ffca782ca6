"""`new`: making a task from one commit, or from a built-in example."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

import tomli_w

from canonset import disk, kinds, patches
from canonset.environments import cache
from canonset.errors import InputError, MachineError, MalformedError
from canonset.kinds import Origin
from canonset.kinds.folder import id_of
from canonset.model import text
from canonset.model.findings import errors_in, verdict_of
from canonset.model.row import Row
from canonset.model.run import FAILING, Matrix, Outcome
from canonset.model.tree import File, Tree
from canonset.operations.exchange import unpack
from canonset.operations.proof import prove
from canonset.operations.verify import Verified, row_of
from canonset.projects import changes
from canonset.projects.detector import Project
from canonset.projects.detectors import detector_of
from canonset.projects.git import Commit, Repository
from canonset.projects.overrides import Overrides
from canonset.record import Records
from canonset.runtime import Runtime
from canonset.sources import origin_of

_TEMPLATES = Path(__file__).parents[2] / "template"
_TRAILER = re.compile(r"(?im)^(?:[\w-]+-by|change-id|reviewed-on|git-svn-id): .*\n?")

_LIMITS = {"test_seconds": 120, "run_seconds": 1200}  # Real suites have slow tests.
_MOST_ROUNDS = 3  # Ignoring some tests can change the results of others.


class TaskDraft(NamedTuple):
    """Everything known about a task before its environment is detected."""

    title: str
    statement: str
    project: Project
    dockerfile: str = ""
    published: Mapping[str, list[str]] = {}
    notes: Sequence[str] = ()


class MadeTask(NamedTuple):
    """A new task's files, and the row from verifying them."""

    files: Tree
    row: Row
    warning: str = ""


def make(draft: TaskDraft, name: str, origin: Origin, runtime: Runtime) -> MadeTask:
    """Build the task in memory and verify it, ignoring tests that fail with and without the fix.

    Raises MalformedError if the change makes no task, and MachineError if it cannot be run.
    """
    change = draft.project.change
    if not change.hidden:
        raise MalformedError("it adds or changes no test")
    if not (patch := patches.between(change.start, change.reference)):
        raise MalformedError("it changes nothing but tests")
    given = dict(draft.project.environment) | ({"image": ""} if draft.dockerfile else {})
    detected = detector_of(draft.project._replace(environment=given)).recipe(runtime)
    texts = {
        "statement.md": f"{draft.statement}\n",
        "notes.md": "".join(f"{note}\n\n" for note in (*draft.notes, *detected.notes))[:-1],
        "reference.patch": patch,
        "Dockerfile": draft.dockerfile,
    }
    files = {path: File(text.encodable(one).encode()) for path, one in texts.items() if one}
    files |= {f"start/{path}": file for path, file in change.start.items()}
    files |= {f"hidden/{path}": file for path, file in change.hidden.items()}
    chosen = origin.task_set.settings.limits.model_fields_set
    ignore = {_literal(path): "the change deletes it" for path in change.deleted_tests}
    spec = {
        "title": draft.title,
        "runner": detected.runner,
        "tests": list(detected.tests),
        "ignore": ignore,
        "environment": {key: value for key, value in detected.environment.items() if value},
        "limits": {key: value for key, value in _LIMITS.items() if key not in chosen},
        "published": draft.published,
    }
    for round_number in range(1, _MOST_ROUNDS + 1):
        files["task.toml"] = File(tomli_w.dumps({k: v for k, v in spec.items() if v}).encode())
        task = kinds.from_files(name, files, origin)
        [proof] = prove([task], runtime)
        if verdict_of(proof.findings) == "error":
            raise MachineError(proof.findings[-1].message)
        always_failing = _failing_on_both_sides(proof.matrix) if proof.matrix else {}
        if round_number == _MOST_ROUNDS or not always_failing.keys() - ignore.keys():
            break
        ignore |= always_failing
    ignored = [name for name in ignore if name.partition("::")[0] in change.hidden]
    summary = f"Ignored {text.count(len(ignored), 'test')} in the change's own test files"
    warning = f"{summary}, such as {ignored[0]}, which {ignore[ignored[0]]}" if ignored else ""
    return MadeTask(files, row_of(task, proof), warning)


def _failing_on_both_sides(matrix: Matrix) -> dict[str, str]:
    """The tests to ignore, each with its reason.

    If no test passes at all, none is ignored: the environment is broken, and the row must say so.
    """
    if not matrix.fail_to_pass and not matrix.pass_to_pass:
        return {}
    runs = (matrix.start, *matrix.references)
    ran = {row.test.partition("::")[0] for row in matrix.rows}
    failing = {
        row.test: row.reference[0]
        for row in matrix.rows
        if all(outcome.status in FAILING for outcome in (row.start, *row.reference))
    }
    for scope, outcome in matrix.references[0].broken.items():
        # Ignore a broken file only if none of its tests ran.
        if scope and scope not in ran and all(scope in run.broken for run in runs):
            failing[scope] = outcome
    return {_literal(name): _reason(outcome) for name, outcome in failing.items()}


def _literal(name: str) -> str:
    """The narrowest `ignore` pattern that matches this test id."""
    return name.replace("*", "?")


def _reason(outcome: Outcome) -> str:
    message = re.sub(r"0x[0-9a-f]{6,}", "0x...", outcome.message[:200]) or outcome.status
    return f"fails before and after the change: {message}"


class TaskOptions(NamedTuple):
    """What the user chose for a new task. Anything left empty is detected."""

    tests: list[str]
    changed_tests: bool
    environment: Overrides


def from_template(folder: Path, kind: str | None, runner: str | None) -> None:
    """Write the example for this kind of task if it has its own, or else for the runner."""
    examples = (_TEMPLATES / name for name in (kind, runner, "pytest") if name)
    unpack.check_vacant(folder)
    with disk.errors("write", folder):
        unpack.write_files(cache.read(next(filter(Path.is_dir, examples))), folder)


def from_commit(
    folder: Path,
    repo: str,
    revision: str,
    options: TaskOptions,
    runtime: Runtime,
    records: Records | None,
) -> Verified:
    """Write the task and verify it. It is written even if invalid, so that it can be fixed."""
    unpack.check_vacant(folder)
    origin = origin_of(folder)
    record = records and records.of(origin.task_set.folder)
    repository = Repository.open(repo, runtime.say)
    commit = repository.commit(revision)
    try:
        draft = draft_of(repository, commit, [commit.date.date()], options)
        files, row, warning = make(draft, id_of(folder), origin, runtime)
        if not row.runs:
            raise MalformedError(errors_in(row.findings)[0].message)
    except MalformedError as error:
        raise InputError(f"{commit.sha[:10]} makes no task: {error}") from None
    unpack.write_whole(files, folder.resolve())
    if warning:
        runtime.say(warning)
    if record:
        record.add([row])
        record.save()
    return Verified(row, origin, recordable=True, ran=True, in_bulk=False)


def draft_of(
    repository: Repository, commit: Commit, days: list[date], options: TaskOptions
) -> TaskDraft:
    if not commit.parents:
        raise MalformedError("it has no parent")
    notes = [f"From commit {commit.sha} of {repository.name}. The statement is its message."]
    parent = repository.commit(commit.parents[0]).sha
    before, after = tree_at(repository, parent, notes), tree_at(repository, commit.sha, notes)
    change = changes.split(before, after, changes.test_paths(before, after))
    removed = (path for path in before if path not in change.start)
    notes += [f"Left out: {path}, which only old tests used." for path in removed]
    message = _TRAILER.sub("", commit.message).strip() or commit.sha
    return TaskDraft(
        title=message.splitlines()[0],
        statement=message,
        project=Project(
            change,
            days,
            repository.version_at(parent),
            options.tests,
            options.changed_tests,
            options.environment.of(),
        ),
        notes=list(dict.fromkeys(notes)),
    )


def tree_at(repository: Repository, sha: str, notes: list[str]) -> Tree:
    """The commit's files. Any that a task cannot hold are left out, and listed in `notes`."""
    tracked, submodules = repository.snapshot(sha)
    files, left_out = changes.portable(tracked)
    notes += [f"Left out: the submodule {path}." for path in submodules]
    notes += [f"Left out: {path}, a link out of the tree or an unusable name." for path in left_out]
    return files
