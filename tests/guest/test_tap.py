"""Reading TAP, as ava, tap, tape and QUnit write it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset.guest.drivers import tap


def statuses(text):
    return [(one["id"], one["status"]) for one in tap.read(text, "f")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "\ufeffok 1 - a # time=3ms\r\n    not ok 1 - inner\r\nnot ok 2 - b\r\n"
            "not ok 3 - c # TODO\r\nok 4 - d # SKIP why\r\n1..4\r\n",
            {"f::a": "pass", "f::b": "fail", "f::c": "skip", "f::d": "skip"},
        ),
        (
            "# a\nok 1 equal\nnot ok 2 equal\nok 3 equal\n# b\nok 4 equal\n1..4\n# tests 4",
            {"f::a": "fail", "f::b": "pass"},
        ),
        ("# a\nok 1 equal\n# b\nok 2 equal\n", {"f::a": "pass", "f": "error"}),
        (
            "not ok 1 - Error\nnot ok 2 - f exited with a non-zero exit code: 1\n1..2",
            {"f": "error"},
        ),
        ("1..1\nok 1 - a\nBail out! No disk", {"f::a": "pass", "f": "error"}),
        ("", {"f": "error"}),
        ("1..2\nnot ok 1 a\n# `false' failed\nok 2 b", {"f::a": "fail", "f::b": "pass"}),
        ("not ok 1 a\n# a remark\nok 2 b\n1..2", {"f::a": "fail", "f::b": "pass"}),
    ],
)
def test_a_report_gives_its_tests_and_an_error_unless_it_is_whole(text, expected):
    assert statuses(text) == list(expected.items())


@given(st.lists(st.booleans(), min_size=1), st.data())
def test_a_report_that_is_cut_short_is_never_taken_for_a_whole_one(passes, data):
    lines = [f"{'' if ok else 'not '}ok {n} - t{n}" for n, ok in enumerate(passes, 1)]
    lines.insert(data.draw(st.sampled_from([0, len(lines)])), f"1..{len(passes)}")
    assert [status == "pass" for _, status in statuses("\n".join(lines))] == passes
    kept = data.draw(st.integers(0, len(lines) - 1))
    assert statuses("\n".join(lines[:kept]))[-1] == ("f", "error")
