"""Evidence for JavaScript and TypeScript.

All of it happens inside the hidden test files, under the task's own runner, so imports, transforms
and mocks work as they do for the tests. `sources` rewrites those files, and `running` runs them to
record and replay `scripts`. `searching` varies the scripts, and `writing` turns one into a test.
"""

from canonset.kinds.repo.evidence.javascript.searching import JavaScriptSearch as search
from canonset.kinds.repo.evidence.javascript.writing import with_examples

__all__ = ["search", "with_examples"]
