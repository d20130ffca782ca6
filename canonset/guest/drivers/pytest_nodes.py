"""Makes and reads pytest's nodes, in the way that each release from 4 on requires."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pytest


def path_of(node: Any) -> Path:
    return Path(str(getattr(node, "path", None) or node.fspath))


def module(session: Any, path: Path) -> Any:
    if hasattr(session, "path"):  # pytest 7
        return _make(pytest.Module, session, path=path)
    return _make(pytest.Module, session, fspath=type(session.fspath)(str(path)))


def function(parent: Any, name: str, body: object) -> Any:
    return _make(pytest.Function, parent, name=name, callobj=body)


def _make(kind: Any, parent: Any, **fields: object) -> Any:
    return getattr(kind, "from_parent", kind)(parent=parent, **fields)  # It came with pytest 5.4.
