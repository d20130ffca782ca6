"""Tasks as Inspect's samples."""

import os
from pathlib import Path

from inspect_ai.dataset import Dataset, MemoryDataset, Sample
from inspect_ai.util import SandboxEnvironmentSpec

import canonset
from canonset.adapters.inspect.sandbox import DIGEST_KEY, NAME, TASK_KEY, SandboxConfig


def dataset(
    path: str | os.PathLike[str],
    *,
    sandbox: str | None = None,
    record: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
) -> Dataset:
    """A sample for each task of a folder, a bank or a data set. The options are `Grader`'s.

    Each sample names its own sandbox, and has nothing of the hidden tests or the reference.
    """
    place = Path(path).absolute()
    config = SandboxConfig(
        path=str(place),
        sandbox=sandbox,
        record=os.path.abspath(record) if record else None,
        jobs=jobs,
    )
    spec = SandboxEnvironmentSpec(NAME, config)
    samples = [_sample(task, spec) for task in canonset.load_tasks(path)]
    return MemoryDataset(samples, name=place.name, location=str(place))


def _sample(task: "canonset.Task", spec: SandboxEnvironmentSpec) -> Sample:
    for found in task.lint_offline():
        if found.level == "error":
            raise canonset.CanonsetError(
                f"{task.origin.place}: {task.id} cannot be a sample. Mend it or leave it out.\n"
                f"{found.code}: {found.message}"
            )
    return Sample(
        id=task.id,
        input=f"{task.statement.rstrip()}\n\n{task.directions}",
        sandbox=spec,
        metadata={
            TASK_KEY: task.id,
            DIGEST_KEY: task.digest,
            "kind": task.kind,
            "title": task.title,
            "difficulty": task.metadata.difficulty,
            "category": task.metadata.category,
        },
    )
