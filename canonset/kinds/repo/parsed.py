"""A repo task taken apart into candidates, with what is wrong with its structure."""

import functools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from canonset import patches
from canonset.environments.base import Requirements
from canonset.errors import MalformedError
from canonset.kinds.folder import statement_problems
from canonset.kinds.repo import environment
from canonset.kinds.repo.protection import match_tests
from canonset.kinds.repo.spec import RepoSpec
from canonset.model import text, tree
from canonset.model.config import Limits, read_toml, validate
from canonset.model.findings import Code, Finding, finding
from canonset.model.run import Role, Run
from canonset.model.tree import Tree
from canonset.runners import RUNNERS, Runner, Suite
from canonset.sandbox.base import SEEDS, Layer
from canonset.sandbox.prepared import PreparedSandbox

_REQUIRED = {
    "task.toml": "It needs a title and a runner; `canonset new` writes an example",
    "start": "It holds the starting code, or at least a .gitkeep",
    "hidden": "It holds the hidden tests, at the paths they have in the tree",
}
_SOLUTIONS: dict[str, Role] = {"solutions/accepted": "accepted", "solutions/rejected": "rejected"}


class Candidate(NamedTuple):
    role: Role
    name: str
    files: Tree  # without the hidden tests


@dataclass(frozen=True)
class ParsedRepo:
    spec: RepoSpec
    suite: Suite
    hidden: Tree
    start: Candidate
    reference: Candidate
    solutions: list[Candidate]
    dockerfile: bytes = b""
    usual_alarms: dict[Requirements, frozenset[str]] = field(
        default_factory=dict
    )  # the reference's

    @property
    def runner(self) -> Runner:
        return RUNNERS[self.spec.runner]

    @functools.cached_property
    def requirements(self) -> Requirements:
        others = [self.hidden, *(other.files for other in (self.reference, *self.solutions))]
        return environment.requirements_of(self.spec, self.dockerfile, self.start.files, others)

    @functools.cached_property
    def layer(self) -> Layer:
        return Layer(os.urandom(8).hex(), self.start.files)

    def run(self, candidate: Candidate, attempt: int, sandbox: PreparedSandbox) -> Run:
        files = tree.overlay(candidate.files, self.hidden)
        return self.runner.run(files, self.suite, sandbox, SEEDS[attempt], self.layer)


def examine(files: Tree, default_limits: Limits) -> tuple[ParsedRepo | None, list[Finding]]:
    findings = [finding(Code.MALFORMED, problem) for problem in _layout_problems(files)]
    try:
        spec = validate(RepoSpec, read_toml(files["task.toml"].data))
    except MalformedError as error:
        return None, [finding(Code.MALFORMED, f"task.toml: {error}"), *findings]
    except KeyError:
        return None, findings
    if findings:
        return None, findings

    start, hidden = (
        Candidate("start", "start/", tree.subtree(files, "start")),
        tree.subtree(files, "hidden"),
    )
    if "reference.patch" in files:
        reference = _patched("reference", "reference.patch", files, start, findings)
    else:
        laid_over = tree.overlay(start.files, tree.subtree(files, "reference"))
        reference = Candidate("reference", "reference/", laid_over)
    solutions = [
        _patched(role, path, files, start, findings)
        for path in sorted(files)
        if (role := _SOLUTIONS.get(path.rpartition("/")[0])) and path.endswith(".patch")
    ]
    if not reference:
        return None, findings
    limits = spec.limits.over(default_limits)
    suite = Suite(
        limits,
        spec.tests,
        [key.removeprefix("./") for key in spec.ignore],
        spec.environment.pythonpath,
        command=spec.command,
        reports=spec.reports,
    )
    dockerfile = files["Dockerfile"].data if "Dockerfile" in files else b""
    parts = ParsedRepo(
        spec, suite, hidden, start, reference, [s for s in solutions if s], dockerfile
    )
    findings += [finding(Code.MALFORMED, problem) for problem in _tree_problems(parts)]
    return parts, [*findings, *_protected(parts)]


def _layout_problems(files: Tree) -> Iterator[str]:
    folders = {path.partition("/")[0] for path in files if "/" in path}
    for name, purpose in _REQUIRED.items():
        if name not in (files if "." in name else folders):
            yield f"{name}{'' if '.' in name else '/'} is missing or empty. {purpose}"
    if "reference.patch" in files and "reference" in folders:
        yield "there is both a reference.patch and a reference/. Keep one"
    elif "reference.patch" not in files and "reference" not in folders:
        yield "reference.patch is missing. Add that, or whole files in reference/"
    yield from statement_problems(files)
    for path in tree.subtree(files, "solutions"):
        folder, _, name = f"solutions/{path}".rpartition("/")
        is_patch = folder in _SOLUTIONS and name.endswith(".patch")
        if not is_patch and not name.startswith(".") and not name.endswith(".md"):
            yield f"{folder}/{name} would never run. Only accepted/*.patch and rejected/*.patch do"


def _patched(
    role: Role, path: str, files: Tree, start: Candidate, findings: list[Finding]
) -> Candidate | None:
    if not files[path].data.strip() and role != "reference":
        findings.append(
            finding(Code.MALFORMED, f"{path} is empty. Did `git diff` lack a `git add`?")
        )
        return None
    try:
        patched = patches.apply(files[path].data, start.files)
    except patches.PatchError as error:
        cure = "Write it again with `git diff`, against start/"
        findings.append(finding(Code.PATCH_FAILED, f"{path} does not apply: {error}\n{cure}"))
        return None
    if patched.repairs:
        findings.append(finding(Code.PATCH_REPAIRED, f"{path}: {'; '.join(patched.repairs)}"))
    return Candidate(role, path, patched.tree)


def _tree_problems(parts: ParsedRepo) -> Iterator[str]:
    wanted = parts.spec.environment
    for problem in environment.problems(parts.spec, parts.dockerfile, parts.start.files):
        yield f"task.toml: {problem}"
    whole = tree.overlay(parts.reference.files, parts.hidden)
    for key, places in (("tests", parts.suite.places), ("pythonpath", wanted.pythonpath)):
        for place in places:
            if not tree.holds(whole, place):
                known = {*whole, *(parent for path in whole for parent in tree.parents(path))}
                hint = text.suggestion(place, known)
                yield f'task.toml: {key} names "{place}", which is not in the tree{hint}'


def _protected(parts: ParsedRepo) -> Iterator[Finding]:
    """A reference that edits tests may be passing its own exam."""
    start, reference = parts.start.files, parts.reference
    is_test = match_tests(parts.hidden, parts.runner)
    for path in tree.changed(start, reference.files):
        if path in parts.hidden:
            why = "hidden/ replaces it, so the change has no effect"
        elif is_test(path):
            why = "no answer can be expected to do the same. Move it to hidden/"
        else:
            continue
        yield finding(Code.PROTECTED_PATH, f"{reference.name} changes {path}, but {why}")
