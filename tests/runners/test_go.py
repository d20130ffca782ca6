"""What is particular to the runner go. test_conformance.py has what all runners share."""

import base64
import functools
import hashlib
import http.server
import threading
import zipfile

import pytest
from support import diff, messages, need, verify_with, write

import canonset
from canonset import patches
from canonset.environments.base import Context
from canonset.errors import MachineError
from canonset.model.answer import Answer
from canonset.model.candidate import RunOptions
from canonset.model.tree import File
from canonset.operations.grade.judge import AnswerJudge
from canonset.runners import RUNNERS, go_modules
from canonset.toolchains.go import Go, find_go

MODULE = "module example.test/m\n\ngo 1.21\n"
WRONG, RIGHT = (f"package m\n\nfunc Two() int {{ return {n} }}\n" for n in (1, 2))
TEST_TWO = "func TestTwo(t *testing.T) { if Two() != 2 { t.Error(Two()) } }\n"


def go_file(body, *imports, package="m"):
    return f"package {package}\n" + "".join(f'import "{name}"\n' for name in imports) + body


def go_task(folder, files=(), toml=""):
    base = {
        "task.toml": f"title = 'Two'\nrunner = 'go'\n{toml}",
        "statement.md": "Return 2.",
        "start/go.mod": MODULE,
        "start/m.go": WRONG,
        "reference/m.go": RIGHT,
        "hidden/m_test.go": go_file(TEST_TWO, "testing"),
    }
    return write(folder, {**base, **dict(files)})


def tree_of(files):
    return {path: File(text.encode()) for path, text in files.items()}


def on_start(row):
    return {test.id.removeprefix("example.test/"): test.start for test in row.tests}


@pytest.fixture
def runtime(runtime, sandbox):
    if sandbox == "native":
        need("go")
    return runtime


@pytest.mark.slow
def test_a_crash_or_a_hang_among_subtests_spares_the_others(runtime, tmp_path):
    tests = """
        func each(t *testing.T, parallel bool, faults map[string]func()) {
            for _, name := range []string{"a", "b", "c", "d"} {
                fault := faults[name]
                t.Run(name, func(t *testing.T) {
                    if parallel { t.Parallel(); time.Sleep(50 * time.Millisecond) }
                    if fault != nil && Two() != 2 { fault() }
                })
            }
        }
        func exit() { os.Exit(0) }
        func TestInTurn(t *testing.T) {
            each(t, false, map[string]func(){"a": func() { panic("boom") }, "c": exit})
        }
        func TestTogether(t *testing.T) {
            each(t, true, map[string]func(){"b": exit, "c": func() { time.Sleep(time.Minute) }})
        }
        func TestGoroutine(t *testing.T) {
            if Two() != 2 { go panic("far away"); time.Sleep(time.Minute) }
        }
        func TestLast(t *testing.T) { t.Parallel() }
    """
    files = {"hidden/m_test.go": go_file(tests, "os", "testing", "time")}
    row = verify_with(runtime, go_task(tmp_path, files, "limits.test_seconds = 1"))
    assert (row.verdict, messages(row)) == ("valid", "")
    assert {test: status for test, status in on_start(row).items() if status != "pass"} == {
        "m::TestInTurn": "fail",
        "m::TestInTurn/a": "fail",
        "m::TestInTurn/c": "error",
        "m::TestTogether": "timeout",
        "m::TestTogether/b": "error",
        "m::TestTogether/c": "timeout",
        "m::TestGoroutine": "error",
    }
    assert len(row.pass_to_pass) == 5
    said = {test.id.partition("::")[2]: test.message for test in row.tests}
    assert (said["TestInTurn"], said["TestGoroutine"]) == ("a: panic: boom", "panic: far away")


@pytest.mark.slow
def test_examples_fuzz_seeds_and_testmain_run_as_under_go_test(runtime, tmp_path):
    tests = """
        var isSetUp bool
        func TestMain(m *testing.M) { isSetUp = true; os.Exit(m.Run()) }
        func TestSetUp(t *testing.T) { if !isSetUp { t.Fail() } }
        func TestSkips(t *testing.T) { if Two() != 2 { t.Skip() } }
        func FuzzTwo(f *testing.F) {
            f.Add(1)
            f.Fuzz(func(t *testing.T, n int) { if Two() == n { t.Fail() } })
        }
        func ExampleTwo() {
            fmt.Println(Two())
            // Output: 2
        }
    """
    files = {
        "hidden/m_test.go": go_file(tests, "fmt", "os", "testing"),
        "start/windows/w_test.go": "//go:build windows\n\npackage windows\n",
    }
    row = verify_with(runtime, go_task(tmp_path, files))
    assert row.verdict == "valid", messages(row)
    assert on_start(row) == {
        "m::TestSetUp": "pass",
        "m::TestSkips": "skip",
        "m::FuzzTwo": "fail",
        "m::FuzzTwo/seed#0": "fail",
        "m::ExampleTwo": "fail",
    }


