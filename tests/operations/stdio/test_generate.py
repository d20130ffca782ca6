"""`generate`, which writes a stdio task's hidden cases."""

import os

import pytest
from support import cli, rows, write
from support.stdio import GENERATOR, MAIN, stdio


def cases(here):
    return {path.name: path.read_bytes() for path in (here / "t/cases/hidden").iterdir()}


SOME = "edge_cases = ['all equal']\nrandom_cases = 3"


def test_generate_is_reproducible_and_its_cases_verify(here, sandbox):
    stdio(here / "t", toml=SOME)
    assert "4 written" in cli("generate", "t", "--sandbox", sandbox).stdout
    first = cases(here)
    assert (first["edge-all-equal.in"], first["edge-all-equal.out"]) == (b"5\n7 7 7 7 7\n", b"7\n")
    assert "0 written, 4 unchanged" in cli("generate", "t").stdout
    assert cases(here) == first
    cli("verify", "t", "--strict")


@pytest.mark.slow
def test_generate_replaces_only_its_own_cases(here):
    stdio(
        here / "t",
        {"cases/hidden/random-001.in": "1\n5\n", "cases/hidden/random-001.out": "5"},
        SOME,
    )
    cli("generate", "t")
    write(here, {"t/cases/hidden/edge-all-equal.out": "edited"})
    before = cases(here)
    stdio(here / "t", {"generator.py": GENERATOR.replace("99", "50")}, SOME.replace("3", "2"))
    [row] = rows(cli("generate", "t", "--json").stdout)
    assert (row["written"], row["removed"]) == (["hidden/random-002"], ["hidden/random-003"])
    kept = [name for name in before if not name.startswith(("random-002", "random-003"))]
    assert {name: cases(here)[name] for name in kept} == {name: before[name] for name in kept}
    assert len(row["findings"]) == 2


@pytest.mark.parametrize(
    "files",
    [
        {"generator.py": GENERATOR + "assert sys.argv[1] != '3'"},
        {"generator.py": GENERATOR.replace("int(sys.argv[1])", "")},
        {MAIN: "assert input() != '5'"},
        {"validator.py": "exit(input() == '5')"},
    ],
    ids=range(4),
)
@pytest.mark.slow
def test_generate_writes_nothing_if_anything_fails(here, files):
    stdio(here / "t", files, SOME)
    cli("generate", "t", status=1)
    assert sorted(cases(here)) == ["2.in", "2.out"]
    assert sorted(os.listdir(here / "t/cases")) == ["hidden", "visible"]
