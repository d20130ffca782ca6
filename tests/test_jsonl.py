import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset import jsonl
from canonset.model import text

ROWS = '{"a":"é\u2028"}\n\n{"b":null}\n'
SAVED_AS = {
    "clean": ROWS.encode(),
    "crlf": ROWS.replace("\n", "\r\n").encode(),
    "marked": ROWS.encode("utf-8-sig"),
    "every line marked": b"".join(f"{line}\n".encode("utf-8-sig") for line in ROWS.split("\n")),
    "utf-16le": f"\ufeff{ROWS}".encode("utf-16-le"),
    "utf-16be": f"\ufeff{ROWS}".encode("utf-16-be"),
    "gzipped utf-16": gzip.compress(ROWS.encode("utf-16")),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "rows").write_bytes(SAVED_AS[form])
    lines = jsonl.read(tmp_path / "rows", json.loads)
    assert [(one.number, one.value) for one in lines] == [(1, {"a": "é\u2028"}), (3, {"b": None})]


def test_a_broken_line_is_named_and_the_rest_are_read(tmp_path):
    (tmp_path / "rows").write_bytes(b'{"a"\n"caf\xe9"\n' + b"[" * 100_000 + b"\nnull\n7")
    lines = jsonl.read(tmp_path / "rows", json.loads)
    assert [(line.number, line.value, line.problem) for line in lines] == [
        (1, None, "is not valid JSON: Expecting ':' delimiter at column 5"),
        (2, None, "is not UTF-8; save the file as UTF-8"),
        (3, None, "is nested too deeply"),
        (4, None, ""),
        (5, 7, ""),
    ]


@given(st.lists(st.dictionaries(st.text(), st.text())))
def test_written_rows_are_read_back_at_their_offsets(rows):
    file = io.BytesIO()
    jsonl.write(file, rows)
    data = file.getvalue()
    lines = list(jsonl.read_from(io.BytesIO(data), "rows", json.loads))
    assert len(data.decode().splitlines()) == len(rows)
    assert [line.value for line in lines] == rows
    assert [json.loads(data[line.end - len(line.text) : line.end]) for line in lines] == rows


@given(st.binary())
def test_bytes_that_are_not_text_survive_in_a_patch_or_a_case(data):
    assert text.to_utf8(b"x" + data) == b"x" + data
    assert text.to_utf8(b"\xef\xbb\xbf" + data) == data


def test_utf_16_that_was_cut_inside_a_character_still_reads():
    assert text.to_utf8("1 2\n".encode("utf-16")[:-1]) == "1 2\ufffd".encode()
