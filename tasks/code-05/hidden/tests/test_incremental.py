import pytest

from cells import CycleError, Sheet, UnknownCellError


class Watched:
    """A sheet whose formulas log their runs."""

    def __init__(self, **constants):
        self.sheet = Sheet()
        self.log = []
        self.set(**constants)

    def set(self, **constants):
        for name, value in constants.items():
            self.sheet.set(name, value)

    def define(self, name, formula):
        def logged(read):
            self.log.append(name)
            assert len(self.log) < 500, "formulas ran far too often"
            return formula(read)

        self.sheet.define(name, logged)

    def get(self, name):
        """Return the value, and the sorted names of the formulas run since the last call."""
        value = self.sheet.get(name)
        ran, self.log = sorted(self.log), []
        return value, ran

    def error(self, name, kind):
        with pytest.raises(kind) as caught:
            self.sheet.get(name)
        ran, self.log = sorted(self.log), []
        return caught.value, ran


def fallback(name, kind):
    def formula(read):
        try:
            return read(name)
        except kind:
            return "fallback"

    return formula


def test_edits_run_nothing():
    w = Watched(x=1)
    w.define("a", lambda read: read("x"))
    w.define("b", lambda read: read("a"))
    assert w.get("a") == (1, ["a"])
    w.set(x=2)
    w.sheet.remove("x")
    w.define("x", lambda read: 3)
    assert w.log == []


def test_type_is_part_of_a_value():
    w = Watched()
    w.define("copy", lambda read: read("x"))
    w.define("text", lambda read: repr(read("copy")))
    for value in [1, 1.0, True]:
        w.set(x=value)
        assert w.get("text") == (repr(value), ["copy", "text"])


def test_shared_cell_runs_once():
    w = Watched(x=1, y=10)
    w.define("base", lambda read: read("x"))
    w.define("left", lambda read: read("base") + read("base"))
    w.define("right", lambda read: read("base") + read("y"))
    w.define("top", lambda read: read("left") + read("right"))
    assert w.get("top") == (13, ["base", "left", "right", "top"])
    assert w.get("top") == (13, [])
    w.set(y=20)
    assert w.get("top") == (23, ["right", "top"])
    w.set(x=2)
    assert w.get("left") == (4, ["base", "left"])
    assert w.get("top") == (26, ["right", "top"])


def test_equal_result_stops_the_change():
    w = Watched(x=1)
    w.define("parity", lambda read: [read("x") % 2])
    w.define("label", lambda read: "odd" if read("parity")[0] else "even")
    w.get("label")
    w.set(x=3)
    assert w.get("label") == ("odd", ["parity"])
    w.set(x=4)
    assert w.get("label") == ("even", ["label", "parity"])


def test_change_and_change_back():
    w = Watched(x=1)
    w.define("a", lambda read: read("x") + 1)
    w.define("b", lambda read: read("a") + 1)
    w.get("b")
    w.set(x=5)
    w.set(x=1)
    assert w.get("b") == (3, [])
    w.set(x=5)
    assert w.get("a") == (6, ["a"])
    w.set(x=1)
    assert w.get("b") == (3, ["a"])


def test_redefining_a_cell():
    w = Watched(a=2)
    w.define("b", lambda read: read("a") * 10)
    w.get("b")
    w.define("a", lambda read: 1 + 1)
    assert w.get("b") == (20, ["a"])
    w.sheet.remove("a")
    w.set(a=2)
    assert w.get("b") == (20, [])

    def formula(read):
        w.log.append("a")
        return 3

    w.sheet.define("a", formula)
    assert w.get("b") == (30, ["a", "b"])
    w.sheet.define("a", formula)
    assert w.get("b") == (30, ["a"])


def test_branch_not_taken_is_not_run():
    w = Watched(n=2, spare=0)
    w.define("inverse", lambda read: 1 / read("n"))
    w.define("nonzero", lambda read: read("n") != 0)
    w.define("safe", lambda read: read("inverse") if read("nonzero") else read("spare"))
    assert w.get("safe") == (0.5, ["inverse", "nonzero", "safe"])
    w.set(n=0)
    assert w.get("safe") == (0, ["nonzero", "safe"])
    w.define("inverse", lambda read: "unused")
    assert w.get("safe") == (0, [])
    w.set(spare=7)
    assert w.get("safe") == (7, ["safe"])


