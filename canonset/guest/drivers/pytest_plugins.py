"""A program that prints the files which are loaded with the installed pytest plugins."""

import contextlib
import importlib
import sys
from typing import Set

if __name__ == "__main__":
    from importlib import metadata

    files: Set[str] = set()
    for package in metadata.distributions():
        plugins = [point.value for point in package.entry_points if point.group == "pytest11"]
        if plugins:
            own = package.files or []
            files.update(str(file.locate()) for file in own)
            # Tests usually import the package itself too, such as `hypothesis`.
            tops = [file.parts[0] for file in own if file.parts[1:] == ("__init__.py",)]
            for name in (*plugins, *tops):
                with contextlib.suppress(Exception), contextlib.redirect_stdout(sys.stderr):
                    importlib.import_module(name.partition(":")[0].strip())
    spaces = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    loaded = {space.get("__file__") for space in spaces}
    print(*sorted(files & loaded), sep="\n")
