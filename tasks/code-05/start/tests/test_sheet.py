import pytest

from cells import Sheet, UnknownCellError


def test_formulas_follow_their_inputs():
    sheet = Sheet()
    sheet.define("area", lambda read: read("side") ** 2)
    sheet.set("side", 3)
    assert sheet.get("area") == 9
    sheet.set("side", 4)
    assert sheet.get("area") == 16


def test_removed_cells_are_unknown():
    sheet = Sheet()
    sheet.set("a", 1)
    assert sheet.get("a") == 1
    sheet.remove("a")
    sheet.remove("a")
    with pytest.raises(UnknownCellError) as caught:
        sheet.get("a")
    assert caught.value.name == "a"


def test_a_constant_may_be_a_function_or_an_exception():
    sheet = Sheet()
    for value in [len, ValueError("only a value"), None]:
        sheet.set("a", value)
        assert sheet.get("a") is value
