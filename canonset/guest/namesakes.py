"""Keeps an answer's new module from shadowing a standard or an installed one of the same name.

Only the files that the answer wrote can import such a namesake. It is loaded under another name,
so the tests, pytest and every library get the real module, however late they import it.
"""

from __future__ import annotations

import builtins
import os
import sys
from importlib import import_module, machinery
from types import ModuleType
from typing import Any, Mapping, Sequence

from . import layout

_PACKAGE = "_answer"
_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


def separate(added: Mapping[str, Sequence[str]], written: Sequence[str]) -> set[str]:
    """Set the namesakes apart, and return their names. The tree must not be on the path yet.

    `added` has the names of the new modules by folder, and `written` has the answer's files.
    """
    taken = {folder: set(filter(_is_taken, names)) for folder, names in added.items()}
    hidden = {
        os.path.normpath(f"{layout.TREE}/{folder}"): names
        for folder, names in taken.items()
        if names
    }
    if hidden:
        _hide(hidden)
        _redirect(hidden, {f"{layout.TREE}/{path}" for path in written})
    return {name for names in hidden.values() for name in names}


def _is_taken(name: str) -> bool:
    if name in sys.modules or name in getattr(sys, "stdlib_module_names", ()):
        return True
    ours = (
        f"{layout.TREE}/",
        f"{layout.GUEST}/",
    )  # An editable install names a folder of the tree.
    outside = [entry for entry in sys.path if not f"{os.path.abspath(entry)}/".startswith(ours)]
    return bool(machinery.PathFinder.find_spec(name, outside))


def _hide(hidden: Mapping[str, set[str]]) -> None:
    class Finder(machinery.FileFinder):
        def find_spec(self, fullname: str, target: Any = None) -> machinery.ModuleSpec | None:
            is_hidden = fullname in hidden[self.path]
            return None if is_hidden else super().find_spec(fullname, target)

    def finder_for(entry: str) -> Finder:
        folder = os.path.abspath(entry)
        if folder not in hidden:
            raise ImportError  # The next hook handles this entry.
        return Finder(folder, *_LOADERS)

    sys.path_hooks.insert(0, finder_for)
    for entry in [entry for entry in sys.path_importer_cache if os.path.abspath(entry) in hidden]:
        del sys.path_importer_cache[entry]


def _redirect(hidden: Mapping[str, set[str]], written: set[str]) -> None:
    # Outside the sandbox, a helper cannot have the name of a module that the runner needs either.
    usable = {name for names in hidden.values() for name in names}
    usable -= {*sys.modules, *sys.builtin_module_names}
    package = sys.modules[_PACKAGE] = ModuleType(_PACKAGE)
    ordinary = builtins.__import__

    def redirected(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        importer = globals and globals.get("__file__")
        if top in usable and not level and importer and os.path.abspath(importer) in written:
            folders = [one for one in map(os.path.abspath, sys.path) if top in hidden.get(one, ())]
            if folders:
                package.__path__ = folders
                module = ordinary(f"{_PACKAGE}.{name}", globals, locals, fromlist)
                return module if fromlist else import_module(f"{_PACKAGE}.{top}")
        return ordinary(name, globals, locals, fromlist, level)

    builtins.__import__ = redirected
