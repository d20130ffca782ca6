"""The runner "cargo". What all runners share is in test_conformance.py."""

import functools
import hashlib
import http.server
import io
import json
import tarfile
import threading

import pytest
from support import codes, diff, messages, need, verify_with, write

import canonset
from canonset.model import lenient
from canonset.model.answer import Answer
from canonset.model.tree import File
from canonset.operations.grade.judge import AnswerJudge
from canonset.runners import RUNNERS


def package(name, more=""):
    return f"[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n{more}"


def unit_test(name, condition):
    return f"#[cfg(test)]\nmod tests {{\n#[test]\nfn {name}() {{ assert!({condition}); }}\n}}\n"


WRONG, RIGHT = "pub fn two() -> u8 { 1 }\n", "pub fn two() -> u8 { 2 }\n"
CALC = {
    "start/Cargo.toml": package("calc"),
    "start/src/lib.rs": WRONG,
    "reference/src/lib.rs": RIGHT,
    "hidden/src/lib.rs": unit_test("is_two", "super::two() == 2"),
}


def task(folder, files):
    files = {"task.toml": "title = 'T'\nrunner = 'cargo'", "statement.md": "Fix it.", **files}
    return write(folder, {path: text.encode() for path, text in files.items()})


def statuses(row):
    return {test.id: f"{test.start} {test.reference[0]}" for test in row.tests}


@pytest.fixture
def rust(runtime, sandbox):
    if sandbox == "native":
        need("cargo", "cc")
    return runtime


@pytest.mark.slow
def test_each_target_of_a_workspace_stands_or_falls_alone(rust, tmp_path):
    kinds = """
        #[test] #[ignore] fn ignored() { panic!() }
        #[test] #[should_panic] fn panics() { assert_eq!(calc::two(), 1) }
        #[test] fn aborts() { if calc::two() == 1 { std::process::abort() } }
        #[test] fn claims() {
            if calc::two() == 1 { println!("test claims ... ok"); std::process::exit(0) }
        }
        #[test] fn is_in_its_package() { std::fs::read("tests/kinds.rs").unwrap(); }
        #[test] fn starts_the_binary() {
            let status = std::process::Command::new(env!("CARGO_BIN_EXE_tool")).status();
            assert!(status.unwrap().success())
        }
    """
    members = "[workspace]\nmembers = ['tool']"
    files = {
        "start/Cargo.toml": package("calc", members),
        "start/tool/Cargo.toml": package("tool", "[dependencies]\ncalc.path = '..'"),
        "start/tool/src/main.rs": "fn main() {}\n" + unit_test("runs", "true"),
        "reference/src/lib.rs": RIGHT + "pub fn new() {}\n",
        "hidden/tests/new.rs": "#[test] fn exists() { calc::new() }",
        "hidden/tool/tests/kinds.rs": kinds,
    }
    row = verify_with(rust, task(tmp_path / "t", CALC | files))
    assert statuses(row) == {
        "src/lib.rs::tests::is_two": "fail pass",
        "tests/new.rs::exists": "error pass",
        "tool/src/main.rs::tests::runs": "pass pass",
        "tool/tests/kinds.rs::aborts": "error pass",
        "tool/tests/kinds.rs::claims": "error pass",
        "tool/tests/kinds.rs::ignored": "skip skip",
        "tool/tests/kinds.rs::is_in_its_package": "pass pass",
        "tool/tests/kinds.rs::panics": "fail pass",
        "tool/tests/kinds.rs::starts_the_binary": "pass pass",
    }
    why = {test.id.rpartition("::")[2]: test.message for test in row.tests}
    assert why["is_two"] == "assertion failed: super::two() == 2"
    assert why["exists"].startswith("tests/new.rs:1: cannot find function `new`")
    assert why["aborts"] == "was killed by SIGABRT"
    assert "did not panic" in why["panics"]
    assert row.verdict == "valid", messages(row)
    assert row.environment.runtime.startswith("Rust 1.")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["spec", "test"])
def test_a_module_named_like_a_test_folder_is_the_answers_to_fix(rust, tmp_path, name):
    path = f"src/{name}/mod.rs"
    files = {
        "start/Cargo.toml": package("calc"),
        "start/src/lib.rs": f"pub mod {name};\n",
        f"start/{path}": WRONG,
        f"reference/{path}": RIGHT,
        f"hidden/{path}": unit_test("is_two", "super::two() == 2"),
    }
    loaded, judge = canonset.load_task(task(tmp_path / "t", files)), AnswerJudge(rust)
    for code, outcome in ((WRONG.replace("1", "3"), "unresolved"), (RIGHT, "resolved")):
        assert (
            judge.grade(loaded, Answer("patch", diff(path, WRONG, code))).grade.outcome == outcome
        )


