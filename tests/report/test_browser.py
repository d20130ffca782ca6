"""The site in headless Chromium."""

import ast
from pathlib import Path

import pytest
from kinds.function import test_compare
from support import bank, need, rows
from support.report import (
    AUDIT,
    MARKUP,
    SURVIVOR,
    chromium,
    copy_of_the_set,
    run,
    save,
    serving,
    verified,
)

import canonset
from canonset.kinds.function import compare

expect = pytest.importorskip("playwright.sync_api").expect

BIG = 2**64 + 1  # JavaScript would round it.
CASES = [
    {"input": [1], "expected": {"1": [0.3, None]}},
    {"input": [BIG], "expected": {"1": [BIG, None]}},
    {"input": [MARKUP], "expected": {"1": [MARKUP, None]}},
]
EVIDENCE = [
    "fee(12) gives 0, not 5",
    f"box = Box('a  b')\nbox.add('{MARKUP}{'x' * 200}') gives 0, not 5",
]
RIGHT = "def f(x):\n    return {1: (0.1 + 0.2 if x == 1 else x, None)}"


@pytest.fixture(scope="module")
def tab():
    """One for all tests, since each costs seconds. With it comes the list of its mishaps."""
    mishaps = []
    with chromium() as browser:
        opened = browser.new_page()
        opened.on("pageerror", lambda error: mishaps.append(error))
        opened.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        opened.on("console", lambda said: said.type == "error" and mishaps.append(said.text))
        ours = ("file:", "blob:", "http://127.0.0.1:")
        opened.on("request", lambda sent: sent.url.startswith(ours) or mishaps.append(sent.url))
        yield opened, mishaps


@pytest.fixture
def page(tab):
    """Fails its test if a script throws, opens a dialog, or asks for anything outside the site."""
    opened, mishaps = tab
    mishaps.clear()
    opened.set_viewport_size({"width": 1000, "height": 700})
    yield opened
    assert mishaps == []


@pytest.fixture(scope="module")
def site(tab, runtimes, tmp_path_factory):
    """Four verified tasks, and 120 problems that are not."""
    folder = copy_of_the_set(
        tmp_path_factory.mktemp("site") / "set", runtimes("auto"), tmp_path_factory
    )
    bank(folder / "tasks/more", *({"id": f"xy-{n:03}", "title": f"Crème {n}"} for n in range(120)))
    survivors = [SURVIVOR, *(SURVIVOR | {"evidence": one} for one in EVIDENCE)]
    audit = save(folder / "audit.jsonl", AUDIT | {"survivors": survivors})
    flags = ("--title", MARKUP, "--audit", audit)
    run("report", folder / "tasks", "-o", folder / "site", *flags, status=1)
    return folder / "site"


@pytest.fixture(params=["file", "http"])
def address(request, site):
    with serving(site.parent) as server:
        yield site.as_uri() if request.param == "file" else f"{server}/site"


def test_a_reader_pages_searches_filters_and_downloads(page, address):
    page.goto(f"{address}/index.html")
    listed = page.locator("#list tbody tr:visible")
    expect(listed).to_have_count(100)
    page.get_by_role("button", name="Next").click()
    expect(listed).to_have_count(24)
    page.get_by_label("Search").fill("CREME xy-11")
    expect(listed).to_have_count(10)
    page.get_by_role("combobox", name="Verdict").select_option("valid")
    page.get_by_role("button", name="Clear the filters").click()
    expect(page.get_by_role("status")).to_contain_text("of 124 tasks")

    page.get_by_role("link", name="reference-fails").click()
    expect(listed).to_have_count(1)
    listed.get_by_role("link").click()
    expect(page.get_by_label("Verdict")).to_contain_text("Invalid")
    page.go_back()
    expect(listed).to_have_count(1)

    with page.expect_download() as download:
        page.get_by_role("link", name="Download JSONL").click()
    assert download.value.suggested_filename == "tasks.jsonl"
    saved = rows(download.value.path().read_text())
    assert [row["id"] for row in saved] == ["al-000", "clamp", "echo"]


