"""Converts a repo task to what other harnesses expect: an image, a patch and a test command."""

import json
import re
import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import tomli_w

from canonset import patches
from canonset.environments import cache, recipes
from canonset.environments.base import SUPERVISOR
from canonset.environments.recipes import Stage
from canonset.errors import MalformedError
from canonset.formats import exported
from canonset.git import addresses
from canonset.guest import layout
from canonset.kinds import Task
from canonset.kinds.repo.by_reference import TaskByReference
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.kinds.repo.task import RepoTask
from canonset.model import tree
from canonset.model.config import Limits
from canonset.model.row import Row, required_tests
from canonset.model.tree import File, Tree

# The modules that `exported` needs, as patterns. They are copied into the image byte for byte, so
# they must run on Python 3.8 and import nothing else but the guest and the standard library.
_JUDGE_MODULES = (
    "errors.py",
    "formats/exported.py",
    "kinds/repo/protection.py",
    "model/lenient.py",
    "model/run.py",
    "model/tree.py",
    "runners/*.py",
    "sandbox/base.py",
    "sandbox/worker.py",
)
_TOOLS = (
    "command -v git && command -v bash"
    " || { apt-get update -qq && apt-get install -qq --no-install-recommends git bash; }"
    " || apk add --no-cache git bash || dnf install -y git bash"
)
_FIRST_COMMIT = (
    f"git config --system --add safe.directory {layout.TREE} && cd {layout.TREE} && git init -q"
    " && echo '* -text -filter' > .git/info/attributes && git add -Af"
    " && git -c user.name=canonset -c user.email= commit -q --allow-empty -m 'Starting code'"
    f" && cd {layout.GUEST}"
    f" && ./python -S -c 'from {layout.PACKAGE} import products; products.lay()'"
    f" && cd {layout.TREE} && git ls-files -o --directory | sed 's|^|/|' >> .git/info/exclude"
    f" && chown -hR {layout.USER}: {layout.TREE} {layout.HOME}"
)
# Other harnesses' containers are writable, and an answer must not change the installed packages.
_LOCK_ENVIRONMENT = (
    f"mkdir -p {layout.ENV} && find {layout.ENV} -user {layout.USER} -exec chown -h 0:0 {{}} +"
)


class Portable(NamedTuple):
    """A repo task that is ready to be written in SWE-bench's or Harbor's format."""

    images: list[Stage]  # The last is the task's. Any before it is built from its own Dockerfile.
    patch: str
    test_patch: str
    proof: Tree  # The files that `command` grades with. The agent must not see them.
    fail_to_pass: list[str]
    pass_to_pass: list[str]
    limits: Limits
    left_behind: list[str]  # The parts of the task that these formats cannot hold.
    source: Mapping[str, str]  # For a task by reference, its repository and commit.


def command(folder: str) -> str:
    """Return the shell command that grades the tree, given the folder that holds the proof."""
    # Without -E, the image's PYTHONPATH would let an answer's modules into the judge.
    return f"(cd {exported.HOME} && {SUPERVISOR} -E -S -m {exported.__name__} {folder})"


def judge_files() -> Tree:
    """Return the code that grades in an exported image, by its path under `exported.HOME`."""
    package = Path(exported.__file__).parents[1]
    sources = [(package, pattern) for pattern in _JUDGE_MODULES]
    # These are pure Python. The image may have neither, since tomllib came with Python 3.11.
    sources += [(Path(library.__path__[0]), "*.py") for library in (tomllib, tomli_w)]
    return {
        path.relative_to(folder.parent).as_posix(): File(path.read_bytes())
        for folder, pattern in sources
        for path in sorted(folder.glob(pattern))
    }


def of(task: Task, row: Row) -> Portable:
    if not isinstance(task, RepoTask):
        raise MalformedError(f"this format has no place for a {task.kind} task")
    parts = task.parsed
    start = parts.start.files
    left_behind = [solution.name for solution in parts.solutions]
    if "notes.md" in task.files:
        left_behind.append("notes.md")
    if "disk_mb" in parts.suite.limits.unusual():  # Only the owner of a container can enforce it.
        left_behind.append("limits.disk_mb")
    # These formats have only two lists. A test that the starting code skips or lacks is put with
    # those that it fails, so that it is still required.
    always_passing = set(row.pass_to_pass)
    return Portable(
        images=_images(task.id, parts, row),
        patch=patches.between(start, parts.reference.files),
        test_patch=patches.between(start, tree.overlay(start, parts.whole_hidden)),
        proof=_proof(parts, row),
        fail_to_pass=[_label(test) for test in required_tests(row) if test not in always_passing],
        pass_to_pass=[*map(_label, row.pass_to_pass)],
        limits=parts.suite.limits,
        left_behind=left_behind,
        source=_source(task) if isinstance(task, TaskByReference) else {},
    )


