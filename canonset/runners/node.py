import re

from canonset.guest.selection import expression, within
from canonset.model.tree import Tree
from canonset.runners.base import Runner, Suite
from canonset.sandbox.base import Job

_SCRIPT = re.compile(r"(?<!\.d)\.(?:[cm]?[jt]s|tsx)$")
_TYPESCRIPT = re.compile(r"(?<!\.d)\.(?:[cm]?ts|tsx)$")
_NOT_OURS = re.compile(r"(?:^|/)(?:node_modules/|\.)")
# What `node --test` looks for: test/**, test.js, test-*.js, *.test.js, *-test.js, *_test.js.
_TEST = re.compile(r"(?:^|/)test/|(?:^|/)(?:test|test-[^/]*|[^/]*[._-]test)\.\w+$")


def has_typescript(files: Tree) -> bool:
    return any(_TYPESCRIPT.search(path) and not _NOT_OURS.search(path) for path in files)


class NodeRunner(Runner):
    runtime = "node"

    def is_test_file(self, path: str) -> bool:
        return _is_script(path) and bool(_TEST.search(path))

    def job(self, files: Tree, suite: Suite) -> Job | None:
        found = {path for place in suite.places or ["."] for path in _under(files, place)}
        ignored = re.compile(expression(suite.ignore)).match
        paths = [path for path in sorted(found) if not ignored(path)]
        arguments = {"paths": paths, "typescript": has_typescript(files)}
        return Job("node", arguments, suite.limits, files) if paths else None


def _under(files: Tree, place: str) -> list[str]:
    if place in files:
        return [place]
    scripts = [path for path in files if _is_script(path) and (place == "." or within(path, place))]
    tests = [path for path in scripts if _TEST.search(path)]
    # A folder that the task names holds tests, whatever they are called.
    return tests or (scripts if place != "." else [])


def _is_script(path: str) -> bool:
    return bool(_SCRIPT.search(path)) and not _NOT_OURS.search(path)
