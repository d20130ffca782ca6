"""The `doctor` and `clean` commands."""

from typing import Annotated

from typer import Option

from canonset.cli import options as shared


def doctor(as_json: shared.Json = False) -> int:
    """Say what works on this machine, and how to get the rest."""
    from canonset.cli import listing
    from canonset.operations.doctor import doctor

    return listing.diagnosis(doctor(), as_json)


def clean(
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what is stored.")] = False,
    as_json: shared.Json = False,
) -> int:
    """Free the environments, clones and images that canonset has stored, and nothing else."""
    from canonset.cli import listing
    from canonset.operations.clean import clean

    return listing.stored(clean(dry_run), as_json)
