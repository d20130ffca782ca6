"""Protects pytest's settings in the files that it shares with other tools."""

from __future__ import annotations

import configparser
import io
import re
from typing import Any

import tomllib

from canonset.model.tree import Tree

SHARED = ("pyproject.toml", "setup.cfg", "tox.ini")
OWN = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")

_SECTIONS = ("pytest", "tool:pytest")


def with_settings_of(name: str, original: bytes, edited: bytes) -> bytes:
    """Return `edited`, with pytest's settings restored from `original`."""
    try:
        splice = _in_toml if name.endswith(".toml") else _in_ini
        return splice(original.decode(), edited.decode()).encode()
    except (ValueError, TypeError, AttributeError, RecursionError, configparser.Error):
        return original  # pytest would reject the file, or might read it differently.


def _in_toml(original: str, edited: str) -> str:
    wanted, document = tomllib.loads(original).get("tool", {}).get("pytest"), tomllib.loads(edited)
    tools: dict[str, Any] = document.setdefault("tool", {})
    if tools.pop("pytest", None) == wanted:
        return edited
    import tomli_w

    if wanted is not None:
        tools["pytest"] = wanted
    return tomli_w.dumps(document)


def _in_ini(original: str, edited: str) -> str:
    before, after = (configparser.RawConfigParser(default_section="\0") for _ in range(2))
    before.read_string(original)
    after.read_string(edited)
    wanted = {name: dict(before[name]) for name in _SECTIONS if name in before}
    if wanted == {name: dict(after[name]) for name in _SECTIONS if name in after}:
        return edited
    for name in _SECTIONS:
        after.remove_section(name)
    after.read_dict(wanted)
    text = io.StringIO()
    after.write(text)
    return text.getvalue()


def plugin_paths(files: Tree) -> set[str]:
    """Return the paths, without suffix, of the plugins that the settings and conftests load."""
    names: list[bytes] = []
    for path, file in files.items():
        name = path.rpartition("/")[2]
        if name in (*OWN, *SHARED):
            names += re.findall(rb"""(?<![\w-])-p["',\s]*([\w.]+)""", file.data)
        elif name == "conftest.py":
            for listed in re.findall(rb"pytest_plugins\s*=\s*([\[(][^\])]*|.*)", file.data):
                names += re.findall(rb"""["']([\w.]+)["']""", listed)
    return {name.decode().replace(".", "/") for name in names}
