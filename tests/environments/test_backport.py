"""The copy of the guest that Python 3.6 and 3.7 import."""

import subprocess

import pytest
from support import write

from canonset.environments import backport
from canonset.errors import MachineError
from canonset.guest import layout
from canonset.toolchains.python import find_python

# These modules, and all that they import, run on the task's Python.
ON_THE_TASKS_PYTHON = (
    *("cold", "inline", "tampering", "absent", "clock/*", "listener/*", "unittest_site/*"),
    *("drivers/build", "drivers/describe", "drivers/pytest*", "drivers/unittest"),
    *(
        "bytecode",
        "coverage",
        "drivers/compile",
        "drivers/python_probe",
        "drivers/python_record",
        "inspection/*",
    ),
)
LOAD_ALL = """
import glob, importlib, os, sys
for pattern in sys.argv[1:]:
    paths = glob.glob("_canonset/backport/" + pattern + ".py")
    assert paths, pattern
    for path in paths:
        compile(open(path, "rb").read(), path, "exec")
        name = os.path.relpath(path, "_canonset/backport")[:-3].replace("/", ".")
        if "pytest_" not in name and "_site" not in name:  # Those need pytest, or a run.
            importlib.import_module("_canonset." + name)
"""


def run_beside_the_guest(version, folder, *words):
    try:
        python = find_python(version).executable
    except MachineError as error:
        pytest.skip(str(error))
    write(folder / layout.PACKAGE, {path: file.data for path, file in backport.guest().items()})
    return subprocess.run([python, "-E", "-c", *words], cwd=folder, capture_output=True, text=True)


def test_the_modules_that_run_on_the_tasks_python_load_on_3_6(tmp_path):
    done = run_beside_the_guest("3.6", tmp_path, LOAD_ALL, *ON_THE_TASKS_PYTHON)
    assert (done.returncode, done.stderr) == (0, "")


def test_annotations_are_quoted_and_the_rest_is_kept():
    source = """from __future__ import annotations
from typing import Any, Literal
def f(é: list[str] = "é", *rest: Literal["a"]) -> int | None:  # a comment
    x: dict[str, Any] = {}
"""
    wanted = """
from typing import Any; from _canonset.newer_typing import Literal
def f(é: 'list[str]' = "é", *rest: "Literal['a']") -> 'int | None':  # a comment
    x: 'dict[str, Any]' = {}
"""
    assert backport.rewritten(source.encode()).decode() == wanted
