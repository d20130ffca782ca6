"""Which wrong versions are made of Go and of Rust."""

import subprocess
import textwrap

import pytest
from support import need

from canonset import mutants
from canonset.model.tree import File
from canonset.mutants import ChangedFile, syntax

GO = """\
package p

import (
	"errors"
	"log"
)

func Total(xs []int, limit int) (sum int, err error) {
	kept := make([]int, 0, 64)
	for i := 0; i < len(xs); i++ {
		log.Printf("at %d", i+7)
		if big := xs[i] > limit; !big {
			continue
		}
		kept = append(kept, max(xs[i], 2))
		sum += kept[0]
	}
	if sum == 9 {
		return 0, errors.New("nine" + "!")
	}
	if sum > limit {
		sum = limit
	}
	return sum, nil
}

var _ = errors.New
"""
RUST = """\
pub fn total(xs: &[(u8, u8)], limit: u8) -> Option<u8> {
    let mut kept = Vec::with_capacity(64);
    for i in 0..xs.len() {
        debug_assert!(i < 7);
        if !(xs[i].0 > limit) && limit != 3u8 {
            continue;
        }
        kept.push(xs[i].1.max(2));
    }
    if let Some(last) = kept.pop() {
        return Some(if last > limit { limit } else { last });
    }
    kept.pop()
}
"""
TESTS = """
#[cfg(test)]
// These are the task's own.
#[allow(unused)]
mod tests {
    fn five() -> u8 { 2 + 3 }
}
"""


def versions(path, code):
    reference = {path: File(code.encode())}
    made = mutants.mutated_lines(ChangedFile(path, b"", code.encode()))
    return {one: one.applied_to(reference)[path].data.decode() for one in made}


def lines_after(path, code):
    made = versions(path, code)
    return {" ".join(text.split("\n")[one.lines.start - 1].split()) for one, text in made.items()}


def reverted(path, old, new):
    start, reference = ({path: File(textwrap.dedent(code).encode())} for code in (old, new))
    made = mutants.reverted_hunks(mutants.changes(start, reference, lambda _: False))
    return [one.applied_to(reference)[path].data.decode() for one in made]


def test_each_kind_of_slip_is_made_in_go():
    assert lines_after("p.go", GO) >= {
        "for i := 0; i <= len(xs); i++ {",
        "for i := 0; i < len(xs); i-- {",
        "if big := xs[i] > limit; big {",
        "if big := xs[i] > limit; false && (!big) {",
        "if false { continue }",
        "kept = append(kept, min(xs[i], 2))",
        "kept = append(kept, max(xs[i], 3))",
        "sum -= kept[0]",
        "if sum != 9 {",
        "return func(int) (zero int) { return }(sum), nil",
    }


def test_each_kind_of_slip_is_made_in_rust():
    assert lines_after("lib.rs", RUST) >= {
        "for i in 0..=xs.len() {",
        "if (xs[i].0 > limit) && limit != 3u8 {",
        "if !(xs[i].0 >= limit) && limit != 3u8 {",
        "if !(xs[i].0 > limit) || limit != 3u8 {",
        "if !(xs[i].0 > limit) && limit != 4u8 {",
        "if true || (!(xs[i].0 > limit) && limit != 3u8) {",
        "if false { continue; }",
        "kept.push(xs[i].1.min(2));",
        "Default::default()",
    }


@pytest.mark.parametrize(
    ("path", "code", "kept"),
    [
        ("p.go", GO, ["64)", '\t\tlog.Printf("at %d", i+7)\n', '"nine" + "!"']),
        ("lib.rs", RUST, ["(64)", "    debug_assert!(i < 7);\n", "xs[i].0", "if let Some(last) ="]),
    ],
    ids=["go", "rust"],
)
def test_logs_messages_capacities_and_harmless_ties_are_left_alone(path, code, kept):
    for text in versions(path, code).values():
        assert not syntax.parse(path, text.encode()).root.has_error, text
        assert all(part in text for part in kept), text
        assert "sum >= limit" not in text
        assert "last >= limit" not in text


@pytest.mark.parametrize(
    ("mark", "is_test"),
    [
        ("#[cfg(test)]", True),
        ("#[cfg( all(unix, test) )]", True),
        ("#[tokio::test]\n/// Why.\n#[inline]", True),
        ("#![cfg(test)]", True),
        ("#[cfg(not(test))]", False),
        ('#[cfg(feature = "test")]', False),
    ],
)
def test_what_only_rusts_tests_compile_is_never_mutated(mark, is_test):
    assert bool(versions("lib.rs", f"{mark}\nfn f() -> u8 {{ 2 + 3 }}\n")) != is_test


def test_reverting_a_hunk_of_rust_keeps_the_references_tests():
    one, two = "fn a() -> u8 { 1 }\nfn b() {}\n", "fn c() -> u8 { 3 }\n"
    fixed = one.replace("1", "2")
    assert reverted("lib.rs", one, fixed + two + TESTS) == [
        one + two + TESTS,
        fixed + TESTS.lstrip(),
    ]
    assert reverted("lib.rs", one + TESTS.replace("2 + 3", "5"), fixed + TESTS) == []


def test_a_hunk_of_go_that_changes_only_imports_comments_or_logging_is_not_reverted():
    old = "package p\n\nfunc A() int { return 1 }\n\nfunc B() {\n}\n\nfunc C() int { return 1 }\n"
    new = old.replace("func B() {\n", 'func B() {\n\t// Why.\n\tlog.Print("b")\n')
    new = new.replace("p\n", 'p\nimport "log"\n', 1).replace("return 1", "return 2")
    assert [text.count("return 1") for text in reverted("p.go", old, new)] == [1, 1]


@pytest.mark.slow
def test_the_compilers_accept_every_mutant_of_these_examples(tmp_path):
    need("go", "rustc")
    (tmp_path / "go.mod").write_text("module m\n\ngo 1.21\n")
    for n, text in enumerate(versions("p.go", GO).values()):
        (tmp_path / f"p{n}").mkdir()
        (tmp_path / f"p{n}/p.go").write_text(text)
    subprocess.run(["go", "build", "./..."], cwd=tmp_path, check=True)
    modules = (f"mod m{n} {{ {text} }}" for n, text in enumerate(versions("l.rs", RUST).values()))
    (tmp_path / "lib.rs").write_text("\n".join(modules))
    check = ["rustc", "--crate-type=lib", "--emit=metadata", "-Awarnings", "lib.rs"]
    subprocess.run(check, cwd=tmp_path, check=True)
