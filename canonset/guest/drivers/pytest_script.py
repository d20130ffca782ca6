"""The tests that `pytest_rehearsal` runs. They use the features that most tasks' tests use."""

import unittest

import pytest


def test_passes() -> None:
    assert sorted([2, 1]) == [1, 2]


@pytest.mark.parametrize("wanted", [[1, 2], "text", {"key": 1}])
def test_fails(wanted: object) -> None:
    assert wanted == type(wanted)()


def test_does_not_raise() -> None:
    with pytest.raises(ValueError, match="text"):
        int("1")


class Case(unittest.TestCase):
    def test_fails(self) -> None:
        self.fail()
