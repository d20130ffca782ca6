"""Which wrong versions are made of a reference, and which are not worth making."""

import ast
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canonset import mutants
from canonset.model.tree import File
from canonset.mutants import ChangedFile, syntax


def change(new, old="", path="m.py"):
    return ChangedFile(path, textwrap.dedent(old).encode(), textwrap.dedent(new).encode())


def applied(mutant, one):
    return mutant.applied_to({one.path: File(one.new)})[one.path].data.decode()


def lines_after(one):
    """The line of each mutant, as the mutant has it."""
    made = mutants.mutated_lines(one)
    return {applied(m, one).split("\n")[m.lines.start - 1].strip() for m in made}


def hunks(before, after):
    trees = ({path: File(text.encode()) for path, text in one.items()} for one in (before, after))
    return mutants.reverted_hunks(mutants.changes(*trees, lambda path: "test" in path))


def test_each_kind_of_slip_is_made_in_python():
    code = """
        def f(xs, n):
            if n < 12 and n not in xs:
                xs.append(max(n, 2) * 3)
                n += 1
            return not xs
    """
    assert lines_after(change(code)) == {
        *("if n <= 12 and n not in xs:", "if n < 11 and n not in xs:"),
        *("if n < 12 or n not in xs:", "if n < 12 and n in xs:", "if True:", "if False:"),
        *("xs.append(min(n, 2) * 3)", "xs.append(max(n, 3) * 3)", "xs.append(max(n, 2) + 3)"),
        *("xs.append(max(n, 2) * 4)", "pass", "n -= 1", "n += 2", "return xs"),
    }


@pytest.mark.parametrize("path", ["m.js", "m.mjs", "m.ts", "m.tsx"])
def test_each_kind_of_slip_is_made_in_javascript_and_typescript(path):
    code = "if (a === b || !c) {\n  n++;\n  throw x;\n}\nconst y = a >= 1n ? true : z ?? w;\n"
    assert lines_after(change(code, path=path)) == {
        *("if (a !== b || !c) {", "if (a === b && !c) {", "if (a === b || c) {"),
        *("if (true) {", "if (false) {", "n--;", ";"),
        *("const y = a > 1n ? true : z ?? w;", "const y = a >= 0n ? true : z ?? w;"),
        *("const y = true ? true : z ?? w;", "const y = false ? true : z ?? w;"),
        *("const y = a >= 1n ? false : z ?? w;", "const y = a >= 1n ? true : z && w;"),
    }


def test_only_changed_lines_are_mutated_and_indentation_is_no_change():
    old = "def f(a):\n    g(a + 1)\n"
    new = "def f(a):\n    with lock:\n        g(a + 1)\n    return a - b\n"
    assert lines_after(change(new, old)) == {"return a + b"}


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("m.py", '"""1 + 1"""\n# a < b\nx: Literal[1]\n__version__ = (1, 2)\n'),
        ("m.py", "logger.debug('%d', n + 1)\nassert n > 0\nerror = ValueError(n + 1)\n"),
        ("m.py", "if TYPE_CHECKING:\n    x = 1\nif __name__ == '__main__':\n    main(1)\n"),
        ("m.py", "@lru_cache(128)\ndef f():\n    x = g(timeout=5)\n"),
        ("m.py", "if sys.version_info < (3, 9):\n    n = 1\nif x:  # pragma: no cover\n    g()\n"),
        ("m.ts", "type A = 1 | 2;\ninterface B { n: 3 }\nlet c: true;\nconsole.warn(1 + 1);\n"),
        ("m.py", "def f():\n    return\n    g(1)\n"),
        ("m.c", "int f() { return 1 + 2; }\n"),
    ],
)
def test_what_no_fair_test_pins_down_is_left_alone(path, code):
    assert lines_after(change(code, path=path)) == set()


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("m.py", "def f(a, b):\n    return a if a > b else b\n"),
        ("m.py", "def f(x):\n    return -x if x < 0 else x\n"),
        ("m.py", "def f(x, best):\n    if x > best:\n        best = x\n"),
        ("m.py", "def f(x, hi):\n    if x > hi:\n        return hi\n    return x\n"),
        ("m.js", "function f(a, b) { if (a !== b) return a < b ? -1 : 1; }\n"),
        ("m.js", "function f(a, b) { if (a === b) return x; return a < b ? -1 : 1; }\n"),
    ],
)
def test_a_tie_that_cannot_matter_is_reversed_instead(path, code):
    kinds = {m.id.partition("-")[0] for m in mutants.mutated_lines(change(code, path=path))}
    assert "comparison" in kinds
    assert "boundary" not in kinds


def test_ids_differ_and_outlast_edits_elsewhere():
    code = "f(1, 1)\nf(1, 1)\n"
    ids = [m.id for m in mutants.mutated_lines(change(code))]
    assert len(set(ids)) == len(ids) == 6
    assert [m.id for m in mutants.mutated_lines(change(f"import os\n\n{code}"))] == ids


