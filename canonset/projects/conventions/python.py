"""Where Python keeps its tests."""

import re
from posixpath import basename

from canonset.projects.conventions.base import Conventions
from canonset.runners import pytest_settings

_SETTINGS = "|".join(map(re.escape, sorted({*pytest_settings.OWN, *pytest_settings.SHARED})))
_HAS_TESTS = re.compile(rb"def test|class \w*Test|load_tests")


class PythonConventions(Conventions):
    """The names that pytest and unittest look for, and pytest's settings."""

    files = re.compile(rf"\.py$|(?:^|/)(?:{_SETTINGS})$")
    test_names = re.compile(r"(?:^|/)(?:(?:unit)?test_[^/]*|[^/]*_test|tests)\.py$")
    can_ignore_files = True

    @classmethod
    def is_test(cls, path: str) -> bool:
        return super().is_test(path) or basename(path) == "conftest.py"

    def is_for_tests(self, path: str) -> bool:
        name, (old, new) = basename(path), self.contents(path)
        if name in ("conftest.py", *pytest_settings.OWN):
            return True
        if Conventions.is_test(path):
            return super().is_for_tests(path)
        if name in pytest_settings.SHARED:
            return pytest_settings.with_settings_of(name, new, old) != old
        # A library's own code may have a name like test_utils.py.
        return self.is_test(path) and bool(_HAS_TESTS.search(old + new))

    def holds_tests(self, path: str, data: bytes) -> bool:
        name = basename(path)
        if self.is_test_module(path) or name == "conftest.py":
            return True
        return "test" in name and name.endswith(".py") and b"def test" in data
