"""Working out how the tests of a Python project are run."""
