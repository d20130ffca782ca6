"""Finding and replacing the test items of a Rust file."""

import random

import pytest

from canonset.runners.rust_source import parse, with_tests

# Each of these misleads a scanner that does not know one of Rust's tokens.
TRAPS = [
    r'let s = "} #[test] fn x() { \" \\";',
    'let s = r##"} "# #[cfg(test)] mod x { \\"##;',
    'let s = br"\\"; let r#fn = c"}";',
    "let c = ['}', '\\'', '\"', '\\u{7d}', 'é', '\\\\'];",
    "let b = b'{';",
    "'outer: loop { let x: &'static str = \"'\"; break 'outer }",
    '/* } /* " nested */ #[test] { */',
    "// } \" ' #[cfg(test)]\n",
]
CODE = [
    "pub fn NAME<'a>(x: &'a u8) -> A<{ 1 }> { BODY }",
    "/// A doc comment with } and #[test].\n#[cfg(not(test))] fn NAME() { BODY }",
    "const NAME: u8 = if true { BODY 1 } else { 2 };",
    "use NAME::{a, b};",
    '#[cfg(any(test, feature = "x"))] impl NAME { fn f() { BODY } }',
    "macro_rules! NAME { () => { BODY } }",
]
TESTS = [
    "#[test] fn NAME() { BODY }",
    "/** Doc. */ #[should_panic] # [ tokio::test(a = 1) ] async fn NAME() { BODY }",
    "#[cfg(test)] pub(crate) mod NAME { fn f() { BODY } }",
    "#[cfg(all(not(miri), test))] mod NAME;",
    "#[cfg(test)] use NAME::{a, b};",
    "mod NAME { #![cfg(test)] fn f() { BODY } }",
]


def some(chance, forms, prefix):
    return [
        form.replace("NAME", f"{prefix}{n}").replace("BODY", " ".join(chance.sample(TRAPS, 3)))
        for n, form in enumerate(chance.choices(forms, k=chance.randrange(5)))
    ]


def file_of(chance, *groups):
    items = [item for group in groups for item in group]
    chance.shuffle(items)
    return "\n".join(["//! A crate.\n#![allow(unused)]", *items]).encode()


def texts(source, are_tests):
    items = (item for item in parse(source).items if item.is_test == are_tests)
    return sorted(source[item.start : item.end].decode() for item in items)


def test_the_code_stays_the_answers_and_the_tests_become_the_tasks():
    chance = random.Random(15)
    for _ in range(300):
        code, tests = some(chance, CODE, "c"), some(chance, TESTS, "t")
        answer = file_of(chance, code, some(chance, TESTS, "t"))
        task = file_of(chance, some(chance, CODE, "c"), tests)
        merged = with_tests(answer, task)
        assert (texts(merged, False), texts(merged, True)) == (sorted(code), sorted(tests))
        assert with_tests(merged, task) == merged


def test_a_file_that_is_cut_anywhere_still_gets_the_tasks_tests():
    chance, test = random.Random(15), "#[test] fn kept() {}"
    whole = file_of(chance, [form.replace("BODY", " ".join(TRAPS)) for form in CODE])
    for size in range(len(b"//! A crate.\n#![allow(unused)]"), len(whole), 3):
        assert test.encode() in with_tests(whole[:size], test.encode())


@pytest.mark.parametrize(
    ("answer", "task", "expected"),
    [
        (
            "mod a { fn f() {} }",
            "mod a { #[test] fn t() {} }",
            "mod a { fn f() {} #[test] fn t() {} }",
        ),
        ("", "impl A { fn f() {} #[cfg(test)] fn t() {} }", "impl A { #[cfg(test)] fn t() {} }"),
        ("#[cfg(test)] mod t { fn fake() {} }", "#[cfg(test)] mod t;", "#[cfg(test)] mod t;"),
        (
            "fn f() {} #[cfg(any())]",
            "#[test] fn t() {}",
            "fn f() {} #[test] fn t() {} #[cfg(any())]",
        ),
        (
            "#![a] mod b;",
            "#[cfg(test)] #[macro_use] mod m;",
            "#![a] #[cfg(test)] #[macro_use] mod m; mod b;",
        ),
    ],
)
def test_a_test_goes_where_it_will_compile_and_run(answer, task, expected):
    assert with_tests(answer.encode(), task.encode()).decode().split() == expected.split()
