"""The files of a package, and of the task that is being made from them."""

import re
from pathlib import Path
from typing import Any, TypeVar

from canonset.errors import MalformedError
from canonset.formats.kattis.keys import Keys, ProblemKeys
from canonset.model import text
from canonset.model.config import Settings, validate
from canonset.model.tree import File

_K = TypeVar("_K", bound=Keys)
_CONSTANT = re.compile(rb"\{\{(\w+)(?:\.(\w+))?\}\}")
_LATEX_CONSTANT = re.compile(rb"\\constant\{(\w+)(?:\.(\w+))?\}")
_DEEPEST = 20


class Package:
    """One package being converted. Files that no step takes are reported as left behind."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.settings = settings
        self.converted: dict[str, File] = {}
        self._root = folder.resolve()
        self._notes: list[str] = []
        self._paths = dict(self._walk(self._root, ""))
        self._unused = dict(self._paths)
        if not self.has("problem.yaml"):
            raise MalformedError("problem.yaml is a link that leaves the package")
        data = _load("problem.yaml", self.take("problem.yaml"), as_written=False)
        self.problem = keys_of(ProblemKeys, data, "problem.yaml")

    @property
    def left_behind(self) -> list[str]:
        return [*self._notes, *self._unused]

    def note(self, what: str) -> None:
        self._notes.append(what)

    def has(self, path: str) -> bool:
        return path in self._unused

    def under(self, *folders: str) -> list[str]:
        """The files not yet taken, without those whose names the format says to ignore."""
        prefixes = tuple(f"{folder}/" for folder in folders)
        return [p for p in self._unused if p.startswith(prefixes) and not re.search("/[.-]", p)]

    def peek(self, path: str) -> bytes:
        return self._paths[path].read_bytes()

    def take(self, path: str) -> bytes:
        self._unused.pop(path, None)  # Several programs may take one header.
        return self.peek(path)

    def take_with_constants(self, path: str) -> bytes:
        def value(match: re.Match[bytes]) -> bytes:
            variants = self.problem.constants.get(match[1].decode(), {})
            found = variants.get((match[2] or b"value").decode())
            return match[0] if found is None else text.encodable(found).encode()

        pattern = _LATEX_CONSTANT if path.endswith(".tex") else _CONSTANT
        return pattern.sub(value, text.to_utf8(self.take(path)))

    def take_yaml(self, path: str) -> dict[Any, Any]:
        return _load(path, self.take_with_constants(path), as_written=True)

    def add_to_statement(self, paragraph: bytes) -> None:
        before = self.converted["statement.md"].data.rstrip()
        self.converted["statement.md"] = File(b"%b\n\n%b\n" % (before, paragraph))

    def _walk(self, folder: Path, prefix: str) -> list[tuple[str, Path]]:
        """Links are followed, as long as they stay in the package."""
        found = []
        for path in sorted(folder.iterdir()):
            name = prefix + path.name
            if not path.exists():
                self.note(f"{name}: a link that leads nowhere")
            elif not path.resolve().is_relative_to(self._root) or name.count("/") > _DEEPEST:
                self.note(f"{name}: a link that leaves the package, or loops")
            elif path.is_dir() and path.name != ".git":
                found += self._walk(path, f"{name}/")
            elif path.is_file():
                found.append((name, path))
        return found


def keys_of(model: type[_K], data: object, where: str) -> _K:
    try:
        return validate(model, data)
    except MalformedError as error:
        raise MalformedError(f"{where}: {error}") from None


def _load(path: str, data: bytes, as_written: bool) -> dict[Any, Any]:
    """`as_written` keeps an argument such as 010 or no from becoming 8 or False."""
    import yaml

    class TextLoader(yaml.SafeLoader):
        """Reads numbers, truth values and dates as the text that spells them."""

    for tag in ("int", "float", "bool", "timestamp", "value"):
        TextLoader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)
    try:
        loaded = yaml.load(text.decode(data), TextLoader if as_written else yaml.SafeLoader) or {}
    except (yaml.YAMLError, MalformedError, RecursionError, ValueError) as error:
        raise MalformedError(f"{path} cannot be read: {error}") from None
    if not isinstance(loaded, dict):
        raise MalformedError(f"{path} must be a mapping of keys")
    return loaded
