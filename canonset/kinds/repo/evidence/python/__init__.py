"""Evidence for Python.

`recording` turns what the tests do into `scripts`, and `varying` makes new ones. `searching` has
them run by `running`, on the reference and on a survivor. `equivalence` says when agreement counts,
and `writing` turns a difference into a test.
"""

from canonset.kinds.repo.evidence.python.searching import PythonSearch as search
from canonset.kinds.repo.evidence.python.writing import with_examples

__all__ = ["search", "with_examples"]
