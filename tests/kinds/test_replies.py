import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import diff

from canonset.kinds.answers import files_of
from canonset.kinds.function.completions import Stub
from canonset.kinds.stdio.java import entry_point
from canonset.kinds.stdio.submissions import candidate_of
from canonset.model.answer import Answer
from canonset.model.config import Settings
from canonset.model.tree import File
from canonset.patches import PatchError

STARTER = 'def area(w, h):\n    """The area."""\n'
STUBS = [Stub("area", STARTER), Stub("area", STARTER, STARTER)]
FUNCTION = "def area(w, h):\n    size = w * h\n    return size\n"
DRAFT = "def area(w, h):\n    # A longer attempt, which is wrong.\n    return w + h\n"
PROGRAM = "def twice(n):\n    return 2 * n\nprint(twice(int(input())))\n"
CPP = '#include <cstdio>\nint main() {\n  int n; scanf("%d", &n);\n}\n'
START = {"f": File(b"a\n"), "g": File(b"b\n")}


def fenced(code, info="python", marks="```"):
    return f"{marks}{info}\n{code}{marks}\n"


def indented(text, margin):
    return "".join(margin + line for line in text.splitlines(True))


def area_by(stub, reply):
    code, _ = stub.source_of(Answer("completion", reply.encode()))
    exec(code, names := {})
    return names["area"](3, 5) if "area" in names else None


def program_in(reply, language=""):
    candidate = candidate_of(Answer("completion", reply.encode(), language), {}, Settings())
    return candidate.name, candidate.files[candidate.name].data.decode().strip()


def patched_by(reply):
    files, _ = files_of(Answer("patch", reply.encode()), START)
    return {path: file.data.decode() for path, file in files.items()}


# Each takes the final code, a draft, and the name of their language.
LAYOUTS = [
    lambda final, draft, tag: f"First:\n{fenced(draft, tag)}No, it's:\n{fenced(final, tag)}",
    lambda final, draft, tag: fenced(draft, tag) + fenced(final, ""),
    lambda final, draft, tag: f"```{tag}\n{draft}```{tag}\n{final}",
    lambda final, draft, tag: f"<think>\n```{tag}\n{draft}</think>\n{final}",
    lambda final, draft, tag: f"{fenced(draft, tag)}It's so.</think>Here's:\n{fenced(final, tag)}",
    lambda final, draft, tag: f"{fenced(final, tag)}<thinking>\n{fenced(draft, tag)}",
    lambda final, draft, tag: f"{fenced(final, tag)}[THINK]{fenced(draft, tag)}[/THINK]",
    lambda final, draft, tag: f"I skip `<think>` tags.\n{fenced(final, tag)}",
    lambda final, draft, tag: f"{final}```\nRun it:\n{fenced('python main.py < in', 'sh')}",
    lambda final, draft, tag: fenced(final, tag, "~~~"),
    lambda final, draft, tag: fenced(final, f'{tag.title()} title="x"', "`````"),
    lambda final, draft, tag: f"1. Code:\n{indented(fenced(final, tag), '    ')}2. Done.",
    lambda final, draft, tag: indented(fenced(draft, tag) + fenced(final, tag), "> "),
    lambda final, draft, tag: f"[PYTHON]\n{final}[/PYTHON]\n[TESTS]\nassert f(1)\n[/TESTS]",
    lambda final, draft, tag: f"Like so:\n<code>\n{final}</code>\n",
    lambda final, draft, tag: f"Here it is: {fenced(final, tag)}",
    lambda final, draft, tag: f" {fenced(final, tag)}",
    lambda final, draft, tag: f"<answer>{fenced(final, tag)[:-1]}</answer>",
    lambda final, draft, tag: fenced(final, tag).replace("\n", "\r\n"),
]
ASIDES = [
    "That's all; it takes O(1) time.\n",
    "### Notes\n- It doesn't overflow.\n",
    fenced("3 5\n", ""),
    fenced("15\n", "text"),
    fenced("pip install x && python main.py\n", "bash"),
    fenced("<project>\n</project>\n", "xml"),
    fenced("read the input, multiply, print and return it\n", ""),
    fenced("print(area(2, 2))\n"),
    fenced("from solution import area\n\ndef test_it():\n    assert area(1, 1) == 1\n"),
    fenced(">>> area(1, 2)\n2\n"),
    fenced(STARTER + "    pass\n"),
    fenced("    return size\n"),
    fenced("print(twice(int(input())))\n"),
]
asides = st.lists(st.sampled_from(ASIDES[:-2]), max_size=3).map("".join)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_final_code_is_taken_however_the_reply_is_laid_out(layout):
    for stub in STUBS:
        assert area_by(stub, layout(FUNCTION, DRAFT, "python")) == 15
        assert area_by(stub, layout(DRAFT, FUNCTION, "python")) == 8
        assert area_by(stub, layout("    return w * h\n", DRAFT, "python")) == 15
    assert program_in(layout(PROGRAM, "print(input())\n", "py")) == ("main.py", PROGRAM.strip())
    assert program_in(layout(CPP, CPP + "// old\n", "cpp")) == ("main.cpp", CPP.strip())
    final, draft = (diff("f", "a\n", new).decode() for new in ("final\n", "draft\n"))
    assert patched_by(layout(final, draft, "diff")) == {"f": "final\n", "g": "b\n"}


