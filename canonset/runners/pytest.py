import re
from collections.abc import Iterator

from canonset.model import tree
from canonset.model.tree import Tree
from canonset.runners.base import Runner, Suite
from canonset.sandbox.base import Job

_MODULE_SUFFIXES = (".py", ".pyc", ".so")


class PytestRunner(Runner):
    runtime = "python"

    def is_test_file(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py"))

    def holds_tests(self, path: str, data: bytes) -> bool:
        is_module = path.endswith(".py") and not path.endswith("conftest.py")
        # A method may belong to a mixin, which other files run.
        pattern = rb"(?m)^\s*(?:async )?def test" if self.is_test_file(path) else rb"(?m)^def test_"
        return is_module and bool(re.search(pattern, data))

    def job(self, files: Tree, suite: Suite) -> Job | None:
        paths = [f"./{place}" for place in suite.places if tree.holds(files, place)]
        if suite.tests and not paths:
            return None
        roots = [".", *suite.pythonpath]
        modules = set(_modules(files))
        shadows = sorted({name for folder, name in modules if (folder or ".") in roots})
        # pytest puts the folder of a test on the path, unless that folder is a package.
        exposed = {name for folder, name in modules if f"{folder}/__init__.py" not in files}
        arguments = {"paths": paths, "roots": roots, "shadows": shadows}
        return Job("pytest", arguments, suite.limits, files, modules=exposed.union(shadows))


def _modules(files: Tree) -> Iterator[tuple[str, str]]:
    """Each module and package, as its folder and its name."""
    for path, file in files.items():
        if path.endswith(_MODULE_SUFFIXES) or file.mode == "link":
            folder, _, name = path.removesuffix("/__init__.py").rpartition("/")
            yield folder, name.partition(".")[0]
