"""`import`: from an outside format to folders and banks."""

from collections.abc import Callable, Iterator
from pathlib import Path

from canonset.errors import InputError, MalformedError
from canonset.formats import deepforge, kattis
from canonset.operations.exchange.unpack import Imported, unpack, write_folder
from canonset.runtime import Runtime
from canonset.sources import Selection, set_of


def _jsonl(source: Path, output: Path, runtime: Runtime) -> Iterator[Imported]:
    if source.is_dir():
        raise InputError(f"{source} is a folder. Name a file from `canonset export`")
    return unpack(Selection([source]), output)


def _deepforge(source: Path, output: Path, runtime: Runtime) -> Iterator[Imported]:
    return unpack(deepforge.read(source, set_of(source), runtime), output)


def _kattis(source: Path, output: Path, runtime: Runtime) -> Iterator[Imported]:
    name, files, left_behind = kattis.read(source, set_of(output / "task").settings)
    try:
        yield write_folder(name, files, output)
    except MalformedError as error:
        yield Imported(id=name, state="refused", message=str(error))
        return
    if left_behind:
        yield Imported(
            id=name, state="noted", message="\n".join(["not carried over:", *left_behind])
        )


FORMATS: dict[str, Callable[[Path, Path, Runtime], Iterator[Imported]]] = {
    "jsonl": _jsonl,
    "deepforge": _deepforge,
    "kattis": _kattis,
}
