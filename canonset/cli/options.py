"""Arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from canonset.cli import terminal

if TYPE_CHECKING:
    from canonset.environments.lab import Lab


class Sandbox(StrEnum):
    auto = "auto"
    native = "native"
    docker = "docker"


Paths = Annotated[
    list[Path],
    Argument(metavar="PATH...", help="A task's folder, a bank, a folder of either, or a data set."),
]
SandboxOption = Annotated[
    Sandbox | None,
    Option("--sandbox", help="Default: CANONSET_SANDBOX, then canonset.toml, then auto."),
]
Jobs = Annotated[
    int | None,
    Option(
        "--jobs", "-j", min=1, max=1024, metavar="N", help="Runs at a time. Default: the cores."
    ),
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
    Option(metavar="FILE", help="TOML with keys of [environment], which are then not detected."),
]
NoRecord = Annotated[bool, Option("--no-record", help="Leave the record as it is.")]


def lab(jobs: int | None, sandbox: Sandbox | None, cold: bool = False) -> "Lab":
    from canonset import batch
    from canonset.environments.lab import Lab

    return Lab(jobs or batch.cores(), sandbox and sandbox.value, cold, say=terminal.note)
