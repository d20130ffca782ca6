"""Languages are data: languages.toml, and whatever a set adds to it."""

import functools
import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from canonset.kinds.stdio import java
from canonset.kinds.stdio.layout import HEADERS
from canonset.model.config import Language, Settings, read_toml, validate
from canonset.model.text import to_utf8
from canonset.model.tree import File, Tree

_ENTRY_POINTS = {".java": java.entry_point}  # for languages where patterns are not enough


class Source(NamedTuple):
    """One program of a task."""

    path: str
    language_name: str
    language: Language
    name: str  # the name that its language needs its file to have, without the extension
    files: Tree  # the program, and the headers beside it
    main: str = ""  # the full name of the class to run, if that is not `name`

    @property
    def file_name(self) -> str:
        return self.name + posixpath.splitext(self.path)[1]

    @property
    def text(self) -> str:
        return self.files[self.file_name].data.decode(errors="replace")

    def command(self, template: list[str], memory_mb: int) -> list[str]:
        values = {"source": self.file_name, "name": self.name, "memory_mb": str(memory_mb)}
        values["main"] = self.main or self.name
        return [fill(word, values) for word in template]


def fill(word: str, values: dict[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), word)


@functools.cache
def _built_in() -> dict[str, Language]:
    data = Path(__file__).with_name("languages.toml").read_bytes()
    return validate(Settings, read_toml(data)).languages


def known(settings: Settings) -> dict[str, Language]:
    """Every language by its name. A set's own come first, and replace built-in ones."""
    usual = {name: one for name, one in _built_in().items() if name not in settings.languages}
    return settings.languages | usual


def language_of(path: str, settings: Settings) -> tuple[str, Language] | None:
    for name, language in known(settings).items():
        if path.endswith(tuple(language.extensions)):
            return name, language
    return None


def source_at(path: str, files: Tree, settings: Settings) -> Source | None:
    if not (found := language_of(path, settings)):
        return None
    folder, file_name = posixpath.split(path)
    stem, extension = posixpath.splitext(file_name)
    data = to_utf8(files[path].data)  # javac refuses a byte order mark.
    text, main = data.decode(errors="replace"), ""
    matches = (re.search(pattern, text) for pattern in found[1].names)
    name = next((match[1] for match in matches if match), "")
    if extension in _ENTRY_POINTS:
        declared, main = _ENTRY_POINTS[extension](text)
        name = name or declared
    name = re.sub(r"^[^\w$]|[^\w$.-]", "_", name or stem)[:100]  # It becomes a word of a command.
    headers = {
        posixpath.basename(other): file
        for other, file in files.items()
        if other.endswith(HEADERS) and posixpath.dirname(other) == folder
    }
    return Source(path, *found, name, {**headers, name + extension: File(data)}, main)
