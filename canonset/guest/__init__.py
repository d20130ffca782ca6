"""What runs inside a sandbox. Standard library only, Python 3.8 and later.

Inside, this package is called `_canonset`, so that a task may be about any other name.
"""

import sys

# No folder on the path can shadow what the interpreter loads before it runs a module.
STARTUP_MODULES = frozenset(sys.modules)
