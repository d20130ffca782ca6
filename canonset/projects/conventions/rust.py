"""Where Rust keeps its tests, which is often in the same file as the code."""

import re
from posixpath import basename

from canonset.lazy import lazy
from canonset.model import lenient
from canonset.projects.conventions.base import Conventions, Division
from canonset.runners import RUNNERS, cargo_manifest, rust_source
from canonset.runners.rust_modules import Modules

_TEST_KEYS = ("test", "dev-dependencies", "dev_dependencies", "target.*.dev-dependencies")


class RustConventions(Conventions):
    """tests/, `#[cfg(test)]` items, insta's snapshots, and the keys of Cargo.toml for tests."""

    files = re.compile(r"\.rs$|(?:^|/)Cargo\.toml$|(?:^|/)snapshots/[^/]*\.snap$")
    test_names = re.compile(r"(?:^|/)tests(?:/[^/]+|/[^/]+/main)?\.rs$")
    has_inline_tests = True

    @classmethod
    def is_test(cls, path: str) -> bool:
        return path.endswith(".snap") or super().is_test(path)

    def is_for_tests(self, path: str) -> bool:
        if self.is_code(path):
            return False
        if basename(path) == cargo_manifest.NAME and not self.is_test(path):
            return self._changes_only_test_keys(path)
        return self.is_test(path) or path in self._modules_with(path).test_files

    def is_code(self, path: str) -> bool:
        modules = self._modules_with(path)
        is_compiled = path in modules.paths.values() and path not in modules.test_files
        return is_compiled and not self._is_in_test_crate(path)

    def divided(self, path: str) -> Division | None:
        if not path.endswith(".rs") or path not in self.after or self.after[path].mode == "link":
            return None
        file, (old, new) = self.after[path], self.contents(path)
        tests = rust_source.with_tests(b"", new).lstrip()
        if tests == rust_source.with_tests(b"", old).lstrip() or self.is_for_tests(path):
            return None
        hidden = file._replace(data=tests)
        # Any other hidden file would replace a candidate's code.
        if not RUNNERS["cargo"].shared_with_code(self.after, {path: hidden}):
            return None
        if _code_of(old) == _code_of(new) and path in self.before:
            return Division(file._replace(data=old), hidden)
        # Taking out a module of tests leaves the blank lines before it.
        code = rust_source.with_tests(new, old).rstrip() + new[len(new.rstrip()) :]
        return Division(file._replace(data=code), hidden)

    def _changes_only_test_keys(self, path: str) -> bool:
        """If the code needs a change too, the runner gives every candidate the reference's keys."""
        if path not in self.before or path not in self.after:
            return False
        old, new = self.before[path], self.after[path]
        rest = cargo_manifest.with_keys(new, old, _TEST_KEYS)
        return rest != new and lenient.toml(rest) == lenient.toml(old)

    def _is_in_test_crate(self, path: str) -> bool:
        """Whether it is in a crate of helpers or a fixture, such as tests/helper/src/lib.rs."""
        return any(path.startswith(folder) for folder in self._test_crates)

    def _modules_with(self, path: str) -> Modules:
        return self._new_modules if path in self.after else self._old_modules

    @lazy
    def _test_crates(self) -> list[str]:
        return list(filter(self.is_test, cargo_manifest.manifests(self.after)))

    @lazy
    def _old_modules(self) -> Modules:
        return Modules(self.before)

    @lazy
    def _new_modules(self) -> Modules:
        return Modules(self.after)


def _code_of(source: bytes) -> list[bytes]:
    return list(filter(bytes.strip, rust_source.with_tests(source, b"").splitlines()))
