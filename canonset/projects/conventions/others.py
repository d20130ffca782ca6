"""Where the languages that need `--command` keep their tests."""

import re

from canonset.projects.conventions.base import Conventions

_JVM = r"\.(?:java|kt|scala|groovy)$"
_C = r"\.(?:c|cc|cpp|cxx)$"


class JvmConventions(Conventions):
    """Maven's and Gradle's source sets, and JUnit's names for a project that has none."""

    files = re.compile(rf"{_JVM}|(?:^|/)src/(?:main|\w+Test|testFixtures)/.*(?<!\.go|\.rs)$")
    test_names = re.compile(rf"(?:(?:^|/)Test[A-Z]\w*|Tests?|TestCase|[a-z]IT){_JVM}")

    @classmethod
    def is_test(cls, path: str) -> bool:
        if found := re.search(r"(?:^|/)src/(main|test|it|\w+Test|testFixtures)/", path):
            return found[1] != "main"
        return super().is_test(path)

    @classmethod
    def is_test_module(cls, path: str) -> bool:
        return cls.is_test(path) and super().is_test_module(path)


class CConventions(Conventions):
    """The usual names of tests in C and C++."""

    files = re.compile(_C)
    test_names = re.compile(
        rf"(?:(?:^|/)(?:tests?|test[_-][^/]*)|[._-](?:unit)?tests?|[a-z]Tests?){_C}"
    )


class OtherConventions(Conventions):
    """The names that RSpec, Minitest, PHPUnit, ExUnit, .NET and Swift look for."""

    files = re.compile(r"\.(?:rb|php|exs|cs|swift)$")
    test_names = re.compile(
        r"_(?:spec|test)\.(?:rb|exs)$|(?:^|/)test_[^/]*\.rb$|\wTests?\.(?:php|cs|swift)$"
    )
