"""`doctor` and `clean`."""


import typer

from canonset.cli import options as shared


def doctor(as_json: shared.Json = False) -> None:
    """Say what works on this machine, and how to get the rest."""
    from canonset.cli import listing
    from canonset.jobs.doctor import doctor

    raise typer.Exit(listing.symptoms(doctor(), as_json))