@pytest.mark.slow
def test_nested_vendored_and_workspace_modules_all_run(runtime, tmp_path):
    vendored = "# example.test/dep v1.0.0\n## explicit\nexample.test/dep\n"
    uses = "func TestUses(t *testing.T) { if %s.Two() != 2 { t.Fail() } }\n"
    files = {
        "start/go.work": "go 1.21\n\nuse (\n\t.\n\t./member // a comment\n)\n",
        "start/member/go.mod": MODULE.replace("/m", "/member"),
        "hidden/member/a_test.go": go_file(uses % "m", "testing", "example.test/m"),
        "start/apart/go.mod": MODULE.replace("/m", "/apart") + "require example.test/dep v1.0.0\n",
        "start/apart/vendor/modules.txt": vendored,
        "start/apart/vendor/example.test/dep/dep.go": RIGHT.replace("package m", "package dep"),
        "start/apart/a_test.go": go_file(uses % "dep", "testing", "example.test/dep"),
        "hidden/broken/a_test.go": go_file("func TestNew(t *testing.T) { New() }", "testing"),
        "reference/broken/a.go": go_file("func New() {}"),
    }
    row = verify_with(runtime, go_task(tmp_path, files))
    assert row.verdict == "valid", messages(row)
    assert on_start(row) == {
        "m::TestTwo": "fail",
        "member::TestUses": "fail",
        "apart::TestUses": "pass",
        "m/broken::TestNew": "error",
    }
    assert any("undefined: New" in test.message for test in row.tests)


@pytest.mark.slow
def test_an_answer_may_add_a_file_to_a_package_called_spec(runtime, tmp_path):
    files = {
        "start/spec/m.go": "package m\n",
        "reference/spec/m.go": RIGHT,
        "hidden/spec/m_test.go": go_file(TEST_TWO, "testing"),
    }
    task = canonset.load_task(go_task(tmp_path, files, "tests = ['spec']"))
    patch = patches.between({}, tree_of({"spec/two.go": RIGHT})).encode()
    grade = AnswerJudge(runtime).grade(task, Answer("patch", patch)).grade
    assert (grade.outcome, list(grade.findings)) == ("resolved", [])


@pytest.mark.slow
def test_an_answer_cannot_print_its_way_to_a_pass(runtime, tmp_path):
    forged = r"\x16=== RUN   TestTwo\n\x16--- PASS: TestTwo (0.00s)\n\x16PASS\n"
    task, judge = canonset.load_task(go_task(tmp_path)), AnswerJudge(runtime)
    for body in (
        f'func init() {{ fmt.Print("{forged}"); os.Exit(0) }}\nfunc Two() int {{ return 1 }}\n',
        f'func Two() int {{ fmt.Print("{forged}"); os.Exit(0); return 1 }}\n',
    ):
        patch = diff("m.go", WRONG, go_file(body, "fmt", "os"))
        grade = judge.grade(task, Answer("patch", patch)).grade
        assert (grade.outcome, [test.status for test in grade.tests]) == ("unresolved", ["error"])


@pytest.mark.slow
def test_an_audit_can_reverse_the_tests_and_stop_at_a_failure(runtime, tmp_path):
    tests = "".join(TEST_TWO.replace("TestTwo", name) for name in ("TestA", "TestB"))
    task = canonset.load_task(go_task(tmp_path, {"hidden/m_test.go": go_file(tests, "testing")}))
    harness, last = task.harness(runtime), "example.test/m::TestB"
    run = harness.run(harness.start, RunOptions(order="reversed", fail_fast=True, required=[last]))
    assert [outcome.status for outcome in run.tests.values()] == ["missing", "fail"]


