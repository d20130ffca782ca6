"""The `junit` tasks for Java and C++ work just as docs/tasks.md shows them."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import ROOT, matrix, messages, need, verify_with, write

from canonset.toolchains.shell import tools_of

BUGGY = "int clamp(int x, int lo, int hi) { return x < lo ? lo : x; }"
FIXED = "int clamp(int x, int lo, int hi) { return x < lo ? lo : x > hi ? hi : x; }"


def shown(words):
    """The one block of code on the page that holds these words."""
    tokens = MarkdownIt().parse((ROOT / "docs/tasks.md").read_text())
    [block] = [one.content for one in tokens if one.type == "fence" and words in one.content]
    return block


def verified(folder, runtimes, files):
    write(folder, {"statement.md": "Make clamp respect its upper bound.\n", **files})
    row = verify_with(runtimes("native"), folder)
    assert (row.verdict, messages(row)) == ("valid", "")
    assert "ython" not in row.environment.runtime
    assert not any("pytest" in package for package in row.environment.packages)
    return row


@pytest.mark.slow
def test_the_java_example_is_valid_and_its_row_names_java(tmp_path, runtimes):
    need("javac")
    if not Path("/usr/share/java/junit-platform-console-standalone.jar").exists():
        pytest.skip("Debian's package junit5 is not installed")
    files = {
        "task.toml": shown("Clamp, in Java"),
        "start/src/Calc.java": f"class Calc {{ static {BUGGY} }}",
        "reference/src/Calc.java": f"class Calc {{ static {FIXED} }}",
        "hidden/test/CalcTest.java": """
            import static org.junit.jupiter.api.Assertions.assertEquals;
            import org.junit.jupiter.api.Test;

            class CalcTest {
                @Test void low() { assertEquals(0, Calc.clamp(-1, 0, 5)); }
                @Test void high() { assertEquals(5, Calc.clamp(9, 0, 5)); }
            }
        """,
    }
    row = verified(tmp_path, runtimes, files)
    assert matrix(row) == {"low()": "pass pass pass", "high()": "fail pass pass"}
    assert row.environment.runtime.startswith("javac ")


@pytest.mark.slow
def test_the_cpp_example_is_valid_and_its_row_names_cmake(tmp_path, runtimes):
    need("cmake", "make", "g++")
    files = {
        "task.toml": shown("Clamp, in C++"),
        "start/calc.cpp": BUGGY,
        "reference/calc.cpp": FIXED,
        "hidden/CMakeLists.txt": shown("add_test("),
        "hidden/calc_test.cpp": """
            int clamp(int, int, int);
            int main(int, char** words) {
                return words[1][0] == 'l' ? clamp(-1, 0, 5) != 0 : clamp(9, 0, 5) != 5;
            }
        """,
    }
    row = verified(tmp_path, runtimes, files)
    assert matrix(row) == {"low": "pass pass pass", "high": "fail pass pass"}
    assert row.environment.runtime.startswith("cmake ")


@pytest.mark.parametrize(
    ("command", "tools"),
    [
        ("/usr/bin/mvn -o test", ("mvn",)),
        ("python3 -m pytest --junitxml=r.xml", ()),
        ("./run-tests.sh src/main.go", ("sh",)),
    ],
)
def test_a_row_names_python_only_for_a_command_that_runs_it(command, tools):
    assert tools_of([command]) == tools
