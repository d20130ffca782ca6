"""Reading the file that `--environment` names."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.kinds.repo.spec import EnvironmentSpec
from canonset.model.config import read_toml, validate
from canonset.model.text import suggestion

_COMMON = "environment"
# One release in pip's spelling or in npm's, or an address.
_PINNED = re.compile(r"==\s*[^\s*,]+\s*(?:,|$)|@\d+\.\d+\.\d+[\w.+-]*$|://")
_log = logging.getLogger(__name__)


class Overrides:
    """`[environment]` keys to use instead of detected ones, for all tasks or for named ones."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._tables: dict[str, dict[str, Any]] = {}
        if not path:
            return
        try:
            document = read_toml(disk.whole(path))
            self._tables = {k: v for k, v in document.items() if isinstance(v, dict)}
            common = {k: v for k, v in document.items() if k not in self._tables}
            self._tables[_COMMON] = common | self._tables.get(_COMMON, {})
            for table in self._tables.values():
                validate(EnvironmentSpec, table)
        except MalformedError as error:
            raise InputError(f"{path}: {error}") from None
        packages = (one for table in self._tables.values() for one in table.get("packages", ()))
        if warning := about_unpinned(packages):
            _log.warning("%s: %s", path, warning)

    def warn_of_named_tables(self) -> None:
        """For the commands that have no rows, where such a table is probably a misspelt one."""
        for name in sorted(self._tables.keys() - {_COMMON}):
            why = "only `import swebench` reads tables by name"
            hint = suggestion(name, [_COMMON])
            _log.warning("%s: [%s] is not used, since %s%s", self._path, name, why, hint)

    def of(self, *names: str) -> dict[str, Any]:
        """The common keys, overridden by those under each of `names` in turn."""
        tables = (self._tables.get(name, {}) for name in (_COMMON, *names))
        return {key: value for table in tables for key, value in table.items()}


def about_unpinned(packages: Iterable[str]) -> str:
    """A sentence that names the packages with no exact version, or "" if there are none."""
    loose = dict.fromkeys(one for one in packages if not _PINNED.search(one.partition(";")[0]))
    if not loose:
        return ""
    return (
        f"Not pinned: {', '.join(loose)}. A later install may get other releases, and so other "
        "results. Give each an exact version."
    )
