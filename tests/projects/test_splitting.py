"""Splitting a commit by the conventions of each language."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.projects import files_of

from canonset.model import tree
from canonset.projects import changes
from canonset.runners import RUNNERS

CARGO = '[package]\nname = "calc"\nversion = "0.1.0"\n'
GO_MOD = "module example.test/m\n\ngo 1.21\n"


def split(before, edits, tests=None):
    before, after = files_of(before), files_of(before | edits)
    return changes.split(before, after, tests or changes.test_paths(before, after))


def sides(change):
    return sorted(change.hidden), tree.changed(change.start, change.reference)


def rust(value, *tests):
    bodies = "".join(f"    #[test]\n    fn {name}() {{}}\n" for name in tests)
    module = f"\n#[cfg(test)]\nmod tests {{\n{bodies}}}\n" if tests else ""
    return f"pub fn two() -> u8 {{ {value} }}\n{module}"


@pytest.mark.parametrize("old_tests", [(), ("old",)])
@pytest.mark.parametrize("listed", [None, ["src/lib.rs"], ["tests/other.rs"]])
def test_rusts_new_tests_are_taken_out_of_the_file_that_is_fixed(old_tests, listed):
    before = {"Cargo.toml": CARGO, "src/lib.rs": rust(1, *old_tests)}
    change = split(before, {"src/lib.rs": rust(2, "old", "new")}, listed)
    assert change.start == files_of(before)
    assert change.reference["src/lib.rs"].data.decode() == rust(2, *old_tests)
    assert b"fn new" in change.hidden["src/lib.rs"].data
    assert b"two" not in change.hidden["src/lib.rs"].data
    assert change.solved["src/lib.rs"].data.decode() == rust(2, "old", "new")
    assert change.test_modules == ["src/lib.rs"]


_RUST_FILES = st.builds(
    lambda value, tests: rust(value, *tests),
    st.integers(0, 2),
    st.lists(st.sampled_from("abc"), unique=True),
)


@given(_RUST_FILES, _RUST_FILES, st.sampled_from([None, ["src/lib.rs"]]))
def test_rusts_start_runs_the_old_code_with_the_commits_tests(old, new, listed):
    change = split({"Cargo.toml": CARGO, "src/lib.rs": old}, {"src/lib.rs": new}, listed)
    run = RUNNERS["cargo"].with_tests(change.start, change.reference, change.hidden)
    code, _, tests = run["src/lib.rs"].data.decode().partition("\n")
    assert code == old.partition("\n")[0]
    assert tests.split() == new.partition("\n")[2].split()


def test_a_rust_file_is_a_test_if_only_tests_compile_it():
    library = "pub mod test;\n#[cfg(test)]\nmod checks;\n"
    names = ["src/checks.rs", "src/test/mod.rs", "tests/common/mod.rs", "tests/api.rs"]
    before = {"Cargo.toml": CARGO, "src/lib.rs": library, **dict.fromkeys(names, "")}
    edits = dict.fromkeys([*names, "src/snapshots/a.snap", "benches/b.rs"], "// new")
    hidden, fixed = sides(split(before, edits))
    assert fixed == ["benches/b.rs", "src/test/mod.rs"]
    assert set(hidden) == edits.keys() - fixed


def test_a_manifest_is_hidden_if_only_its_dev_dependencies_change():
    before, for_tests = {"Cargo.toml": CARGO}, f'{CARGO}[dev-dependencies]\na = "1"\n'
    assert sides(split(before, {"Cargo.toml": for_tests})) == (["Cargo.toml"], [])
    for_both = f'{for_tests}[dependencies]\nb = "1"\n'
    assert sides(split(before, {"Cargo.toml": for_both})) == ([], ["Cargo.toml"])


@pytest.mark.parametrize(("importer", "is_hidden"), [("m_test.go", True), ("m.go", False)])
def test_a_new_go_module_is_hidden_if_the_tests_import_it(importer, is_hidden):
    edits = {"go.mod": f"{GO_MOD}require example.test/dep v1.0.0\n", "go.sum": "new"}
    source = {importer: 'package m\n\nimport "example.test/dep/assert"\n'}
    change = split({"go.mod": GO_MOD}, edits | source)
    assert [path in change.hidden for path in edits] == [is_hidden] * 2


def test_a_go_package_called_testing_is_hidden_only_if_it_merely_helps_the_tests():
    before = {"go.mod": GO_MOD, "m.go": 'import "example.test/m/test"', "old_test.go": ""}
    edits = dict.fromkeys(["testing/a.go", "m_test.go", "testdata/x.go"], "package a")
    assert sides(split(before, edits)) == (["m_test.go", "testdata/x.go"], ["testing/a.go"])
    change = split(before, edits | {"test/b.go": "", "old_test.go": None})
    assert sides(change) == (sorted(edits), ["test/b.go"])
    assert "old_test.go" not in change.start  # It would be compiled, even if it were ignored.


@pytest.mark.parametrize(
    ("source", "test", "others"),
    [
        ("web/test/client.py", "tests/client/tests.py", {"web/test/run.py": "def test_index(): 0"}),
        ("calc/testing/runner.py", "calc/testing/tests/helper.py", {}),
        ("calc/a.py", "calc/test/helper.py", {"calc/test/test_a.py": ""}),
        ("src/spec/parse.js", "test/parse.js", {}),
        ("pkg/a.js", "pkg/test/helper.js", {"pkg/test/a.js": "it('works', () => {})"}),
        ("src/main/java/org/test/LoadTest.java", "src/test/java/org/Helper.java", {}),
        ("src/Calc.java", "src/test/resources/case.py", {}),
        ("src/latest.c", "src/calc_test.c", {}),
        ("lib/calc.rb", "spec/calc_spec.rb", {}),
        ("src/Calc.php", "src/CalcTest.php", {}),
    ],
)
def test_the_product_is_told_from_its_tests(source, test, others):
    assert sides(split(others, {source: "new", test: "new"})) == ([test], [source])
    assert changes.may_be_source(source)
    assert changes.may_hold_tests(test)


def test_mochas_tests_are_known_by_their_folder():
    modules = ["test/res.send.js", "test/acceptance/auth.js", "src/__tests__/a.tsx"]
    helpers = [
        "test/support/env.js",
        "test/fixtures/a.js",
        "test/utils.js",
        "tests/static/a.js",
    ]
    assert list(filter(changes.is_test_module, modules + helpers)) == modules


def test_what_no_answer_could_know_is_hidden_and_a_library_is_not():
    before = {
        "pyproject.toml": "[tool.pytest.ini_options]\nmarkers = []",
        "setup.cfg": "[metadata]\nversion = 1",
        "package.json": "{}",
        "tests/data/old.log": "",
    }
    after = {
        "pyproject.toml": "[tool.pytest.ini_options]\nmarkers = ['slow']",
        "setup.cfg": "[metadata]\nversion = 2",
        "package.json": '{"scripts": {"test": "jest --config ./config/j.js"}}',
        "config/j.js": "",
        "vitest.config.ts": "",
        "calc/test_utils.py": "def helper(): pass",
        "calc/test_calc.py": "def test_it(): pass",
    }
    before, after = files_of(before), files_of(after)
    change = changes.split(before, after, changes.test_paths(before, after))
    assert tree.changed(change.start, change.reference) == ["calc/test_utils.py", "setup.cfg"]
    assert change.solved == after
    assert "tests/data/old.log" not in change.start