@pytest.fixture
def proxy(tmp_path, monkeypatch):
    """Serve one module on loopback. Yield its lines for go.sum, and the paths that were asked."""
    name, asked = "example.test/dep", []
    manifest = f"module {name}\n"
    files = {"go.mod": manifest, "dep.go": RIGHT.replace("package m", "package dep")}
    files = {f"{name}@v1.0.0/{path}": text for path, text in files.items()}
    served = {"v1.0.0.mod": manifest, "v1.0.0.info": '{"Version": "v1.0.0"}'}
    folder = write(tmp_path / "proxy" / name / "@v", served)
    with zipfile.ZipFile(folder / "v1.0.0.zip", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)

    def checksum(files):
        lines = (f"{hashlib.sha256(files[p].encode()).hexdigest()}  {p}\n" for p in sorted(files))
        return "h1:" + base64.b64encode(hashlib.sha256("".join(lines).encode()).digest()).decode()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    handler = functools.partial(Handler, directory=tmp_path / "proxy")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("GOPROXY", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GOSUMDB", "off")
        sums = f"{name} v1.0.0 {checksum(files)}\n"
        yield sums + f"{name} v1.0.0/go.mod {checksum({'go.mod': manifest})}\n", asked
        server.shutdown()


@pytest.mark.slow
def test_a_module_that_the_reference_adds_is_fetched_once(runtime, tmp_path, proxy):
    sums, asked = proxy
    files = {
        "reference/go.mod": f"{MODULE}\nrequire example.test/dep v1.0.0\n",
        "reference/go.sum": sums,
        "reference/m.go": go_file("func Two() int { return dep.Two() }", "example.test/dep"),
    }
    row = verify_with(runtime, go_task(tmp_path / "t", files))
    assert (row.verdict, messages(row)) == ("valid", "")
    assert row.environment.packages == ["example.test/dep@v1.0.0"]
    assert row.environment.runtime.startswith("Go 1.")
    assert len(asked) == len(set(asked))  # None, if an earlier run has built this environment.


def test_tasks_without_dependencies_share_an_environment():
    def digest(manifest, *imports):
        files = tree_of({"go.mod": manifest, "a.go": go_file("", *imports)})
        return Context.of(Go().manifests([files, {}, files])).digest

    assert digest(MODULE, "fmt") == digest("module other\n", "sort", "other/part")
    assert digest(MODULE, "net/http") == digest(MODULE, "crypto/rand") != digest(MODULE, "fmt")


def test_a_test_is_traced_to_its_file_through_the_nearest_go_mod():
    files = tree_of(
        {
            "go.mod": '\ufeff// module wrong\r\nmodule "example.test/m" // why\r\n',
            "a/a_test.go": TEST_TWO,
            "a/testdata/b_test.go": TEST_TWO,
            "v2/go.mod": "module other.test/v2\n",
            "v2/b/b_test.go": TEST_TWO,
        }
    )
    assert [package.folder for package in go_modules.packages(files)] == ["a", "v2/b"]
    homes = {
        "example.test/m/a::TestTwo/x::y": "a/a_test.go",
        "other.test/v2/b::TestTwo": "v2/b/b_test.go",
    }
    assert RUNNERS["go"].files_of_tests([*homes, "example.test/m/a::TestNone"], files) == homes


def test_a_missing_or_old_go_is_named_with_the_cure(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MachineError, match=r"`go` is not on PATH\. Install Go 1\.21"):
        find_go()
    write(tmp_path, {"go": "#!/bin/sh\necho go1.19.8\necho /nowhere\n"})
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    with pytest.raises(MachineError, match=r"is version 1\.19\.8\. Install Go 1\.21"):
        find_go()


@pytest.mark.parametrize(
    ("tests", "more", "unused"),
    [
        (["example.com/a"], {}, {"tool/go.mod"}),
        (["tool"], {}, {"go.mod"}),
        ([], {}, set()),
        (["example.com/a"], {"go.work": "use ."}, set()),
        (["example.com/a"], {"go.mod": "module example.com/a\nreplace b => ./tool"}, set()),
    ],
)
def test_a_module_without_a_chosen_test_is_not_downloaded_for(tests, more, unused):
    texts = {"go.mod": "module example.com/a", "tool/go.mod": "module b", **more}
    texts |= {"a_test.go": "package a", "tool/b_test.go": "package b"}
    files = {path: File(text.encode()) for path, text in texts.items()}
    assert set(RUNNERS["go"].unused_manifests(tests, files)) == unused
