"""Finding vitest's in-source tests, and putting them into an answer."""

import random

import pytest

from canonset.runners.vitest_inline import blocks_in, with_tests_of

TRAPS = [b"'}'", b'"{"', b"`\n}\n`", b"f(/[}']/)", b"/* } */ 1", b"{ a: {} }", b"1 // don't }\n"]


def test_a_block_is_found_whole_whatever_braces_it_quotes():
    chance = random.Random(0)
    for _ in range(200):
        body = b"".join(b"  x = %s;\n" % trap for trap in chance.choices(TRAPS, k=4))
        block = b"if (import.meta.vitest) {\n%s}" % body
        assert blocks_in(b"let x = {};\n%s\nfunction f() {\n}\n" % block) == [block]


@pytest.mark.parametrize(
    "source",
    [
        b"import.meta.vitest?.test('a', f);\n",
        b"if (import.meta.vitest) {\n} else {\n}\n",
        b"if (import.meta.vitest) {\n}\nfunction f() {\n  if (import.meta.vitest) {}\n}\n",
    ],
)
def test_tests_in_another_form_are_not_claimed(source):
    assert blocks_in(source) == []


def test_the_answers_code_stays_and_its_tests_go():
    original = b"old();\nif (import.meta.vitest) {\n  theirs();\n}\n"
    edited = b"if (import.meta.vitest) {\n  mine();\n}\nfixed();\nimport.meta.vitest?.test();\n"
    merged = with_tests_of(original, edited)
    assert [word in merged for word in (b"fixed", b"theirs")] == [True, True]
    assert not any(word in merged for word in (b"old", b"mine", b"vitest?."))
