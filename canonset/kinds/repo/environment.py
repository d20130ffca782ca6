"""From a task's `[environment]` to what a sandbox must have."""

import re
from collections.abc import Iterator, Sequence

from canonset.environments.base import Context, Requirements
from canonset.guest.selection import expression
from canonset.kinds.repo.spec import RepoSpec
from canonset.model.tree import Tree
from canonset.runners import RUNNERS
from canonset.runners.node import has_typescript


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
    )
    return requirements._replace(toolchain=runner.toolchain.for_task(requirements, start))


def problems(spec: RepoSpec, dockerfile: bytes, start: Tree) -> Iterator[str]:
    wanted, runner = spec.environment, RUNNERS[spec.runner]
    if not runner.toolchain.has_python and (wanted.python or wanted.pythonpath):
        yield f'the runner "{spec.runner}" has no use for python or pythonpath'
    if runner.runs_command and not (spec.command and spec.reports):
        yield f'the runner "{spec.runner}" needs a `command`, and the `reports` that it writes'
    if runner.runs_command and spec.tests:
        yield f'the runner "{spec.runner}" has no use for `tests`. Choose them in `command`'
    if not runner.runs_command and (spec.command or spec.reports):
        yield '`command` and `reports` are only for the runner "junit"'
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
