"""The code that runs inside a sandbox. It needs only the standard library of Python 3.8.

Inside, this package is called `_canonset`, so that it clashes with no module of a task.
"""

import sys

# The interpreter loads these before it runs any module, so a task's files cannot shadow them.
STARTUP_MODULES = frozenset(sys.modules)
