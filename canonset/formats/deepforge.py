"""DeepForge keeps its bank as TypeScript modules that export arrays of problems."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from canonset import disk
from canonset.environments.base import Requirements
from canonset.errors import InputError
from canonset.kinds import Origin, Task, Unreadable
from canonset.kinds.function import values
from canonset.kinds.function.task import FunctionTask
from canonset.model.config import TaskSet
from canonset.model.tree import File, Tree
from canonset.runners import outcomes
from canonset.runtime import Runtime
from canonset.sandbox.base import Request
from canonset.toolchains.node import Node

_MODULE = re.compile(r"(?<!\.d)\.(?:[cm]?[jt]s|tsx)$")
_HOLDS_PROBLEMS = re.compile(rb"""\btestCases["']?\s*[:,]""")
_TEST = re.compile(r"[._-](?:test|spec)\.\w+$")


def read(source: Path, task_set: TaskSet, runtime: Runtime) -> Iterator[Task]:
    root = _project_root(source)
    files = _modules(root)
    wanted = Path(os.path.abspath(source)).relative_to(root)
    paths = [
        path
        for path, file in files.items()
        if Path(path) == wanted
        or (Path(path).is_relative_to(wanted) and _holds_problems(path, file))
    ]
    limits = task_set.settings.limits
    sandbox = runtime.prepare(Requirements(Node(), typescript=True), task_set.settings.sandbox)
    execution = sandbox.run(Request("exports", {"paths": paths}, limits, files))
    if not any(event.get("event") == "end" for event in execution.events):
        why = outcomes.of_death(execution.exit_code, execution.limit, limits).message
        raise InputError(f"{source}: a module {why} while it was evaluated")
    reports = [event for event in execution.events if "file" in event]
    if not reports:
        raise InputError(f"{source}: no module here exports an array of problems")
    for number, report in enumerate(reports, 1):
        place = outcomes.text(report["file"])
        origin = Origin(place, task_set)
        try:
            yield FunctionTask(dict(values.decode(report["json"])), origin, f"{place}:{number}")
        except (KeyError, TypeError, ValueError, RecursionError):
            yield Unreadable(place, origin, outcomes.text(report.get("message")), recordable=False)


def _holds_problems(path: str, file: File) -> bool:
    is_module = _MODULE.search(path) and not _TEST.search(path) and not path.endswith("x")
    return bool(is_module and _HOLDS_PROBLEMS.search(file.data))


def _project_root(source: Path) -> Path:
    """The nearest folder with a tsconfig.json, since modules may import anything beneath it."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    start = Path(os.path.abspath(source if source.is_dir() else source.parent))
    return next((up for up in (start, *start.parents) if (up / "tsconfig.json").is_file()), start)


def _modules(root: Path) -> Tree:
    files = {}
    with disk.errors("read", root):
        for here, folders, names in os.walk(root):
            folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
            for path in (Path(here, name) for name in names):
                is_wanted = _MODULE.search(path.name) or path.suffix == ".json"
                if is_wanted and path.is_file() and not path.is_symlink():
                    files[path.relative_to(root).as_posix()] = File(path.read_bytes())
    return dict(sorted(files.items()))
