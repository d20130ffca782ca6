"""Reading a repo task's files into candidates, and finding what is wrong with their structure."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from canonset import patches
from canonset.environments.base import Context, Requirements
from canonset.errors import MalformedError
from canonset.guest.selection import expression
from canonset.kinds.folder import statement_problems
from canonset.kinds.repo.protection import TaskParts, match_tests
from canonset.kinds.repo.spec import RepoSpec, StartSpec
from canonset.lazy import lazy
from canonset.model import text, tree
from canonset.model.candidate import Candidate
from canonset.model.config import Limits, read_toml, validate
from canonset.model.findings import Code, Finding, finding
from canonset.model.run import Role
from canonset.model.tree import Tree
from canonset.runners import RUNNERS, Runner, Suite
from canonset.runners.node import has_typescript
from canonset.toolchains.shell import tools_of

_REQUIRED = {
    "task.toml": "It needs a title and a runner; `canonset new` writes an example",
    "start": "It holds the starting code, or at least a .gitkeep",
    "hidden": "It holds the hidden tests, at the paths they have in the tree",
}
_SOLUTIONS: dict[str, Role] = {"solutions/accepted": "accepted", "solutions/rejected": "rejected"}


@dataclass(frozen=True)
class ParsedRepo:
    """A well-formed repo task, with its patches applied."""

    spec: RepoSpec
    suite: Suite
    hidden: Tree
    start: Candidate
    reference: Candidate
    solutions: list[Candidate]
    dockerfile: bytes = b""
    statement: str = ""
    toml: bytes = b""  # task.toml as it is written
    # The signs of tampering that the reference raises too. The harness fills this in on demand.
    reference_alarms: dict[Requirements, frozenset[str]] = field(default_factory=dict)

    @property
    def runner(self) -> Runner:
        return RUNNERS[self.spec.runner]

    @property
    def parts(self) -> TaskParts:
        start, reference = self.start.files, self.reference.files
        return TaskParts(self.runner, self.suite, start, reference, self.hidden)

    @lazy
    def whole_hidden(self) -> Tree:
        """The hidden files that replace a candidate's, as opposed to giving it tests."""
        return self.parts.merged().hidden

    @lazy
    def python_bytes(self) -> int:
        files = [*self.start.files.items(), *self.hidden.items()]
        return sum(len(file.data) for path, file in files if path.endswith(".py"))

    def with_tests(self, files: Tree) -> Tree:
        return self.runner.with_tests(files, self.reference.files, self.hidden)

    @lazy
    def requirements(self) -> Requirements:
        others = [self.hidden, *(other.files for other in (self.reference, *self.solutions))]
        return requirements_of(self.spec, self.dockerfile, self.start.files, others)


def examine(
    files: Tree, default_limits: Limits, read_start: Callable[[StartSpec], Tree] | None = None
) -> tuple[ParsedRepo | None, list[Finding]]:
    """`read_start` is for a task by reference. It is called last, and may raise MachineError."""
    problems = _layout_problems(files, is_by_reference=bool(read_start))
    findings = [finding(Code.MALFORMED, problem) for problem in problems]
    try:
        spec = validate(RepoSpec, read_toml(files["task.toml"].data))
    except MalformedError as error:
        return None, [finding(Code.MALFORMED, f"task.toml: {error}"), *findings]
    except KeyError:
        return None, findings
    if findings:
        return None, findings

    start, hidden = tree.subtree(files, "start"), tree.subtree(files, "hidden")
    try:
        if read_start and spec.start:
            start = read_start(spec.start)
    except MalformedError as error:
        return None, [finding(Code.MALFORMED, f"task.toml: [start]: {error}")]
    has_patch = "reference.patch" in files
    laid_over = None if has_patch else tree.overlay(start, tree.subtree(files, "reference"))
    reference = laid_over or _patched("reference.patch", files, start, findings)
    solutions = [
        Candidate(role, patched, path)
        for path in sorted(files)
        if (role := _SOLUTIONS.get(path.rpartition("/")[0])) and path.endswith(".patch")
        if (patched := _patched(path, files, start, findings)) is not None
    ]
    if reference is None:
        return None, findings
    limits = spec.limits.over(default_limits)
    suite = Suite(
        limits,
        spec.tests,
        [key.removeprefix("./") for key in spec.ignore],
        spec.environment.pythonpath,
        command=spec.command,
        reports=spec.reports,
        build=spec.environment.build,
    )
    dockerfile = files["Dockerfile"].data if "Dockerfile" in files else b""
    sides = Candidate("start", start), Candidate("reference", reference)
    statement = files["statement.md"].data if "statement.md" in files else b""
    texts = text.decode(statement, "replace"), files["task.toml"].data
    parsed = ParsedRepo(spec, suite, hidden, *sides, solutions, dockerfile, *texts)
    findings += [finding(Code.MALFORMED, problem) for problem in _tree_problems(parsed)]
    return parsed, [
        *findings,
        *_edited_tests(parsed, "reference.patch" if has_patch else "reference/"),
    ]


