"""The code that runs inside a sandbox. It needs only the standard library of Python 3.8.

Inside, this package is called `_canonset`, so that it clashes with no module of a task.
The drivers that import a task's code also run on Python 3.6 and 3.7, from a rewritten copy.
"""

import sys

# The interpreter loads these before it runs any module, so a task's files cannot shadow them.
STARTUP_MODULES = frozenset(sys.modules)

OLDEST_PYTHON = (3, 6)  # for a task's code
OLDEST_WORKER = (3, 8)
BACKPORT = "backport"  # the folder in this package where the host puts that copy
TOO_OLD = "Python {} is too old for canonset, which runs tests on 3.6 and later"

if sys.version_info < OLDEST_PYTHON:
    sys.exit(TOO_OLD.format(sys.version.split()[0]))
if sys.version_info < OLDEST_WORKER:
    __path__[0] += "/" + BACKPORT
