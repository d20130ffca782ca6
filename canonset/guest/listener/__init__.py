"""Listens to unittest from inside whichever Python process a task's command starts.

`drivers.unittest` starts the command, and `unittest_site` calls `hooks.install` in each process.
"""

from .. import layout

VARIABLE = "CANONSET_UNITTEST"  # the path of the request; only a process that has it listens
SITE = f"{layout.GUEST}/{layout.PACKAGE}/unittest_site"
UNTIMED = float("inf")  # the allowance for the command's own work, such as making a database
FOLDER = f"{layout.HOME}/.canonset"  # holds the request, and the scripts that stand for `python`