@settings(max_examples=60)
@given(asides, st.lists(st.sampled_from(ASIDES), max_size=4).map("".join))
def test_nothing_around_a_solution_displaces_it(before, after):
    assert area_by(STUBS[0], before + fenced(FUNCTION) + after) == 15
    assert program_in(before + fenced(PROGRAM) + after) == ("main.py", PROGRAM.strip())
    assert program_in(before + fenced(CPP, "c++17") + after, "cpp") == ("main.cpp", CPP.strip())


@pytest.mark.parametrize("reply", [f"<think>\n{fenced(FUNCTION)}", f"{fenced(FUNCTION)}</think>"])
def test_code_that_is_only_in_the_thinking_is_no_answer(reply):
    assert [area_by(stub, reply) for stub in STUBS] == [None, None]


def test_a_final_answer_with_a_syntax_error_does_not_fall_back_on_the_draft():
    with pytest.raises(SyntaxError):
        area_by(STUBS[0], fenced(FUNCTION) + fenced("def area(w, h):\n    return (w *\n", ""))
    assert program_in(fenced(PROGRAM) + fenced("print(input()\n", ""))[1] == "print(input()"


@pytest.mark.parametrize(
    "reply",
    [
        " " + FUNCTION,
        " import math\n" + FUNCTION,
        " return w * h",
        "     size = w * h\n    return size",
        "   size = w * h\n    return size",
        "size = w * h\n    return size",
        "return w * h",
        fenced("size = w * h\nreturn size\n"),
        "```python\ndef area(w, h):\n    return w * h```",
        fenced('def area(w, h):\n    """Unclosed\n') + fenced(STARTER + "    return w * h\n"),
    ],
)
def test_slips_of_layout_are_mended(reply):
    assert [area_by(stub, reply) for stub in STUBS] == [15, 15]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ('HELP = """\n```sh\nrun\n```\n<think>\n</think>\n"""\n' + PROGRAM, "main.py"),
        ('print(input().split("</think>")[-1].strip("```"))  # </think>\n', "main.py"),
        ("/*\n```\n1 2\n```\n*/\n" + CPP, "main.cpp"),
        (CPP + 'auto s = R"x(\n```\n)x";\n', "main.cpp"),
    ],
)
def test_fences_and_tags_in_the_codes_own_strings_are_code(code, name):
    assert program_in(code) == program_in(fenced(code, "")) == (name, code.strip())


@pytest.mark.parametrize(
    "layout", ["{}<|endoftext|>", "{}</s>\n", "Here is the code:\n\n{}\n\nThat's all it takes."]
)
def test_an_end_token_or_a_sentence_beside_bare_code_is_left_out(layout):
    assert [area_by(stub, layout.format(FUNCTION.strip())) for stub in STUBS] == [15, 15]
    assert program_in(layout.format(PROGRAM.strip())) == ("main.py", PROGRAM.strip())