def test_after_back_the_filters_and_the_list_agree_with_the_address(page, address):
    page.goto("about:blank")
    page.goto(f"{address}/index.html")
    listed = page.locator("#list tbody tr:visible")
    page.get_by_role("link", name="reference-fails").click()
    expect(listed).to_have_count(1)
    page.go_back()
    expect(listed).to_have_count(100)
    expect(page.get_by_role("combobox", name="Finding")).to_have_value("")

    page.get_by_role("combobox", name="Verdict").select_option("valid")
    page.get_by_role("link", name="Skip to the content").press("Enter")
    listed.get_by_role("link").first.click()
    page.go_back()
    chosen = page.get_by_role("combobox", name="Verdict").input_value()
    expect(listed).to_have_count({"valid": 3, "": 100}[chosen])


def test_markup_in_a_statement_a_test_id_and_an_output_stays_text(page, site):
    page.goto((site / "tasks/clamp.html").as_uri())
    expect(page.locator("#statement strong")).to_have_text("upper")
    expect(page.locator("#statement")).to_contain_text(MARKUP)
    expect(page.locator("#proof tbody th").last).to_contain_text(f"test_high[{MARKUP}]")
    output = page.locator("#runs pre").first
    expect(output).to_be_hidden()
    page.locator("#runs summary").first.press("Enter")
    expect(output).to_be_visible()
    expect(output).to_contain_text(f"printed: {MARKUP}")
    expect(page.locator("script, main img")).to_have_count(0)
    assert page.title() == f"Clamp · {MARKUP}"


def test_evidence_comes_first_keeps_its_lines_and_fits_a_phone(page, site):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((site / "tasks/clamp.html").as_uri())
    shown = page.locator(".line + .survivor .evidence, .line + .survivor + .survivor .evidence")
    assert shown.all_inner_texts() == [f"Then {one}" for one in EVIDENCE]
    assert shown.evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")
    assert all(one.bounding_box()["x"] + one.bounding_box()["width"] <= 360 for one in shown.all())


