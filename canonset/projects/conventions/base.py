"""The conventions that all languages share."""

import re
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from canonset.model.tree import File, Tree

NOTHING = re.compile(r"(?!)")
DATA_FOLDER = re.compile(
    r"(?:^|/)(?:test[_-]?data|__(?:snapshots|fixtures)__)/|(?:^|/)(?:tests?|spec)/(?:.*/)?fixtures/"
)
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:(?:unit|integration|functional)?[_-]?[Tt]ests?|specs?|test[_-]?(?:data|suite)"
    r"|[^/]+\.\w*Tests|__(?:tests|snapshots|fixtures|mocks)__)/|^(?:t|testing|fixtures|e2e)/"
)
# A product may have a package of its own with one of these names, as Django has django/test.
_AMBIGUOUS_FOLDER = re.compile(r".+/(?:test|specs?)/")


class Division(NamedTuple):
    """A source file whose tests are changed, divided between two trees of a task."""

    reference: File  # the new code, with the old tests
    hidden: File  # the new tests alone


@dataclass
class Conventions:
    """Tells the tests from the product among the files of one language, in one change."""

    before: Tree
    after: Tree
    _has_tests: dict[str, bool] = field(default_factory=dict)  # by folder

    files: ClassVar[re.Pattern[str]] = NOTHING  # It finds the paths that these conventions cover.
    test_names: ClassVar[re.Pattern[str]] = NOTHING  # It finds the paths of files with tests.
    has_inline_tests: ClassVar[bool] = False  # Whether any source file may hold tests.
    # Whether `ignore` keeps a test file from being loaded. A compiler reads it regardless.
    can_ignore_files: ClassVar[bool] = False

    @classmethod
    def is_test_module(cls, path: str) -> bool:
        """Whether its path says that it holds tests, as opposed to their helpers or data."""
        return bool(cls.test_names.search(path)) and not DATA_FOLDER.search(path)

    @classmethod
    def is_test(cls, path: str) -> bool:
        """Whether its path says that it is a test, or a file that only tests use."""
        return bool(_TEST_FOLDER.search(path) or cls.test_names.search(path))

    @classmethod
    def may_be_product(cls, path: str) -> bool:
        return not cls.is_test(path) or bool(_ambiguous_folder(path))

    def is_for_tests(self, path: str) -> bool:
        """Whether the whole of this changed file belongs in hidden/."""
        return self.is_test(path) and not self._is_in_product_package(path)

    def is_code(self, path: str) -> bool:
        """Whether it must stay out of hidden/, even if a published row lists it with the tests."""
        return False

    def divided(self, path: str) -> Division | None:
        """Both parts of a source file, if the change alters tests that it holds."""
        return None

    def holds_tests(self, path: str, data: bytes) -> bool:
        return True  # Without knowing the language, a folder's name has to be believed.

    def contents(self, path: str) -> tuple[bytes, bytes]:
        """The file before and after the change. A missing file is empty."""
        return self.before.get(path, File(b"")).data, self.after.get(path, File(b"")).data

    def _is_in_product_package(self, path: str) -> bool:
        if not (folder := _ambiguous_folder(path)):
            return False
        if folder not in self._has_tests:
            self._has_tests[folder] = any(
                self.holds_tests(other, file.data)
                for files in (self.before, self.after)
                for other, file in files.items()
                if other.startswith(folder) and not _TEST_FOLDER.match(other[len(folder) :])
            ) or not any(map(self.files.search, self._directly_in(folder)))
        return not self._has_tests[folder]

    def _directly_in(self, folder: str) -> list[str]:
        inside = (path for path in (*self.before, *self.after) if path.startswith(folder))
        return [path for path in inside if "/" not in path[len(folder) :]]


def _ambiguous_folder(path: str) -> str:
    """The folder above this file that may be the product's, if no other marks it as a test."""
    found = list(_TEST_FOLDER.finditer(path))
    folder = path[: found[0].end()] if found else ""
    is_ambiguous = _AMBIGUOUS_FOLDER.fullmatch(folder) and not _TEST_FOLDER.search(
        path[len(folder) :]
    )
    return folder if is_ambiguous else ""
