"""A large record's index is cached, and must never vouch for a row that has changed."""

import contextlib
import json
import os
import re

import pytest
from support import bank, cli, rows

from canonset.environments import cache
from canonset.errors import InputError
from canonset.model.row import Row
from canonset.record import Record

LONG = {"description": "Return twice x. " * 40_000}  # Two such rows make a large record.


@pytest.fixture
def record(here):
    bank(here, LONG, LONG | {"category": "Other"}, {})
    cli("verify", "bank.jsonl")
    return here / "samples.jsonl"


@pytest.fixture
def own_cache(record, tmp_path_factory, monkeypatch):
    """An empty cache, into which the record has then been indexed."""
    monkeypatch.setenv("CANONSET_CACHE", str(tmp_path_factory.mktemp("cache")))
    entries(record)
    [index] = cache.folder("records").iterdir()
    return index


def entries(path):
    with contextlib.closing(Record(path)) as record:
        return record.entries


def edit_unnoticed(path, old, new):
    """Change a file, but not its inode, its size or its date."""
    before, data = path.stat(), path.read_bytes()
    assert old in data
    assert len(old) == len(new)
    path.write_bytes(data.replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_verify_leaves_an_index_that_says_what_parsing_would(record, monkeypatch, tmp_path_factory):
    with monkeypatch.context() as patch:
        patch.setattr(Row, "model_validate_json", lambda _: pytest.fail("a row was parsed"))
        cached = entries(record)
    monkeypatch.setenv("CANONSET_CACHE", str(tmp_path_factory.mktemp("cache")))
    assert cached == entries(record)


def test_a_row_that_lost_its_proof_is_verified_again(record):
    edit_unnoticed(record, b'"reference":["pass","pass"]', b'"reference":["pass","fail"]')
    assert "(2 unchanged, not run)" in cli("verify", "bank.jsonl", "--changed").stdout
    assert "(3 unchanged, not run)" in cli("verify", "bank.jsonl", "--changed").stdout


def test_a_broken_or_repeated_row_is_still_refused(record, own_cache):
    whole = record.read_bytes()
    edit_unnoticed(record, b'"verdict":"valid"', b'"verdict":"vapid"')
    with pytest.raises(InputError, match=r"samples\.jsonl:1: not a row"):
        entries(record)
    record.write_bytes(whole + whole)
    with pytest.raises(InputError, match=r"samples\.jsonl:4: a second row"):
        entries(record)


def test_a_damaged_or_unwritable_index_only_costs_time(record, own_cache):
    right = entries(record)
    edit_unnoticed(own_cache, b"sha256:", b"sha512:")
    assert entries(record) == right
    own_cache.unlink()
    own_cache.parent.rmdir()
    own_cache.parent.touch()
    assert entries(record) == right


def test_the_index_forgets_rows_that_are_gone_or_replaced(record, own_cache):
    record.write_bytes(b"".join(record.read_bytes().splitlines(True)[:2]))
    edit_unnoticed(record, b'"checked_at":"2', b'"checked_at":"1')
    entries(record)
    kept = json.loads(cache.read_checked(own_cache))
    assert sorted(name for name, *_ in kept.values()) == ["al-000", "al-001"]


def test_unchanged_problems_are_reported_as_a_full_run_reports_them(here):
    def said(*flags):
        printed = cli("verify", "bank.jsonl", *flags, status=1).stdout
        return re.sub(r"( \(\d unchanged, not run\))?, in .* s", "", printed)

    unseeded = "import random\ndef f(x):\n    return 2 * x + 0 * random.random()"
    wrong = "def f(x):\n    return x"
    bank(here, LONG | {"category": "Z"}, {"solution": unseeded}, {"solution": wrong}, LONG)
    first = said()
    assert "unseeded-random" in first
    assert said("--changed", "--prune") == first
    assert said("--changed", "--junit", "junit.xml") == first
    assert rows(said("--changed", "--json")) == rows((here / "samples.jsonl").read_text())
    assert len(entries(here / "samples.jsonl")) == 4
