"""Detecting how a Go or Rust project's tests run, and repairing a first guess."""

import socket
import tomllib
from datetime import date

import pytest
from support import History, cli, need, rows

from canonset.model.tree import File
from canonset.projects import changes
from canonset.projects.detector import Failure, Project
from canonset.projects.detectors import detector_of
from canonset.projects.go import tags_for
from canonset.runners import RUNNERS

CARGO = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
RUST_TEST = "#[test]\nfn is_two() { assert_eq!(calc::two(), 2); }\n"
INLINE = "\n#[cfg(test)]\nmod tests {\n#[test]\nfn is_two() { assert_eq!(super::two(), 2); }\n}\n"
GO_MOD = "module example.test/m\n\ngo 1.21\n"
GO_TEST = 'package m\nimport "testing"\nfunc TestTwo(t *testing.T) { if Two() != 2 { t.Fail() } }'


def rust(value):
    return f"pub fn two() -> u8 {{ {value} }}\n"


def go(value):
    return f"package m\n\nfunc Two() int {{ return {value} }}\n"


def detector(before, edits, **more):
    before, after = (
        {p: File(t.encode()) for p, t in one.items()} for one in (before, before | edits)
    )
    change = changes.split(before, after, changes.test_paths(before, after))
    return detector_of(Project(change, [date(2025, 1, 1)], **more))


def repaired(first, output):
    """The files that the first repair adds to hidden/."""
    repair = next(first.repairs(Failure(first.outline(), output), None))
    return {path: file.data.decode() for path, file in repair.detector.outline().hidden.items()}


def made(here, before, edits, *words, status=0):
    history = History(here / "calc")
    history.commit("Start", before)
    history.commit("Fix", edits)
    (row,) = rows(cli("new", "t", "--repo", "calc", "--json", *words, status=status).stdout)
    if not status:
        cli("check", "t")  # The folder holds every file that a repair added.
    return row


def outcome_of_the_reference():
    (grade,) = rows(cli("grade", "t", "--patch", "t/reference.patch", "--json").stdout)
    return grade["outcome"]


