"""The file of `--environment`: keys of `[environment]`, for all tasks or under a name."""

from pathlib import Path
from typing import Any

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.kinds.repo.spec import EnvironmentSpec
from canonset.model.config import read_toml, validate


class Overrides:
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
        """A later name wins, key by key."""
        tables = (self._tables.get(name, {}) for name in ("environment", *names))
        return {key: value for table in tables for key, value in table.items()}
