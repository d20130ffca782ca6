"""`import swebench`: a task from each row, with its code from a clone, a URL or an image."""

import contextlib
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from canonset import disk, executors, patches
from canonset.environments import cache
from canonset.errors import InputError, MachineError, MalformedError
from canonset.formats.published import rows as swebench
from canonset.formats.published.rows import Instance
from canonset.model import text, tree
from canonset.model.tree import Tree
from canonset.operations.exchange import unpack
from canonset.operations.exchange.unpack import Imported
from canonset.operations.making.commits import tree_at
from canonset.operations.making.draft import TaskDraft
from canonset.operations.making.make import make
from canonset.projects import changes
from canonset.projects.detector import Project
from canonset.projects.git import Repository
from canonset.projects.overrides import Overrides
from canonset.runtime import Runtime
from canonset.sources import origin_of

_GIT_DATA = re.compile(
    r"\.git/(objects/(?:pack|[0-9a-f]{2})/\w[\w.-]*|HEAD|packed-refs|shallow|refs(?:/\w[\w.-]*)+)"
)


class RowOptions(NamedTuple):
    """The options of `import swebench`: which rows to take, and where to find their code."""

    repos: list[str]
    from_image: bool
    environment: Path | None
    only: list[str]


def import_all(
    source: Path, output: Path, runtime: Runtime, options: RowOptions
) -> Iterator[Imported]:
    overrides, seen = Overrides(options.environment), set[str]()
    disk.sweep(output)

    def rows() -> Iterator[tuple[str, Instance | MalformedError | None]]:
        for name, instance in swebench.read(source):
            if not options.only or name in options.only:
                yield name, None if name in seen else instance
            seen.add(name)

    def work(row: tuple[str, Instance | MalformedError | None]) -> list[Imported]:
        name, instance = text.encodable(row[0]), row[1]
        try:
            if isinstance(instance, MalformedError):
                raise instance
            if not instance:
                return [Imported(id=name, state="noted", message="a repeated row is left out")]
            return _import(instance, output, runtime, options, overrides)
        except (MalformedError, InputError, MachineError) as error:
            is_bad_row, why = isinstance(error, MalformedError), text.encodable(str(error))
            return [Imported(id=name, state="refused" if is_bad_row else "error", message=why)]

    for results in executors.in_order(work, rows(), runtime.jobs):
        yield from results
    for name in options.only:
        if name not in seen:
            raise InputError(f'{source} has no row "{name}"{text.suggestion(name, seen)}')
    if not seen:
        raise InputError(f"{source} holds no row")


def _import(
    instance: Instance, output: Path, runtime: Runtime, options: RowOptions, overrides: Overrides
) -> list[Imported]:
    name = instance.instance_id
    unpack.check_name(name)
    if (output / name).exists():
        why = "it exists already, and is left as it is. Move it away to import it again"
        return [Imported(id=name, state="unchanged", message=why)]
    notes = [f"From the row {name}, at commit {instance.base_commit} of {instance.repo}."]
    from_image = options.from_image or (bool(instance.image) and not options.repos)
    with _repository(instance, from_image, options.repos, runtime) as repository:
        commit = repository.commit(instance.base_commit)
        start, version = tree_at(repository, commit.sha, notes), repository.version_at(commit.sha)
    tested = _applied("test_patch", instance.test_patch, start)
    after = _applied("patch", instance.patch, tested)
    change = changes.split(start, after, tree.changed(start, tested))
    solved = change.solved
    tests = [path for path in instance.test_files if path in solved]
    given = overrides.of(instance.repo, f"{instance.repo}@{instance.version}", name)
    draft = TaskDraft(
        title=(instance.problem_statement.strip() or name).splitlines()[0][:200],
        statement=instance.problem_statement.replace("\r\n", "\n").strip(),
        project=Project(
            change,
            [(instance.created_at or commit.date).date()],
            version,
            tests,
            changed_tests=not tests,
            environment=given,
        ),
        dockerfile=instance.dockerfile if from_image and "image" not in given else "",
        published={"fail_to_pass": instance.fail_to_pass, "pass_to_pass": instance.pass_to_pass},
        notes=notes,
    )
    unused = ", ".join(f'"{key}"' for key in instance.unused)
    caveats = [f"Not used: {unused}. Compare the task's task.toml with it."] if unused else []
    notes += caveats
    files, row, _ = make(draft, name, origin_of(output / name), runtime)
    if row.verdict == "error":
        raise MachineError(row.findings[-1].message)
    unpack.write_whole(files, output / name)
    findings = "\n".join([*(f"{found.code}: {found.message}" for found in row.findings), *caveats])
    if row.verdict != "valid":
        cure = "Edit its task.toml, or import it again with --environment"
        return [Imported(id=name, state="invalid", message=f"{findings}\n{cure}")]
    noted = [Imported(id=name, state="noted", message=findings)] if findings else []
    return [Imported(id=name, state="written"), *noted]


def _applied(key: str, patch: str, files: Tree) -> Tree:
    try:
        return patches.apply(patch.encode(errors="replace"), files).tree
    except patches.PatchError as error:
        raise MalformedError(f'its "{key}" does not apply: {error}') from None


@contextlib.contextmanager
def _repository(
    instance: Instance, from_image: bool, repos: list[str], runtime: Runtime
) -> Iterator[Repository]:
    if from_image:
        folder = disk.draft_of(cache.folder("clones", instance.instance_id))
        disk.sweep(folder.parent)
        try:
            yield _copied_from_image(instance, folder, runtime)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        return
    for source in _sources(instance, repos):
        repository = runtime.once(("clone", source), partial(Repository.open, source, runtime.say))
        with contextlib.suppress(InputError):
            repository.commit(instance.base_commit)
            break
    else:
        raise MachineError(
            f"no repository has its commit {instance.base_commit[:10]}. "
            f"Give a clone of {instance.repo} with --repo"
        )
    yield repository


def _sources(instance: Instance, repos: list[str]) -> list[str]:
    """Where to look for the row's commit. Each of `repos` is a repository or a folder of clones."""
    names = [instance.repo, instance.repo.replace("/", "__"), instance.repo.rpartition("/")[2]]
    sources = []
    for source in repos:
        folder = Path(source)
        if not folder.is_dir() or (folder / ".git").exists() or (folder / "HEAD").exists():
            sources.append(source)
        else:
            sources += [str(folder / name) for name in names if (folder / name).is_dir()]
    return sources if repos else [instance.url]


def _copied_from_image(instance: Instance, folder: Path, runtime: Runtime) -> Repository:
    """Copy only git's objects and refs. The image's hooks and settings are not trusted."""
    path = f"{swebench.TREE}/.git"
    with tempfile.TemporaryFile() as spool, disk.errors("write", folder):
        spool.writelines(runtime.docker().copy_out(instance.image_name, path))
        spool.seek(0)
        with tarfile.open(fileobj=spool) as archive:
            for entry in archive:
                match = _GIT_DATA.fullmatch(entry.name)
                if match and entry.isfile() and (content := archive.extractfile(entry)):
                    (folder / match[1]).parent.mkdir(parents=True, exist_ok=True)
                    with open(folder / match[1], "wb") as file:
                        shutil.copyfileobj(content, file)
    (folder / "refs").mkdir(parents=True, exist_ok=True)
    return Repository(folder, instance.image_name)