@pytest.mark.parametrize(
    "remark",
    [
        fenced("def area(w, h):\n    size = w * h\n    ...\n"),
        fenced("def area(w, h):\n    size = w * h\n    # ... as before\n"),
        fenced("def area(w, h):\n    multiply the two sides\n", "text"),
        fenced("if w < 0:\n    return 0\n"),
    ],
)
def test_a_remark_on_a_function_does_not_displace_it(remark):
    assert [area_by(stub, fenced(FUNCTION) + remark) for stub in STUBS] == [15, 15]


def test_a_final_answer_needs_no_fence_and_may_be_an_import():
    bare = f"No, this is better:\n\n{DRAFT}\nThat is all.\n"
    assert area_by(STUBS[0], fenced(FUNCTION) + bare) == 8
    assert area_by(STUBS[0], fenced(DRAFT) + fenced("from operator import mul as area\n")) == 15


def test_a_comment_about_input_does_not_make_a_program():
    generator = "import random\n# Make an input.\nprint(random.randint(1, 9))  # for stdin\n"
    assert program_in(fenced(PROGRAM) + fenced(generator))[1] == PROGRAM.strip()


def test_a_final_answer_that_only_loses_a_line_is_still_final():
    final = FUNCTION.replace("    return size\n", "")
    assert area_by(STUBS[0], fenced(FUNCTION) + fenced(final)) is None


def test_a_named_language_picks_its_own_block():
    reply = fenced(CPP, "cpp") + fenced(PROGRAM)
    assert [program_in(reply, name)[0] for name in ("", "c++")] == ["main.py", "main.cpp"]
    with pytest.raises(PatchError, match='"cobol" is no known language'):
        program_in(fenced("STOP RUN.\n", "cobol"))


def test_a_reply_may_be_utf_16():
    answer = Answer("completion", fenced(FUNCTION).encode("utf-16"))
    assert STUBS[0].source_of(answer)[0] == FUNCTION


def test_a_diff_may_come_in_one_block_for_each_file_and_hold_fences_and_tags():
    text = "```\n</think>\n<think>\n"
    blocks = [fenced(diff(*edit).decode(), "diff") for edit in [("f", "a\n", text), ("g", "b\n", "c\n")]]  # fmt: skip  # noqa: E501
    assert patched_by("And:\n".join(blocks)) == {"f": text, "g": "c\n"}
    with pytest.raises(PatchError, match="outside its thinking"):
        patched_by("<think>\n" + blocks[1])


MAIN = "public static void main(String[] words) {}"


@pytest.mark.parametrize(
    ("source", "name", "main"),
    [
        (f"// public class Old {{\nclass A {{ {MAIN} }}", "A", "A"),
        (f'class A {{ String s = "public class B {{"; char c = \'{{\'; }} class C {{ {MAIN} }}', "C", "C"),  # noqa: E501
        (f'class A {{ String s = """\npublic class B {{\n"""; {MAIN} }}', "A", "A"),
        (f"package a.b;\n  public final class A {{ {MAIN} }}", "A", "a.b.A"),
        (f"public class Tool {{ Object c = Tool.class; }} class Run {{ {MAIN} }}", "Tool", "Run"),
        (f"class A {{ public static class B {{ {MAIN} }} }}", "A", "A$B"),
        (f"class Demo {{ {MAIN} }} public record R(int n) {{ {MAIN} }}", "R", "R"),
        ("class A { void main(int n) {} } enum B { ; static public void main(String w[]) {} }", "B", "B"),  # noqa: E501
    ],
)  # fmt: skip
def test_a_java_programs_file_name_and_main_class(source, name, main):
    assert entry_point(source) == (name, main)


PIECES = [
    *("```", "```python", "~~~", "\n", " ", '"""', "'", '"', "\\", "/*", "*/", 'R"(', "#", "\0"),
    *("<think>", "</think>", "<answer>", FUNCTION, "@@ -1 +1 @@\n", "--- a/f\n+++ b/f\n", "{"),
]


def read_in_every_way(reply):
    """What was taken as the program."""
    STUBS[1].source_of(Answer("completion", reply.encode()))
    entry_point(reply)
    with contextlib.suppress(PatchError):
        patched_by(reply)
    return program_in(reply, "c")[1]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_reply_gives_a_part_of_itself(reply):
    assert all(line.strip() in reply for line in read_in_every_way(reply).split("\n"))