GAP = "".join(f"line_{n} = None\n" for n in range(8))


def test_each_hunk_is_reverted_alone():
    before = {"a.py": f"x = 1\n{GAP}y = 1\n"}
    after = {"a.py": f"x = 2\n{GAP}y = 2\n", "b.json": "[]"}
    reference = {path: File(text.encode()) for path, text in after.items()}
    assert [
        {path: file.data.decode() for path, file in hunk.applied_to(reference).items()}
        for hunk in hunks(before, after)
    ] == [
        after | {"a.py": f"x = 1\n{GAP}y = 2\n"},
        after | {"a.py": f"x = 2\n{GAP}y = 1\n"},
        {"a.py": after["a.py"]},
    ]


def test_edits_close_together_are_one_hunk_unless_a_definition_parts_them():
    code = "def f():\n    g({0})\n    h()\n    g({0})\n\ndef k():\n    g({0})\n"
    found = hunks({"m.py": code.format("a")}, {"m.py": code.format("b")})
    assert [hunk.lines for hunk in found] == [range(2, 5), range(7, 8)]


def test_a_result_is_dropped_where_nothing_else_would_show_it_unchecked():
    code = "def f(s):\n    return s.upper()\ndef g():\n    return None\n"
    assert lines_after(change(code)) == {"return None"}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("m.py", 'def f():\n    """Old."""\n    g()\n', "# New.\ndef f():\n    g()  # new\n"),
        ("m.py", "def f(a, b=1):\n    g('a')\n", 'def f(a: int, b: int = 1) -> None:\n g("a",)\n'),
        ("m.py", "import os\n__all__ = []\n", "import sys\n__all__ = ['f']\nlog.info('hi')\n"),
        ("m.py", "x = 1\ndef unused():\n    return 2\n", "x = 1\n"),
        (
            "m.py",
            "def f(a):\n    return [c for c in a]\n",
            "def f(a):\n    return [x for x in a]\n",
        ),
        ("m.ts", "function f(a) { g() }\n", "/** New. */\nfunction f(a: A): void { g(); }\n"),
        ("m.c", "x = 1; // old\n", "/* new */\nx = 1;\n"),
        ("CHANGES.rst", "old", "new"),
        ("docs/conf.py", "x = 1", "x = 2"),
        ("package.json", "{}", '{"version": "2"}'),
        ("test_m.py", "x = 1", "x = 2"),
    ],
)
def test_a_hunk_that_changes_no_behaviour_is_left_out(path, old, new):
    found = hunks({path: old}, {path: new, "a.py": "x = 1\n", "b.py": "x = 1\n"})
    assert [hunk.path for hunk in found] == ["a.py", "b.py"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if a:\n    f()\ng()\n", "if a:\n    f()\n    g()\n"),
        ("x = (1)\n", "x = (1,)\n"),
        ("def f(a):\n    return a\n", "def f(b):\n    return b\n"),
        ("def f(a, b):\n    return a\n", "def f(a, b):\n    return b\n"),
        ("def f():\n    return 1\n", "def f():\n    return 1.0\n"),
        ("def f():\n    a = 1; return locals()\n", "def f():\n    b = 1; return locals()\n"),
        ("x = a[1:]\n", "x = a[:1]\n"),
        ("x = 'a # b'\n", "x = 'a # c'\n"),
        ("class A(B):\n    x = 1\n    def f(self): g()\n", "class A(B):\n    x = 1\n"),
    ],
)
def test_a_small_hunk_that_changes_behaviour_is_kept(old, new):
    assert len(hunks({"m.py": old}, {"m.py": new, "a.py": "x = 1\n"})) == 2


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "0", "1", "0x1F", "1_000", "2.", ".5", "True", "'é<'", "max(a, 1)"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "({} < {})",
                "({}-{})",
                "({} and not {})",
                "({} if({})else a)",
                "[{} for a in a if {}]",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@given(EXPRESSIONS, EXPRESSIONS, st.sampled_from(["\n", "\r\n"]))
def test_every_python_mutant_parses_and_differs(first, second, end):
    code = f"def f(a):\n    while {first}: a += {second}\n    return a\n".replace("\n", end)
    one = ChangedFile("m.py", None, code.encode())
    trees = [ast.dump(ast.parse(applied(m, one))) for m in mutants.mutated_lines(one)]
    assert trees
    assert ast.dump(ast.parse(code)) not in trees


@given(st.binary(), st.binary(), st.sampled_from(["m.py", "m.js", "m.ts", "m.c"]))
def test_any_bytes_can_be_read(old, new, path):
    one = ChangedFile(path, old, new)
    for mutant in (*mutants.mutated_lines(one), *mutants.reverted_hunks([one, one])):
        assert 0 <= mutant.span[0] <= mutant.span[1] <= len(new)
    assert syntax.without_prose(path, new).count(b"\n") == new.count(b"\n")