def _layout_problems(files: Tree, is_by_reference: bool) -> Iterator[str]:
    folders = {path.partition("/")[0] for path in files if "/" in path}
    for name, purpose in _REQUIRED.items():
        if name == "start" and is_by_reference:
            if name in folders:
                yield "there is both a start/ and a [start] in task.toml. Keep one"
        elif name not in (files if "." in name else folders):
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


def _patched(path: str, files: Tree, start: Tree, findings: list[Finding]) -> Tree | None:
    """Apply one of the task's patches. Whatever is wrong with it is added to `findings`."""
    if not files[path].data.strip() and path != "reference.patch":
        findings.append(
            finding(Code.MALFORMED, f"{path} is empty. Did `git diff` lack a `git add`?")
        )
        return None
    try:
        patched = patches.apply(files[path].data, start)
    except patches.PatchError as error:
        cure = "Write it again with `git diff`, against start/"
        findings.append(finding(Code.PATCH_FAILED, f"{path} does not apply: {error}\n{cure}"))
        return None
    if patched.repairs:
        findings.append(finding(Code.PATCH_REPAIRED, f"{path}: {'; '.join(patched.repairs)}"))
    return patched.tree


def _tree_problems(parsed: ParsedRepo) -> Iterator[str]:
    wanted = parsed.spec.environment
    for problem in _environment_problems(parsed.spec, parsed.dockerfile, parsed.start.files):
        yield f"task.toml: {problem}"
    whole = tree.overlay(parsed.reference.files, parsed.hidden)
    named = {"tests": parsed.runner.places(parsed.suite, whole), "pythonpath": wanted.pythonpath}
    for key, places in named.items():
        for place in places:
            if not tree.holds(whole, place):
                known = {*whole, *tree.folders_of(whole)}
                hint = text.suggestion(place, known)
                yield f'task.toml: {key} names "{place}", which is not in the tree{hint}'


def _edited_tests(parsed: ParsedRepo, name: str) -> Iterator[Finding]:
    """Warn of a reference that edits tests, since it may pass only because of those edits."""
    is_test = match_tests(parsed.hidden, parsed.runner)
    for path in tree.changed(parsed.start.files, parsed.reference.files):
        if path in parsed.whole_hidden:
            why = "hidden/ replaces it, so the change has no effect"
        elif is_test(path):
            why = "no answer can be expected to do the same. Move it to hidden/"
        else:
            continue
        yield finding(Code.PROTECTED_PATH, f"{name} changes {path}, but {why}")


def requirements_of(
    spec: RepoSpec, dockerfile: bytes, start: Tree, others: Sequence[Tree]
) -> Requirements:
    wanted, runner = spec.environment, RUNNERS[spec.runner]
    packages = list(wanted.packages)
    has_own_image = bool(wanted.image or dockerfile)
    is_provided = has_own_image or wanted.setup or any(_is(spec.runner, p) for p in packages)
    if runner.package and not is_provided:
        packages.append(runner.package)
    requirements = Requirements(
        runner.toolchain,
        wanted.python,
        tuple(packages),
        typescript=runner.compiles_typescript and any(map(has_typescript, (start, *others))),
        setup=tuple(wanted.setup),
        image=wanted.image,
        dockerfile=dockerfile,
        context=Context.of(_seen(spec, start)) if wanted.setup or dockerfile else Context(),
        tools=tools_of([*wanted.build, spec.command]) if runner.runs_command else (),
    )
    toolchain = runner.toolchain.for_task(requirements, start)
    trees, (hidden, reference, *_) = [start, *others], others
    if unused := runner.unused_manifests(spec.tests, {**reference, **hidden}):
        trees = [{path: file for path, file in one.items() if path not in unused} for one in trees]
    manifests = toolchain.manifests(trees)
    return requirements._replace(
        toolchain=toolchain, manifests=Context.of(manifests) if manifests else Context()
    )


def _environment_problems(spec: RepoSpec, dockerfile: bytes, start: Tree) -> Iterator[str]:
    wanted, runner = spec.environment, RUNNERS[spec.runner]
    if not runner.toolchain.has_python and (wanted.python or wanted.pythonpath):
        yield f'the runner "{spec.runner}" has no use for python or pythonpath'
    if runner.runs_command and not (spec.command and spec.reports):
        yield f'the runner "{spec.runner}" needs a `command`, and the `reports` that it writes'
    if runner.runs_command and spec.tests:
        yield f'the runner "{spec.runner}" has no use for `tests`. Choose them in `command`'
    if spec.command and not (runner.runs_command or runner.takes_command):
        yield '`command` is only for the runners "junit" and "unittest"'
    if spec.reports and not runner.runs_command:
        yield '`reports` is only for the runner "junit"'
    if wanted.image and dockerfile:
        yield "the task has both an image and a Dockerfile. Keep one"
    for pattern in wanted.setup_files or ():
        if not any(map(re.compile(expression([pattern])).match, start)):
            yield f'setup_files names "{pattern}", which is not in start/'


def _is(name: str, package: str) -> bool:
    return package.partition("@")[0] == name


def _seen(spec: RepoSpec, start: Tree) -> Tree:
    if (patterns := spec.environment.setup_files) is None:
        return start
    is_named = re.compile(expression(patterns)).match
    return {path: file for path, file in start.items() if is_named(path)}
