"""`doctor` and `clean`."""

from typing import Annotated

import typer
from typer import Option

from canonset.cli import options as shared


def doctor(as_json: shared.Json = False) -> None:
    """Say what works on this machine, and how to get the rest."""
    from canonset.cli import listing
    from canonset.operations.machine.doctor import doctor

    raise typer.Exit(listing.symptoms(doctor(), as_json))


def clean(
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what is stored.")] = False,
    as_json: shared.Json = False,
) -> None:
    """Free the environments, clones and images that canonset has stored, and nothing else."""
    from canonset.cli import listing
    from canonset.operations.machine.clean import clean

    raise typer.Exit(listing.stored(clean(dry_run), as_json))
