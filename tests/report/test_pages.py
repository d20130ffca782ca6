"""What the site says about each task."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, bank, cli, rows, task, write
from support.report import (
    AUDIT,
    GRADES,
    MARKUP,
    SECRET,
    SECRET_NUMBER,
    Page,
    contents,
    copy_of_the_set,
    downloaded,
    report,
    results,
    run,
    save,
    text,
)

import canonset
from canonset.kinds.views import view
from canonset.report import in_browser, practice, prose
from canonset.report.site import page_name


@pytest.fixture(autouse=True)
def _in_the_set(runtimes, tmp_path_factory, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_of_the_set(tmp_path / "set", runtimes("auto"), tmp_path_factory))


def test_the_front_page_counts_only_what_is_proven_and_its_download_is_the_export():
    assert "3 current, 1 invalid" in cli("report", "tasks", "-o", "site", status=1).stdout
    front = text("index")
    assert "3 of 4 tasks are proven" in front
    assert "Languages1 Python Fail-to-pass tests5 in proven tasks, not counting 2 stdio" in front
    assert "Kinds of change2" in front
    run("export", "tasks", "-o", "export.jsonl", status=1)
    assert Path("site/tasks.jsonl").read_bytes() == Path("export.jsonl").read_bytes()


def test_each_kind_shows_its_material_and_its_proof():
    report()
    clamp = text("tasks/clamp")
    for part in (
        "Valid 2 tests pass on the reference; 2 of them fail on the starting code.",
        "TestStarting codeReferenceSecond run",
        f"test_high[{SECRET}] fail → pass fail pass pass AssertionError: {SECRET}",
        "calc.py +2 −1",  # noqa: RUF001
        "Hidden tests Hidden from the agent tests/test_calc.py",
        f"The trick is {SECRET}.",
        "Starting code exit status 1",
        f"printed: {SECRET} \\x1b[31m",
        "no network",
    ):
        assert part in clamp
    assert f"f({SECRET_NUMBER}){2 * SECRET_NUMBER}" in text("tasks/al-000")
    assert f"hidden/{SECRET} Input{SECRET} Expected output{SECRET}" in text("tasks/echo")
    assert f"fail on hidden/{SECRET}" in text("tasks/echo")
    broken = text("tasks/broken")
    assert "Invalid Not proven. Its check found reference-fails" in broken
    assert f"test_low pass fail fail fails on the reference: ValueError: {SECRET}" in broken


def test_a_stdio_task_shows_its_rejected_solutions_and_no_starting_code():
    report()
    table = rf"Rejected solutions .* Case{SECRET}.py visible/example pass .* hidden/{SECRET} fail"
    assert re.search(table, text("tasks/echo").partition("Hidden from the agent")[0])
    said = run("verify", "tasks", "--changed", "--junit", "junit.xml", status=1)
    assert "echo  1 accepted solution on 2 cases" in said
    assert "reference, second run:\npass pass  visible/example" in Path("junit.xml").read_text()


def test_a_problem_is_shown_in_python_and_its_text_as_typed():
    cases = [{"input": [given], "expected": False} for given in ([True, None, "null"], 1, 2)]
    description = "It waits\n1. Then\n- 2\n---\n\n    a*b"
    bank(Path("tasks"), {"testCases": cases, "description": description})
    run("verify", "tasks/bank.jsonl", status=1)
    report()
    page = text("tasks/al-000")
    assert 'f([True, None, "null"])False' in page
    assert 'input [[True,None,"null"]], actual None, expected False' in page
    assert "It waits 1. Then - 2 --- a*b" in page


@pytest.mark.slow
def test_the_samples_make_a_site_whose_every_link_leads_into_it():
    run("report", ROOT / "tasks", "--record", ROOT / "samples.jsonl", "-o", "site")
    pages = list(Path("site").rglob("*.html"))
    assert len(pages) == len(rows((ROOT / "samples.jsonl").read_text())) + 1
    for path in pages:
        tags = [attributes for _, attributes in Page(path).tags]
        anchors = {f"#{tag['id']}" for tag in tags if "id" in tag}
        for link in (tag[key] for tag in tags for key in ("href", "src") if key in tag):
            assert link in anchors or (path.parent / link).is_file(), (path, link)


def test_an_export_makes_the_same_site_and_so_does_a_second_run():
    run("export", "tasks", "-o", "export.jsonl", status=1)
    report()
    first = contents("site")
    report()
    assert contents("site") == first
    Path("samples.jsonl").unlink()
    run("report", "export.jsonl", "-o", "site")
    assert Path("site/tasks/clamp.html").read_bytes() == first[Path("site/tasks/clamp.html")]


def test_a_changed_task_is_stale_and_shows_nothing_of_its_old_proof():
    write(Path("tasks/clamp"), {"start/calc.py": "changed = True\n"})
    task(Path("tasks/new"))
    states = {row["id"]: row["state"] for row in rows(report("--json").rpartition("Wrote")[0])}
    assert (states["clamp"], states["new"]) == ("stale", "missing")
    assert "Stale Not proven. The task or its row has changed" in text("tasks/clamp")
    assert "Second run" not in text("tasks/clamp")
    assert "Unverified Not proven. The record has no row" in text("tasks/new")
    assert downloaded() == ["al-000", "echo"]


@pytest.mark.parametrize(
    "edit",
    [
        {"verdict": "valid"},
        {"verdict": "valid", "findings": []},
        {"verdict": "valid", "findings": [], "fail_to_pass": ["tests/test_calc.py::test_high"]},
    ],
)
def test_an_edited_verdict_is_no_proof(edit):
    recorded = rows(Path("samples.jsonl").read_text())
    save(Path("samples.jsonl"), *(row | edit if row["id"] == "broken" else row for row in recorded))
    assert "broken: stale" in report()
    assert "Stale Not proven." in text("tasks/broken")
    assert "broken" not in downloaded()


def test_a_second_task_with_an_id_does_not_borrow_the_firsts_proof():
    shutil.copytree("tasks/clamp", "tasks/more/clamp")
    report()
    second = text(f"tasks/{page_name('clamp', 1)}")
    assert "Invalid Not proven. Its check found duplicate-id" in second
    assert "Second run" not in second
    assert downloaded().count("clamp") == 1


def test_malformed_tasks_get_a_page_that_says_why():
    write(Path("tasks/empty"), {"task.toml": "title = 3 3"})
    write(Path("tasks/no-primary"), {"task.toml": "kind = 'stdio'", "notes.md": b"\xff"})
    task(Path("tasks/unpatched"), {"reference/calc.py": None, "reference.patch": "not a diff"})
    odd = [{"id": "al-900", "starterCode": 3, "testCases": [1], "title": "\ud800", "hint": []}, []]
    save(Path("tasks/odd.jsonl"), *odd)
    report()
    assert "not valid TOML" in text("tasks/empty")
    assert 'the key "primary" is missing' in text("tasks/no-primary")
    assert "reference.patch does not apply" in text("tasks/unpatched")
    assert '"starterCode" must be a string' in text("tasks/al-900")
    assert "3 of 9 tasks are proven" in text("index")


def test_a_statement_that_is_code_is_shown_as_code():
    prompt = 'def f(x):\n    """Return __x__ * 2 * 1."""\n'
    problem = {"task_id": "he", "prompt": prompt, "entry_point": "f", "test": "def check(f): 1"}
    save(Path("tasks/he.jsonl"), problem | {"canonical_solution": "    return x * 2\n"})
    report()
    assert 'Statement def f(x): """Return __x__ * 2 * 1."""' in text("tasks/he")
    assert "check.py def check(f): 1" in text("tasks/he")


def test_a_large_or_binary_tree_is_abridged():
    files = {f"start/lib/{n}.txt": "x\n" for n in range(100)}
    files |= {"start/a.bin": b"\0\1", "reference/a.bin": b"\0\2", "start/b.txt": "y\n" * 3005}
    task(Path("tasks/large"), files | {"start/c.js": "z" * 50_000})
    report()
    page = text("tasks/large")
    for part in ("Binary, 2 bytes", "A binary file is changed", "And 5 more lines"):
        assert part in page
    assert "48,000 more characters" in page
    assert "44 more files, by name only" in page


def test_an_id_is_never_a_path():
    ids = [
        "../../out",
        "/etc/x",
        "a/b",
        "a-b",
        "A-B",
        "index",
        "con",
        "..",
        "日本",
        "x" * 999,
        "a\0",
    ]
    bank(Path("tasks"), *({"id": name} for name in ids))
    before = contents("..")
    report()
    assert {
        path: data for path, data in contents("..").items() if "site" not in path.parts
    } == before
    names = [path.name for path in Path("site/tasks").iterdir()]
    assert len({name.lower() for name in names}) == len(ids) + 3
    assert "con.html" not in names


def test_markdown_fetches_nothing_and_runs_nothing():
    html = prose.render(
        f"{MARKUP}\n\n![a plot](https://example.com/a.png) [x](javascript:alert(1)) "
        '[y](../secret) [z](https://example.com)\n\n|a|\n|-:|\n|b|\n\n```"><b>\n<b>\n```'
    )
    tags = Page(write(Path(), {"p.html": str(html)}) / "p.html").tags
    assert {name for name, _ in tags}.isdisjoint({"img", "script", "b"})
    assert [tag["href"] for _, tag in tags if "href" in tag] == ["https://example.com"]
    assert "[image: a plot]" in html
    assert ("td", {"class": "right"}) in tags


def test_survivors_stand_at_their_lines_and_models_in_a_grid():
    assert "Left out 1 result for no task of the site: elsewhere" in report(*results())
    page = text("tasks/clamp")
    assert f"max(lo, x)) Survived min becomes {SECRET} old line {SECRET} line # {SECRET}" in page
    assert "Survived always five" in page
    models = text("models")
    assert "big 33.3% 1 of 3" in models  # The invalid task counts for nobody.
    assert "small 25.0% 0.5 of 2" in models  # Nor does an answer that was not judged.
    assert "clampValidresolved1 of 2" in models
    assert "echoValidno answernot judged" in models


def test_a_resolved_answer_keeps_its_warning_of_a_look_up_table():
    warning = {"code": "test-literals", "level": "warning", "message": "it holds `48271`"}
    grade = {"id": "clamp", "model": "big", "outcome": "resolved", "findings": [warning]}
    report("--grades", save(Path("g.jsonl"), grade))
    assert "test-literals it holds `48271`" in text("tasks/clamp")


def test_an_audit_counts_only_for_the_task_that_it_was_of():
    flaky = AUDIT | {"findings": [{"code": "flaky", "level": "error", "message": "1 in 20"}]}
    said = report("--audit", save(Path("a.jsonl"), flaky | {"digest": "sha256:other"}))
    assert "Left out 1 audit of an earlier version of the task: clamp" in said
    assert "Survived" not in text("tasks/clamp")
    assert "clamp" in downloaded()

    assert "clamp: warned: weak-tests" in report(
        "--audit", save(Path("a.jsonl"), AUDIT), "--strict"
    )

    digest = canonset.load_task("tasks/clamp").digest
    report("--audit", save(Path("a.jsonl"), flaky | {"digest": digest}))
    assert "Not proven. It passed its check, but its audit found flaky" in text("tasks/clamp")
    assert "clamp" not in downloaded()


def test_results_may_have_a_bom_crlf_and_blank_lines_but_must_be_results():
    Path("a.jsonl").write_bytes(b"\xef\xbb\xbf" + json.dumps(AUDIT).encode() + b"\r\n\r\n")
    report("--audit", "a.jsonl")
    assert "Survived always five" in text("tasks/clamp")
    grades = save(Path("g.jsonl"), *GRADES)
    assert "g.jsonl:1 is not a row of `audit`" in report("--audit", grades, status=2)
    assert 'the key "outcome" is missing' in report("--grades", "a.jsonl", status=2)
    assert "it is not JSON" in report("--grades", "tasks/echo/task.toml", status=2)
    assert "none.jsonl is empty" in report("--audit", save(Path("none.jsonl")), status=2)
    assert "cannot read nowhere" in report("--grades", "nowhere", status=2)


def test_the_browsers_judge_takes_tests_that_are_code(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)  # The judge replaces it.
    tests = ["assert g(1) == 2", "assert g(2) == 3"]
    save(Path("m.jsonl"), {"task_id": 1, "text": "Add 1.", "code": "g = 1", "test_list": tests})
    exercise = view(canonset.load_task("m.jsonl")).secrets.exercise
    told = []
    assert in_browser.run("g = lambda x: 2", practice.for_page(exercise)["problem"], told.append)
    assert rows("\n".join(told)) == [
        {"status": "pass", "printed": ""},
        {"status": "fail", "message": "AssertionError: assert g(2) == 3", "printed": ""},
    ]


def test_pyodide_is_refused_unless_it_has_its_hash(monkeypatch):
    npm = "#!/bin/sh\necho forged > pyodide-${2#*@}.tgz\n"
    monkeypatch.setenv("CANONSET_CACHE", "cache")
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    assert "--practice needs npm" in report("--practice", status=3)
    write(Path("bin"), {"npm": npm})
    assert "its hash differs" in report("--practice", status=3)
    write(Path("bin"), {"npm": "#!/bin/sh\necho no route >&2; exit 1\n"})
    assert "no route" in report("--practice", status=3)
    assert not Path("site").exists()


@pytest.mark.slow
def test_a_grade_of_an_earlier_version_is_left_out_and_a_description_keeps_its_signs(here):
    bank(here, {})
    write(here, {"a.jsonl": '{"task_id": "al-000", "completion": "def f(x): return 2 * x"}'})
    cli("grade", "bank.jsonl", "--predictions", "a.jsonl", "-o", "g.jsonl")
    bank(here, {"description": "Return x*2*1 or `a*b`.\n>>> __f__(1)"})
    cli("verify", "bank.jsonl")
    assert "Left out 1 grade" in cli("report", "bank.jsonl", "--grades", "g.jsonl", "-o", "s").said
    page = (here / "s/tasks/al-000.html").read_text()
    assert "x*2*1 or <code>a*b</code>.<br>\n&gt;&gt;&gt; __f__(1)" in page
