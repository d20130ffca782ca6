"""Options that several commands share, and the objects that are built from them."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from canonset.cli import terminal
from canonset.errors import InputError

if TYPE_CHECKING:
    from canonset.executors import Executor
    from canonset.record import Records
    from canonset.runtime import Runtime
    from canonset.sources import Selection


SandboxName = Literal["auto", "native", "docker"]  # Importing the model's would slow `--help`.

Paths = Annotated[
    list[Path],
    Argument(metavar="PATH...", help="A task's folder, a bank, a folder of either, or a data set."),
]
SandboxOption = Annotated[
    SandboxName | None,
    Option("--sandbox", help="Default: CANONSET_SANDBOX, then canonset.toml, then auto."),
]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", min=1, max=1024, metavar="N", help="Parallel runs. Default: all cores."),
]
Cold = Annotated[bool, Option("--cold", help="Give each run a new interpreter and a new worker.")]
Json = Annotated[bool, Option("--json", help="Write one JSON object a line, and nothing else.")]
Strict = Annotated[bool, Option("--strict", help="Fail on warnings too.")]
RecordOption = Annotated[
    Path | None,
    Option(
        "--record",
        metavar="FILE",
        help="Default: samples.jsonl beside the nearest canonset.toml, or in the current folder.",
    ),
]
Output = Annotated[Path, Option("--output", "-o", metavar="OUT", help="Where to write.")]
StdioFolder = Annotated[Path, Argument(metavar="TASK", help="The folder of a stdio task.")]
Environment = Annotated[
    Path | None,
    Option(metavar="FILE", help="TOML with [environment] keys to use instead of detected ones."),
]
Scheduler = Annotated[
    str, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]
ShardOption = Annotated[
    str, Option("--shard", metavar="I/N", help="Split the tasks into N parts and run part I.")
]
ByReference = Annotated[
    bool, Option("--by-reference", help="Name the repository and commit, in place of start/.")
]
NoRecord = Annotated[bool, Option("--no-record", help="Leave the record as it is.")]


def runtime(jobs: int | None, sandbox: SandboxName | None, cold: bool = False) -> "Runtime":
    from canonset import executors
    from canonset.runtime import Runtime

    return Runtime(jobs or executors.cores(), sandbox, cold, say=terminal.note)


@contextlib.contextmanager
def executor(
    scheduler: str, jobs: int | None, sandbox: SandboxName | None, cold: bool = False
) -> "Iterator[Executor]":
    if not scheduler:
        from canonset.executors.local import LocalExecutor

        with runtime(jobs, sandbox, cold) as local:
            yield LocalExecutor(local)
        return
    if jobs:
        raise InputError("with --scheduler, each worker's --nthreads sets its jobs. Drop --jobs")
    from canonset.executors.cluster import Cluster

    with Cluster(scheduler, sandbox, cold, say=terminal.note) as cluster:
        yield cluster


def records(path: Path | None) -> "Records":
    from canonset.record import Records

    return Records(path)


def selection(paths: list[Path], record: Path | None = None, shard: str = "") -> "Selection":
    from canonset.sources import Selection, Shard

    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", shard)
    if shard and not (match and 1 <= int(match[1]) <= int(match[2])):
        raise InputError(f'--shard must be I/N with I from 1 to N, such as 2/8, not "{shard}"')
    part = Shard(int(match[1]), int(match[2])) if match else None
    selected = Selection(paths, one_record=bool(record), shard=part)
    if shard and not len(selected):
        terminal.note(f"No task falls in shard {shard}")
    return selected