@pytest.fixture
def closed_url(monkeypatch):
    """An address on loopback that refuses connections, since nothing listens there."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}"


def test_gos_changed_tests_are_the_packages_of_its_tests_and_their_data():
    before = {"go.mod": GO_MOD, "a/a_test.go": "", "b/b_test.go": "", "sub/go.mod": "module s.test"}
    edits = {"m_test.go": "", "a/testdata/x_test.py": "", "sub/c/c_test.go": "", "b/b.go": ""}
    recipe = detector(before, edits, changed_tests=True).outline()
    assert (recipe.runner, recipe.tests) == (
        "go",
        ["example.test/m/a", "example.test/m", "s.test/c"],
    )


@pytest.mark.parametrize(
    ("head", "tags"),
    [
        ("//go:build integration && !race && go1.18", {"integration"}),
        ("//go:build slow || linux\n// +build slow linux", set()),
        ("//go:build windows && e2e", set()),
        ("//go:build !(a || b) && c", {"c"}),
        ("//go:build ignore", set()),
        ("// +build darwin,a linux,b\r\n// +build c", {"b", "c"}),
        ("package m\n//go:build late", set()),
    ],
)
def test_a_go_test_gets_the_tags_that_it_needs(head, tags):
    assert tags_for(f"{head}\n\npackage m\n") == tags


def test_go_tags_are_dropped_if_nothing_runs_under_them():
    first = detector({"go.mod": GO_MOD}, {"m_test.go": f"//go:build db\n\n{GO_TEST}"})
    assert first.outline().environment == {"build": ["go env -w GOFLAGS=-tags=db"]}
    (repair,) = first.repairs(Failure(first.outline(), "no database"), None)
    assert repair.detector.outline().environment == {}


@pytest.mark.parametrize(
    "source", ['package m\nimport "a.test/go-m/part"', 'package m_test\nimport "a.test/go-m"']
)
def test_a_missing_go_mod_is_named_after_the_projects_own_imports(source):
    recipe = detector({"part/p.go": ""}, {"m_test.go": source}).outline()
    assert recipe.hidden["go.mod"].data.startswith(b"module a.test/go-m\n")


def test_rusts_changed_tests_are_its_modules_or_the_targets_of_a_helper():
    before = {
        "rs/Cargo.toml": CARGO,
        "rs/src/lib.rs": "mod part;",
        "rs/tests/a.rs": "mod common;",
        "rs/tests/b.rs": "",
    }
    edits = {"rs/src/part.rs": INLINE + rust(2), "rs/tests/common/mod.rs": ""}
    assert detector(before, edits, changed_tests=True).tests == ["rs/src/part.rs", "rs/tests/a.rs"]
    assert detector(before, {"rs/tests/data/x.json": ""}, changed_tests=True).tests == ["rs"]
    assert detector(before, edits).outline().tests == ["rs"]


def test_only_the_features_that_the_new_tests_need_are_turned_on():
    names = ["required", "file", "item", "module", "negated", "old", "on"]
    manifest = CARGO + "[[test]]\nname = 'a'\nrequired-features = ['required']\n[features]\n"
    manifest += "default = ['on']\n" + "".join(f"{name} = []\n" for name in names)
    old = f'#[cfg(feature = "old")]\n{RUST_TEST}'
    before = {"Cargo.toml": manifest, "src/lib.rs": '#[cfg(feature = "module")]\nmod part;'}
    new = '#[cfg(all(feature = "item", feature = "on", not(feature = "negated")))]\nfn new() {}'
    edits = {
        "tests/a.rs": f'#![cfg(feature = "file")]\n{old}{new}',
        "src/part.rs": rust(2) + INLINE,
    }
    recipe = detector(before | {"tests/a.rs": old}, edits).outline()
    default = tomllib.loads(recipe.hidden["Cargo.toml"].data.decode())["features"]["default"]
    assert default == ["on", "file", "item", "module", "required"]


def test_crates_that_no_test_uses_are_left_out_after_a_failure():
    manifest = f"""{CARGO}
        [dependencies]
        needed = "1"
        serde = {{ version = "1", optional = true }}
        [dev-dependencies]
        criterion = "1"
        pretty-checks = "1"
        [features]
        full = ["serde/std", "needed/std"]
    """
    before = {"Cargo.toml": manifest, "src/lib.rs": "/// criterion", "benches/b.rs": "criterion"}
    first = detector(before, {"tests/a.rs": "use pretty_checks;"})
    assert not first.outline().hidden
    assert "no Cargo.lock" in first.outline().notes[0]
    pruned = tomllib.loads(repaired(first, "could not compile `criterion`")["Cargo.toml"])
    assert [*pruned["dependencies"], *pruned["dev-dependencies"]] == ["needed", "pretty-checks"]
    assert pruned["features"] == {"full": ["needed/std"], "serde": []}


def test_a_feature_that_the_compiler_names_is_turned_on():
    first = detector({"Cargo.toml": f"{CARGO}[features]\nx = []"}, {"tests/a.rs": RUST_TEST})
    manifest = repaired(first, "note: the item is gated behind the `x` feature")["Cargo.toml"]
    assert tomllib.loads(manifest)["features"]["default"] == ["x"]


def test_a_toolchain_that_is_too_old_is_not_asked_for():
    first = detector({"Cargo.toml": CARGO, "rust-toolchain": "1.41.0\n"}, {"tests/a.rs": RUST_TEST})
    assert b"1.41" not in first.outline().hidden["rust-toolchain"].data


def test_an_answer_cannot_put_a_workspace_above_a_crate_in_a_subfolder():
    reference = {"rs/Cargo.toml": File(CARGO.encode()), "rs/src/lib.rs": File(b"")}
    answer = reference | {"Cargo.toml": File(b"[workspace]")}
    assert RUNNERS["cargo"].with_tests(answer, reference, {}) == reference


def test_a_script_among_a_c_projects_old_tests_does_not_choose_its_environment():
    first = detector({"tests/test_a.py": ""}, {"tests/test_b.c": ""}, command="make", reports=["r"])
    assert first.language is None


@pytest.mark.slow
def test_a_go_project_with_tags_that_asks_for_a_later_go(here):
    need("go")
    before = {
        "sub/go.mod": GO_MOD.replace("1.21", "1.999.0") + "require example.test/dep v1.0.0\n",
        "sub/vendor/modules.txt": "# example.test/dep v1.0.0\n## explicit\nexample.test/dep\n",
        "sub/vendor/example.test/dep/dep.go": go(2),
        "sub/m.go": go(1),
    }
    fixed = go("dep.Two()").replace("func", 'import dep "example.test/dep"\nfunc')
    edits = {"sub/m.go": fixed, "sub/m_test.go": f"//go:build db\n\n{GO_TEST}"}
    row = made(here, before, edits, "--changed-tests")
    assert (row["fail_to_pass"], row["findings"]) == (["example.test/m::TestTwo"], [])
    assert "asks for Go 1.999.0" in (here / "t/notes.md").read_text()
    assert outcome_of_the_reference() == "resolved"


@pytest.mark.slow
def test_a_crate_in_a_subfolder_that_denies_warnings_and_asks_for_a_later_rust(here):
    need("cargo")
    head = "#![deny(warnings)]\nfn unused() {}\n"
    before = {"rs/Cargo.toml": f'{CARGO}rust-version = "1.999"', "rs/src/lib.rs": head + rust(1)}
    row = made(here, before, {"rs/src/lib.rs": head + rust(2) + INLINE})
    assert (row["fail_to_pass"], row["findings"]) == (["rs/src/lib.rs::tests::is_two"], [])
    assert "is_two" not in (here / "t/reference.patch").read_text()
    assert (here / "t/notes.md").read_text().count("Repair: ") == 2
    assert outcome_of_the_reference() == "resolved"


@pytest.mark.slow
@pytest.mark.parametrize("is_used", [False, True])
def test_an_offline_machine_does_without_a_crate_or_says_so(here, monkeypatch, closed_url, is_used):
    need("cargo")
    mirror = f"[source]\ncrates-io.replace-with = 'own'\nown.registry = 'sparse+{closed_url}/'"
    (here / "config.toml").write_text(mirror)
    monkeypatch.setenv("CARGO_HOME", str(here))
    before = {
        "Cargo.toml": f'{CARGO}[dev-dependencies]\npair = "1"',
        ".cargo/config.toml": "net.retry = 0",
        "src/lib.rs": rust(1),
    }
    edits = {
        "src/lib.rs": rust(2),
        "tests/a.rs": f"use pair;\n{RUST_TEST}" if is_used else RUST_TEST,
    }
    row = made(here, before, edits, "--sandbox", "native", status=3 if is_used else 0)
    if is_used:
        assert "this machine cannot download" in row["findings"][0]["message"]
    else:
        assert row["fail_to_pass"] == ["tests/a.rs::is_two"]


@pytest.mark.slow
def test_a_command_that_needs_go_gets_its_toolchain(here):
    need("go")
    report = (
        "<testsuite><testcase name='all'>$(go test >&2 || echo '<failure/>')</testcase></testsuite>"
    )
    words = ("--command", f'echo "{report}" > r.xml', "--reports", "r.xml")
    row = made(here, {"m.go": go(1)}, {"m.go": go(2), "m_test.go": GO_TEST}, *words)
    assert row["fail_to_pass"] == ["all"]
    assert row["environment"]["runtime"].startswith("go ")


@pytest.mark.slow
def test_an_offline_machine_says_that_it_cannot_download_a_module(here, monkeypatch, closed_url):
    need("go")
    monkeypatch.setenv("GOPROXY", closed_url)
    monkeypatch.setenv("GOSUMDB", "off")
    before = {"go.mod": f"{GO_MOD}require example.test/dep v1.0.0\n", "m.go": go(1)}
    edits = {"m.go": go(2), "m_test.go": GO_TEST}
    row = made(here, before, edits, "--sandbox", "native", status=3)
    assert "this machine cannot download" in row["findings"][0]["message"]
