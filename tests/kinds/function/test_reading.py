"""Reading a bank, however it was saved or damaged."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import bank, cli, problem, rows, write

import canonset
from canonset.formats import bank as bank_format
from canonset.sources import Selection

PROBLEMS = [problem(0), problem(1, title="Doppelt so groß")]
LINES = "\n".join(json.dumps(one, ensure_ascii=False) for one in PROBLEMS)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("b.jsonl", f"\n{LINES}\n\n".replace("\n", "\r\n").encode("utf-8-sig")),
        ("b.jsonl", LINES.encode("utf-16")),
        ("b.jsonl.gz", gzip.compress(LINES.encode())),
        ("b.json", json.dumps(PROBLEMS).encode()),
        ("b.json.gz", gzip.compress(json.dumps(PROBLEMS, indent=2).encode("utf-8-sig"))),
    ],
    ids=range(5),
)
def test_a_bank_reads_the_same_however_it_was_saved(tmp_path, name, data):
    write(tmp_path, {"clean.jsonl": LINES.encode(), f"saved/{name}": data})
    clean, saved = (Selection([tmp_path / path]) for path in ("clean.jsonl", "saved"))
    assert [one.digest for one in saved] == [one.digest for one in clean]


@pytest.mark.parametrize("array", [False, True])
def test_a_broken_line_is_reported_by_number_and_the_rest_run(here, array):
    first, second = LINES.split("\n")
    lines = [first, '{"id": "al-5", ', "7", second]
    text = "[\n" + ",\n".join(lines) + "\n]" if array else "\n" + "\n".join(lines)
    write(here, {"bank.json": text.encode()})
    printed = rows(cli("verify", "bank.json", "--json", status=1).stdout)
    assert [printed[0]["verdict"], printed[-1]["verdict"]] == ["valid", "valid"]
    assert "line 3 of bank.json is not valid JSON" in printed[1]["findings"][0]["message"]
    assert len(canonset.read_record()) == 2


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["input", "expected", "tests"]), inner)
    ),
    max_leaves=6,
)
KEYS = [*problem(0), "checks", "canonical_solution", "test_list", "task_id", "prompt", "code"]


@given(st.dictionaries(st.sampled_from(KEYS), junk, max_size=4), st.integers(0, 400), st.booleans())
def test_any_row_and_any_cut_gives_findings_and_no_crash(tmp_path_factory, changes, cut, array):
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    whole = json.dumps(problem(1) | changes)
    lines = [json.dumps(problem(0)), whole, whole[:cut]]
    path.write_text("[\n" + ",\n".join(lines) if array else "\n".join(lines))
    tasks = list(Selection([path]))
    assert tasks[0].lint() == []
    assert all(one.digest and isinstance(one.lint(), list) for one in tasks)
    assert len(tasks) == bank_format.size(path)


def test_a_bank_whose_keys_are_all_misspelt_is_not_passed_over(here):
    bank(here, {})
    write(here, {"other.jsonl": '{"id": "al-009", "starter_code": "", "test_cases": []}'})
    assert 'rename "starter_code"' in cli("lint", ".", status=1).stdout
