"""A repo task in the terms that other harnesses share: an image, a patch and a test command."""

import json
import re
from typing import NamedTuple

from canonset import patches
from canonset.environments import cache, recipes
from canonset.environments.base import SUPERVISOR
from canonset.environments.recipes import Stage
from canonset.errors import MalformedError
from canonset.guest import layout
from canonset.kinds import Task
from canonset.kinds.repo import RepoTask
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.kinds.repo.protection import protect
from canonset.model import tree
from canonset.model.config import Limits
from canonset.model.row import Row
from canonset.model.tree import File, Tree
from canonset.sandbox.base import SEEDS, variables

_HOOKS = (
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|(?:site|user)customize\.py"
    r"|(?:vite|vitest|jest)\.(?:config|workspace)\.\w+)$"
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


class Portable(NamedTuple):
    images: list[Stage]  # The last is the task's. Any before it is built from its own Dockerfile.
    patch: str
    test_patch: str
    proof: Tree  # for `command`
    fail_to_pass: list[str]
    pass_to_pass: list[str]
    limits: Limits
    left_behind: list[str]


def command(folder: str) -> str:
    """Judges the tree by the proof that lies in this folder."""
    return f"(cd {layout.GUEST} && {SUPERVISOR} -S -m {layout.PACKAGE}.standalone {folder})"


def of(task: Task, row: Row) -> Portable:
    if not isinstance(task, RepoTask):
        raise MalformedError(f"this format has no place for a {task.kind} task")
    parts = task.parts
    start = parts.start.files
    left_behind = [solution.name for solution in parts.solutions]
    left_behind += ["notes.md"] * ("notes.md" in task.files)
    limits = parts.suite.limits.unusual().keys() - {"run_seconds"}
    return Portable(
        images=_images(task.id, parts, row),
        patch=patches.between(start, parts.reference.files),
        test_patch=patches.between(start, tree.overlay(start, parts.hidden)),
        proof=_proof(parts, row),
        fail_to_pass=[*map(_label, row.fail_to_pass)],
        pass_to_pass=[*map(_label, row.pass_to_pass)],
        limits=parts.suite.limits,
        left_behind=left_behind + [f"limits.{name}" for name in sorted(limits)],
    )


def slug(name: str) -> str:
    """Fit for a tag and for a container's name, and different for different ids."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:80]
    return (
        name
        if re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name, re.ASCII)
        else f"{plain or 'task'}-{cache.key(name)[:8]}"
    )


def _images(name: str, parts: ParsedRepo, row: Row) -> list[Stage]:
    """The task's environment as one Dockerfile, with the starting code in a new repository."""
    stages = recipes.stages(parts.requirements)
    own = [stages.pop(0)] if parts.dockerfile else []
    steps, files = [], dict[str, File]()
    for stage in stages:
        lines = stage.context["Dockerfile"].data.decode().splitlines()
        steps += lines[lines.index("FROM ${BASE}") + 1 :]
        files |= stage.context
    files |= {f"start/{path}": file for path, file in parts.start.files.items()}
    roots = ":".join(f"{layout.TREE}/{root}" for root in (".", *parts.suite.pythonpath))
    steps += [
        "USER root",
        f"RUN {_TOOLS}",
        f"RUN rm -rf {layout.TREE}",
        f"COPY start {layout.TREE}",
        f"RUN {_FIRST_COMMIT}",
        f"ENV PATH={':'.join(layout.PROGRAMS)}:$PATH PYTHONPATH={json.dumps(roots)}",
        f"WORKDIR {layout.TREE}",
        "ENTRYPOINT []",
    ]
    files["Dockerfile"] = File("\n".join([f"FROM {stages[0].base}", *steps, ""]).encode())
    tag = f"{recipes.PREFIX}export:{slug(name)}-{cache.key(tree.digest(files))[:12]}"
    return [*own, Stage(tag, stages[0].base, files)]


def _proof(parts: ParsedRepo, row: Row) -> Tree:
    required = row.fail_to_pass + row.pass_to_pass
    protected = protect(parts, parts.reference.files, required, row.environment.packages)
    request = parts.runner.first_request(protected.files, parts.suite)
    assert request, "a valid task has tests"
    hooks = {path for path in protected.files if re.search(_HOOKS, path)}
    free = set(tree.changed(parts.start.files, parts.reference.files)) - parts.hidden.keys()
    owned = {*protected.sealed, *(hooks - free)}
    description = {
        "request": {
            "driver": request.driver,
            "arguments": request.arguments,
            "limits": vars(request.limits),
        },
        "variables": variables(SEEDS[0]) | {"PATH": ":".join(layout.PROGRAMS), "PYTHONPATH": ""},
        "required": {test: _label(test) for test in required},
        "hooks": _HOOKS,
        "free": sorted(hooks & free),
    }
    files = {f"files/{path}": protected.files[path] for path in sorted(owned)}
    return {"job.json": File(json.dumps(description, indent=1).encode()), **files}


def _label(test: str) -> str:
    """An id that survives being a line of a log."""
    odd = r"[^ -~]|^ | $|(?<=>>>>)>"
    return re.sub(odd, lambda match: f"\\u{ord(match[0]):04x}", test)
