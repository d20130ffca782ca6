"""Where JavaScript and TypeScript keep their tests."""

import re
from posixpath import basename

from canonset.model.tree import File
from canonset.projects.conventions.base import DATA_FOLDER, Conventions
from canonset.runners import frameworks

_SCRIPT = r"\.[cm]?[jt]sx?$"
_SETTINGS = r"(?:^|/)(?:(?:vite|vitest|jest)\.(?:[\w-]+\.)*(?:config|workspace|setup)\.|\.mocharc)"
# mocha, jest and node:test also take a file for a test because of the folder that it is in.
_IN_TEST_FOLDER = re.compile(rf"(?:(?:^|/)(?:test|__tests__)/.*|^(?:tests|spec)/[^/]*){_SCRIPT}")
_HELPER = re.compile(
    r"(?:^|/)(?:_(?!_tests__)[^/]*|(?:test[_-]?)?(?:helper|util|support|setup|fixture|mock)s?"
    rf"|common|shared|data|node_modules)(?:/|{_SCRIPT})|\.d\.[cm]?ts$"
)
_HAS_TESTS = re.compile(
    rb"(?<![.\w])(?:describe|suite|it|test|expect|assert)(?:\.\w+)*\s*\(|\bt\.\w+\("
)


class JavaScriptConventions(Conventions):
    """The names that node:test, vitest, jest and mocha look for, and those runners' settings."""

    files = re.compile(rf"{_SCRIPT}|{_SETTINGS}|(?:^|/)package\.json$")
    test_names = re.compile(rf"(?:^|/)(?:test(?:-[^/]*)?|[^/]*[._-](?:test|spec)(?:-d)?){_SCRIPT}")
    can_ignore_files = True

    @classmethod
    def is_test_module(cls, path: str) -> bool:
        found = _IN_TEST_FOLDER.search(path)
        is_placed = found and not _HELPER.search(found[0]) and not DATA_FOLDER.search(path)
        return bool(is_placed) or super().is_test_module(path)

    def is_for_tests(self, path: str) -> bool:
        if super().is_for_tests(path) or re.search(_SETTINGS, path):
            return True
        if basename(path) != "package.json":
            return False
        was, now = (frameworks.settings_in(File(data or b"{}")) for data in self.contents(path))
        return was != now

    def holds_tests(self, path: str, data: bytes) -> bool:
        return bool(self.test_names.search(path) or _HAS_TESTS.search(data))
