"""The `fuzz` and `generate` commands, for stdio tasks."""

from typing import Annotated

from typer import Option

from canonset.cli import options as shared
from canonset.cli import terminal


def fuzz(
    folder: shared.StdioFolder,
    cases: Annotated[int, Option(min=1, metavar="N", help="How many inputs to try.")] = 1000,
    first: Annotated[int, Option(min=0, metavar="IDX", help="The first input's index.")] = 1,
    save: Annotated[bool, Option("--save", help="Keep a counterexample as a hidden case.")] = False,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    cold: shared.Cold = False,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
) -> int:
    """Compare a stdio task's primary solution with its brute force, on tiny inputs."""
    from canonset.cli import listing
    from canonset.operations.stdio.fuzz import fuzz

    with shared.runtime(jobs, sandbox, cold) as runtime, terminal.progress(cases) as advance:
        result = fuzz(folder, range(first, first + cases), runtime, save, advance)
    return listing.case_counts(result, as_json, strict)


def generate(
    folder: shared.StdioFolder,
    sandbox: shared.SandboxOption = None,
    jobs: shared.Jobs = None,
    as_json: shared.Json = False,
    strict: shared.Strict = False,
) -> int:
    """Write a stdio task's hidden cases, from its generator and its primary solution.

    The generator is called as `0 NAME` for each of edge_cases in task.toml, and as `IDX` for
    1 to random_cases.
    """
    from canonset.cli import listing
    from canonset.operations.stdio.generate import generate

    with shared.runtime(jobs, sandbox) as runtime:
        return listing.case_counts(generate(folder, runtime), as_json, strict)
