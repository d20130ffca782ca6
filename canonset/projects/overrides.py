"""Reading the file that `--environment` names."""

from pathlib import Path
from typing import Any

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.kinds.repo.spec import EnvironmentSpec
from canonset.model.config import read_toml, validate


class Overrides:
    """`[environment]` keys to use instead of detected ones, for all tasks or for named ones."""

    def __init__(self, path: Path | None) -> None:
        self._tables: dict[str, dict[str, Any]] = {}
        if not path:
            return
        try:
            document = read_toml(disk.whole(path))
            self._tables = {k: v for k, v in document.items() if isinstance(v, dict)}
            common = {k: v for k, v in document.items() if k not in self._tables}
            self._tables["environment"] = common | self._tables.get("environment", {})
            for table in self._tables.values():
                validate(EnvironmentSpec, table)
        except MalformedError as error:
            raise InputError(f"{path}: {error}") from None

    def of(self, *names: str) -> dict[str, Any]:
        """The common keys, overridden by those under each of `names` in turn."""
        tables = (self._tables.get(name, {}) for name in ("environment", *names))
        return {key: value for table in tables for key, value in table.items()}