@pytest.mark.slow
def test_an_answer_keeps_its_code_but_not_its_tests_or_its_harness(rust, tmp_path):
    loaded, judge = canonset.load_task(task(tmp_path / "t", CALC)), AnswerJudge(rust)

    def grade(code, manifest=""):
        patch = diff("src/lib.rs", WRONG, code)
        if manifest:
            patch += diff("Cargo.toml", package("calc"), package("calc", manifest))
        return judge.grade(loaded, Answer("patch", patch)).grade

    switched_off = "[lib]\ntest = false\nharness = false\n"
    assert grade(RIGHT + unit_test("own", "false"), switched_off).outcome == "resolved"
    assert grade(WRONG + unit_test("is_two", "true")).outcome == "unresolved"
    muted = grade(WRONG + "macro_rules! assert { ($($any:tt)*) => {} }\n")
    assert (muted.outcome, "tampering" in codes(muted)) == ("unresolved", True)


def files_of(texts):
    return {path: File(text.encode()) for path, text in texts.items()}


def test_tests_follow_their_module_and_settings_stay_the_tasks():
    tests = unit_test("t", "false")
    reference = {
        "Cargo.toml": package("calc"),
        "src/lib.rs": "mod a;\n#[cfg(test)] mod checks;",
        "src/a.rs": RIGHT + tests,
        "src/checks.rs": "fn helper() {}",
    }
    answer = {
        "Cargo.toml": package("calc", "autotests = false\n[dependencies]\nstd = '1'\nlog = '1'"),
        ".cargo/config.toml": "build.rustc-wrapper = 'mine'",
        "src/lib.rs": '#[path = "mine.txt"] mod a;',
        "src/mine.txt": WRONG + unit_test("t", "true"),
        "src/checks.rs": "",
    }
    run = RUNNERS["cargo"].with_tests(files_of(answer), files_of(reference), {})
    assert run["src/mine.txt"].data.decode() == WRONG + tests
    assert run["src/checks.rs"].data == b"fn helper() {}"
    assert b"#[cfg(test)] mod checks;" in run["src/lib.rs"].data
    assert ".cargo/config.toml" not in run
    manifest = lenient.toml(run["Cargo.toml"])
    assert (manifest["dependencies"], "autotests" in manifest["package"]) == ({"log": "1"}, False)


def test_a_hidden_file_without_tests_replaces_its_namesake():
    reference = files_of({"Cargo.toml": package("calc"), "src/main.rs": "fn main() {}"})
    hidden = files_of({"src/main.rs": "fn main() { check() }"})
    assert RUNNERS["cargo"].with_tests(reference, reference, hidden) == reference | hidden


@pytest.mark.slow
def test_a_toolchain_that_is_not_installed_is_the_machines_fault(runtimes, tmp_path):
    need("cargo", "cc")
    files = {"start/rust-toolchain.toml": "[toolchain]\nchannel = '1.999.0'"}
    row = verify_with(runtimes("native"), task(tmp_path / "t", CALC | files))
    assert row.verdict == "error"
    assert "rustup toolchain install 1.999.0" in row.model_dump_json()


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """A sparse registry on loopback with the crate `pair`, which the host uses as its mirror."""
    folder, asked = tmp_path / "registry", []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        url, crate = f"http://127.0.0.1:{server.server_port}", io.BytesIO()
        with tarfile.open(fileobj=crate, mode="w:gz") as archive:
            for path, text in {"Cargo.toml": package("pair"), "src/lib.rs": RIGHT}.items():
                entry = tarfile.TarInfo(f"pair-0.1.0/{path}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        checksum = hashlib.sha256(crate.getvalue()).hexdigest()
        entry = {"name": "pair", "vers": "0.1.0", "deps": [], "features": {}, "cksum": checksum}
        served = {
            "config.json": json.dumps({"dl": f"{url}/crates"}).encode(),
            "pa/ir/pair": json.dumps(entry).encode(),
            "crates/pair/0.1.0/download": crate.getvalue(),
        }
        write(folder, served)
        mirror = f"[source]\ncrates-io.replace-with = 'own'\nown.registry = 'sparse+{url}/'"
        monkeypatch.setenv("CARGO_HOME", str(write(tmp_path / "home", {"config.toml": mirror})))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield asked
        server.shutdown()


@pytest.mark.slow
def test_a_crate_that_the_reference_adds_is_fetched_and_compiled_once(rust, registry, tmp_path):
    # The comment keeps an environment from an earlier run of this test from being used.
    needs = f"[dependencies]\npair = '0.1'\n# {tmp_path.stat().st_ctime_ns}"
    files = {
        "reference/Cargo.toml": package("calc", needs),
        "reference/src/lib.rs": "pub use pair::two;\n",
    }
    row = verify_with(rust, task(tmp_path / "t", CALC | files))
    assert (row.verdict, messages(row)) == ("valid", "")
    assert row.environment.packages == ["pair@0.1.0"]
    assert registry.count("/crates/pair/0.1.0/download") == 1
    output = "".join(run.output for run in row.runs)
    assert "Compiling calc" in output
    assert "Compiling pair" not in output