def test_no_page_is_wider_than_a_phone(page, site):
    page.set_viewport_size({"width": 340, "height": 700})
    for name in ("index", "tasks/clamp", "tasks/broken", "tasks/echo", "tasks/al-000"):
        page.goto((site / f"{name}.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 340, name


@pytest.fixture(scope="module")
def practice(tab, runtimes, tmp_path_factory):
    need("npm")
    folder = tmp_path_factory.mktemp("practice")
    bank(folder / "tasks", {"testCases": CASES, "solution": RIGHT})
    verified(folder, runtimes("auto"), "limits.test_seconds = 3")
    run("report", folder / "tasks", "-o", folder / "site", "--practice")
    with serving(folder) as server:
        yield folder, f"{server}/site/tasks"


def attempt(page, source):
    """The status of each case."""
    page.get_by_label("Your solution").fill(source)
    page.get_by_label("Your solution").press("Control+Enter")
    expect(page.locator("#outcome")).to_contain_text("passed")
    return page.locator("#results .status").all_text_contents()


@pytest.mark.slow
def test_the_browser_stops_an_endless_loop_and_agrees_with_cpython(page, practice):
    """One story, since Python takes seconds to start."""
    folder, address = practice
    page.goto(f"{address}/al-000.html")
    expect(page.get_by_label("Your solution")).to_have_value("def f(x):\n    pass")
    expect(page.locator("#reference .code")).to_be_hidden()

    assert attempt(page, "def f(x):\n    print('hi')\n    return x") == ["fail"] * 3
    facts = page.locator("#results li").nth(1).locator("dt, dd").all_text_contents()
    assert dict(zip(facts[::2], facts[1::2], strict=True)) == {
        "Input": f"f({BIG})",
        "Actual": str(BIG),
        "Expected": f'{{"1": [{BIG}, None]}}',
        "Printed": "hi\n",
    }
    expect(page.locator("#results li").last).to_contain_text(MARKUP)

    sources = [
        f"def f(x):\n    return {{1: [x - 1 if x == {BIG} else x, None]}}",
        "def f(x):\n    return {1: 0, '1': [x, None]}",
        "def f(x):\n    return {1: {x}}",
        "def f(x):\n    return f(x)",
        "def f(x):\n    raise SystemExit",
        "def f(x:",
    ]
    with canonset.Grader() as grader:
        for source in sources:
            graded = grader.grade_completion(folder / "tasks/bank.jsonl", source)
            assert attempt(page, source) == [test.status for test in graded.tests], source

    endless = f"{RIGHT} if x == 1 else spin()\ndef spin():\n    while True: print('more')"
    assert attempt(page, endless) == ["pass", "timeout", "not run"]
    assert attempt(page, RIGHT) == ["pass"] * 3
    expect(page.locator("#outcome")).to_have_text("3 of 3 passed")

    golden = test_compare.SAME + test_compare.DIFFERENT
    here = [(compare.equal(a, b), compare.equal(b, a)) for a, b in golden]
    attempt(page, f"{golden_cases_as_source()}\n{RIGHT}")
    expect(page.locator("#results dd")).to_have_text(f"emscripten {here}")
    [copy] = (folder / "site").rglob("compare.py")
    assert copy.read_bytes() == Path(compare.__file__).read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pyodide.asm.wasm", "python_stdlib.zip", "pyodide.js"])
def test_the_editor_says_when_python_does_not_arrive(tab, practice, name):
    page, (folder, address) = tab[0], practice
    file = folder / "site/assets/pyodide" / name
    aside = file.rename(folder / name)
    try:
        with page.context.browser.new_page() as uncached:
            uncached.goto(f"{address}/al-000.html")
            uncached.get_by_role("button", name="Run the cases").click()
            expect(uncached.locator("#outcome")).to_contain_text("Python did not load")
            expect(uncached.locator("#results li")).to_have_count(0)
            expect(uncached.get_by_role("button", name="Stop")).to_be_hidden()
    finally:
        aside.rename(file)


def test_an_older_tab_does_not_overwrite_a_newer_draft(tab, practice):
    with tab[0].context.browser.new_context() as window:
        older, newer = window.new_page(), window.new_page()
        for page in (older, newer):
            page.goto((practice[0] / "site/tasks/al-000.html").as_uri())
        newer.get_by_label("Your solution").fill("an hour of work")
        expect(older.get_by_label("Your solution")).to_have_value("an hour of work")
        older.get_by_label("Your solution").press("End")
        older.keyboard.type("!")
        newer.reload()
        expect(newer.get_by_label("Your solution")).to_have_value("an hour of work!")


def golden_cases_as_source():
    statements = map(ast.unparse, ast.parse(Path(test_compare.__file__).read_text()).body)
    tables = [s for s in statements if s.startswith(("class Agreeable", "SAME =", "DIFFERENT ="))]
    answers = "[(equal(a, b), equal(b, a)) for a, b in SAME + DIFFERENT]"
    imports = f"import math, sys\nfrom {compare.__name__} import equal"
    return "\n".join([imports, *tables, f"print(sys.platform, {answers})"])


def test_the_editor_indents_keeps_its_draft_and_lets_the_keyboard_out(page, practice):
    page.goto((practice[0] / "site/tasks/al-000.html").as_uri())
    editor = page.get_by_label("Your solution")
    editor.fill("if x:")
    for key in ("Enter", "Tab", "y", "Escape", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Run the cases")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_contain_text("only from a server")
    page.reload()
    expect(editor).to_have_value("if x:\n        y")
    page.get_by_role("button", name="Start again").click()
    expect(editor).to_have_value("def f(x):\n    pass")
