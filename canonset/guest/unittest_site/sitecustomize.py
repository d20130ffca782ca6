"""Python imports this as it starts, in every process of a command that runs unittest's tests."""

import contextlib
import importlib
import os
import sys


def _listen(folder: str) -> None:
    """Install the listener. The tree is off the path meanwhile, so that it can shadow nothing."""
    package = os.path.dirname(folder)
    given = {os.path.abspath(entry) for entry in os.environ["PYTHONPATH"].split(os.pathsep)}
    path = list(sys.path)
    sys.path[:] = [os.path.dirname(package), *(entry for entry in path if entry not in given)]
    try:
        importlib.import_module(f"{os.path.basename(package)}.listener.hooks").install()
    finally:
        sys.path[:] = path


def _start() -> None:
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    if "CANONSET_UNITTEST" in os.environ:
        _listen(folder)
    # This module stands in front of any other of its name, which must still run.
    this = sys.modules.pop(__name__)
    try:
        with contextlib.suppress(ImportError):
            importlib.import_module(__name__)
    finally:
        sys.modules.setdefault(__name__, this)


_start()
