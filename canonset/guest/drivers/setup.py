"""Runs a task's `setup` commands in its tree, and keeps what they add.

An image's build runs this module as a program.
"""

from __future__ import annotations

import contextlib
import csv
import glob
import json
import os
import re
import shutil
import subprocess
import sys

from .. import layout, products
from ..events import Events
from ..protocol import DriverRequest

_PYTHON_PROJECTS = ("pyproject.toml", "setup.py", "setup.cfg")
_STAGED = re.compile(r"build/lib(?:\.[^/]+)?/")  # setuptools puts a copy of the sources here.


def drive(request: DriverRequest, events: Events) -> int:
    return _set_up(request["arguments"]["commands"])


def _set_up(commands: list[str]) -> int:
    os.chdir(layout.TREE)
    os.environ["PATH"] = os.pathsep.join([*layout.PROGRAMS[:2], os.environ["PATH"]])
    os.environ["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
    before = set(products.listing(layout.TREE))
    for command in commands:
        status = subprocess.call(["sh", "-c", command], stdin=subprocess.DEVNULL)
        if status:
            print(f"`{command}` exited with status {status}")
            return 1
    for origin in glob.glob(f"{layout.ENV}/lib/python*/site-packages/*/direct_url.json"):
        _lead_back_to_the_tree(origin, sorted(before, key=len))
    is_python = any(name in before for name in _PYTHON_PROJECTS)
    products.keep(lambda name: name not in before and not (is_python and _STAGED.match(name)))
    return 0


def _lead_back_to_the_tree(origin: str, sources: list[str]) -> None:
    """If pip installed a copy of the tree's code, put a path to the tree in its place."""
    with open(origin, "rb") as file:
        source = json.load(file)
    is_ours = f"{source.get('url')}/".startswith(f"file://{layout.TREE}/")
    if not is_ours or source.get("dir_info", {"editable": True}).get("editable"):
        return
    metadata = os.path.dirname(origin)
    site = os.path.dirname(metadata)
    with open(f"{metadata}/RECORD", encoding="utf-8", newline="") as record:
        names = [row[0] for row in csv.reader(record) if row]
    names = [name for name in names if not re.match(r"\.\./|[^/]*\.(?:dist-info/|pth$)", name)]
    homes = (path[: -len(n)] for n in names for path in sources if f"/{path}".endswith(f"/{n}"))
    home = os.path.join(layout.TREE, next(homes, ""))
    for name in names:
        if "__pycache__" in name or os.path.lexists(home + name):
            os.unlink(f"{site}/{name}")
        else:  # It was built, as an extension module is.
            os.makedirs(os.path.dirname(home + name), exist_ok=True)
            shutil.move(f"{site}/{name}", home + name)
        with contextlib.suppress(OSError):  # An empty folder would be a namespace package.
            os.removedirs(os.path.dirname(f"{site}/{name}"))
    with open(f"{metadata}.pth", "w", encoding="utf-8") as paths:
        print(home, file=paths)


if __name__ == "__main__":
    sys.exit(_set_up(sys.argv[1:]))
