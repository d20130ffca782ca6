"""Evidence for Python.

`recording` turns what the tests do into `scripts`, and `varying` makes new ones. `learning` has
them run on the reference, by `running`, and `searching` on a survivor. `differences` says which
results tell the two apart, `equivalence` says when agreement counts, and `writing` makes a test.
"""

from canonset.kinds.repo.evidence.python.searching import PythonSearch as search
from canonset.kinds.repo.evidence.python.writing import with_examples

__all__ = ["search", "with_examples"]