def _source(task: TaskByReference) -> dict[str, str]:
    return {
        "repo": addresses.full_name_of(task.repo),
        "repo_url": addresses.url_of(task.repo),
        "base_commit": task.commit,
    }


def slug(name: str) -> str:
    """Return a name that is valid for a tag or a container, and differs for different ids."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:80]
    return (
        name
        if re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name, re.ASCII)
        else f"{plain or 'task'}-{cache.key(name)[:8]}"
    )


def _images(name: str, parts: ParsedRepo, row: Row) -> list[Stage]:
    """Merge the task's environment into one Dockerfile, and add the starting code and judge."""
    stages = recipes.stages(parts.requirements)
    own = [stages.pop(0)] if parts.dockerfile else []
    steps, files = [], dict[str, File]()
    for stage in stages:
        lines = stage.context["Dockerfile"].data.decode().splitlines()
        steps += lines[lines.index("FROM ${BASE}") + 1 :]
        files |= stage.context
    files |= {f"start/{path}": file for path, file in parts.start.files.items()}
    files |= {f"judge/{path}": file for path, file in judge_files().items()}
    roots = ":".join(f"{layout.TREE}/{root}" for root in (".", *parts.suite.pythonpath))
    steps += [
        "USER root",
        f"RUN {_TOOLS}",
        f"RUN {_LOCK_ENVIRONMENT}",
        f"RUN rm -rf {exported.HOME}",  # The base may itself be an exported image.
        f"COPY judge {exported.HOME}",
        f"COPY start {exported.HOME}/start",
        f"RUN ln -s {layout.GUEST}/{layout.PACKAGE} {exported.HOME}/canonset/guest",
        f"RUN rm -rf {layout.TREE}",
        f"COPY start {layout.TREE}",
        f"RUN {_FIRST_COMMIT}{_alias(parts.spec.start.commit) if parts.spec.start else ''}",
        f"ENV PATH={':'.join(layout.PROGRAMS)}:$PATH PYTHONPATH={json.dumps(roots)}",
        f"WORKDIR {layout.TREE}",
        "ENTRYPOINT []",
    ]
    files["Dockerfile"] = File("\n".join([f"FROM {stages[0].base}", *steps, ""]).encode())
    tag = f"{recipes.PREFIX}export:{slug(name)}-{cache.key(tree.digest(files))[:12]}"
    return [*own, Stage(tag, stages[0].base, files)]


def _alias(commit: str) -> str:
    """Let the real commit's id stand for the image's, since agents reset to it and diff with it."""
    update = f"git update-ref refs/replace/{commit} HEAD"
    return f" && {update} && chown -hR {layout.USER}: .git"


def _proof(parts: ParsedRepo, row: Row) -> Tree:
    """Return what `exported` needs to know of the task, and the agent must not see."""
    start, reference = parts.start.files, parts.reference.files
    defaults = parts.suite._field_defaults
    suite = {key: one for key, one in parts.suite._asdict().items() if one != defaults.get(key)}
    job = {
        "runner": parts.spec.runner,
        "limits": vars(suite.pop("limits")),
        "suite": suite,
        "required": {test: _label(test) for test in required_tests(row)},
        "packages": row.environment.packages,
        "reference_removes": sorted(start.keys() - reference.keys()),
        "stdlib_modules": sorted(sys.stdlib_module_names),
    }
    return {
        "job.json": File(json.dumps(job).encode()),
        **{f"hidden/{path}": file for path, file in parts.hidden.items()},
        **{f"reference/{path}": new for path, new in reference.items() if new != start.get(path)},
    }


def _label(test: str) -> str:
    """Escape a test id, so that it can be read back from one line of a log."""
    odd = r"[^ -~]|^ | $|(?<=>>>>)>"
    return re.sub(odd, lambda match: f"\\u{ord(match[0]):04x}", test)
