"""`import`: turning outside formats into tasks. Published rows are in `instances`."""

from collections.abc import Iterator
from pathlib import Path

from canonset.errors import InputError, MalformedError
from canonset.formats import deepforge, kattis
from canonset.operations.exchange.unpack import Imported, unpack, write_folder
from canonset.runtime import Runtime
from canonset.sources import Selection, set_of


def import_tasks(name: str, source: Path, output: Path, runtime: Runtime) -> Iterator[Imported]:
    """Import `source`, which is in the format `name`. Yields a result for each task."""
    match name:
        case "kattis":
            return _kattis(source, output)
        case "deepforge":
            return unpack(deepforge.read(source, set_of(source), runtime), output)
    if source.is_dir():
        raise InputError(f"{source} is a folder. Name a file from `canonset export`")
    return unpack(Selection([source]), output)


def _kattis(source: Path, output: Path) -> Iterator[Imported]:
    name, files, left_behind = kattis.read(source, set_of(output / "task").settings)
    try:
        yield write_folder(name, files, output)
    except MalformedError as error:
        yield Imported(id=name, state="refused", message=str(error))
        return
    if left_behind:
        message = "\n".join(["not carried over:", *left_behind])
        yield Imported(id=name, state="noted", message=message)