def test_errors_are_remembered():
    w = Watched(n=0)
    w.define("inverse", lambda read: 1 / read("n"))
    w.define("top", lambda read: read("inverse"))
    first, ran = w.error("top", ZeroDivisionError)
    assert ran == ["inverse", "top"]
    w.set(unrelated=1)
    assert w.error("top", ZeroDivisionError) == (first, [])
    w.set(n=0.0)
    second, ran = w.error("top", ZeroDivisionError)
    assert second is not first
    assert ran == ["inverse", "top"]
    w.set(n=4)
    assert w.get("top") == (0.25, ["inverse", "top"])


def test_caught_error_is_a_read():
    w = Watched(table={"key": None})
    w.define("lookup", lambda read: read("table")["key"])
    w.define("top", fallback("lookup", KeyError))
    assert w.get("top") == (None, ["lookup", "top"])
    w.set(table={})
    assert w.get("top") == ("fallback", ["lookup", "top"])
    w.set(unrelated=1)
    assert w.get("top") == ("fallback", [])
    w.set(table={"key": None})
    assert w.get("top") == (None, ["lookup", "top"])


def test_absent_cell_is_a_read():
    w = Watched()
    w.define("top", fallback("option", UnknownCellError))
    assert w.get("top") == ("fallback", ["top"])
    w.set(unrelated=1)
    assert w.get("top") == ("fallback", [])
    w.set(option=None)
    assert w.get("top") == (None, ["top"])
    w.sheet.remove("option")
    assert w.get("top") == ("fallback", ["top"])


def test_cycle_names_only_the_loop():
    w = Watched()
    w.define("entry", lambda read: read("a"))
    w.define("aside", lambda read: 1)
    w.define("a", lambda read: read("aside") + read("b"))
    w.define("b", lambda read: read("c"))
    w.define("c", lambda read: read("a"))
    w.define("self", lambda read: read("self"))
    assert w.error("entry", CycleError)[0].path == ["a", "b", "c", "a"]
    assert w.error("c", CycleError)[0].path == ["c", "a", "b", "c"]
    assert w.error("self", CycleError)[0].path == ["self", "self"]
    assert w.get("aside") == (1, [])


def test_cycle_comes_and_goes():
    w = Watched(loop=False)
    w.define("a", lambda read: read("b") + 1)
    w.define("b", lambda read: read("a") if read("loop") else 1)
    assert w.get("a")[0] == 2
    w.set(loop=True)
    assert w.error("a", CycleError)[0].path == ["a", "b", "a"]
    assert w.error("b", CycleError)[0].path == ["b", "a", "b"]
    w.set(loop=False)
    assert w.get("a")[0] == 2


def test_reversed_dependency_is_not_a_cycle():
    w = Watched(forward=True)
    w.define("a", lambda read: read("b") + 1 if read("forward") else 10)
    w.define("b", lambda read: 20 if read("forward") else read("a") + 1)
    assert w.get("a") == (21, ["a", "b"])
    w.set(forward=False)
    assert w.get("b") == (11, ["a", "b"])
    w.set(forward=True)
    assert w.get("a") == (21, ["a", "b"])


def test_long_chain():
    w = Watched(c0=0)
    for i in range(100):
        w.define(f"c{i + 1}", lambda read, i=i: read(f"c{i}") + 1)
    assert w.get("c100")[0] == 100
    w.set(c0=5)
    assert w.get("c100")[0] == 105


def test_ladder_of_shared_cells():
    w = Watched(a0=1, b0=1)
    for i in range(40):
        for side in "ab":
            w.define(f"{side}{i + 1}", lambda read, i=i: read(f"a{i}") + read(f"b{i}"))
    value, ran = w.get("a40")
    assert (value, len(ran)) == (2**40, 79)
    w.set(a0=2, b0=0)
    assert w.get("a40") == (2**40, ["a1", "b1"])
