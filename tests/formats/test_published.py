"""Reading published rows: their dialects, the environments that they state, and their ids."""

import json
import random
import textwrap

import pytest

from canonset.errors import MalformedError
from canonset.formats.published import rows
from canonset.formats.published.dialects import instance_of
from canonset.kinds.repo.published import Spellings, differences
from canonset.kinds.repo.spec import EnvironmentSpec, Published
from canonset.model.run import Matrix, Outcome, Run
from canonset.model.tree import File
from canonset.operations.exchange.instances.selection import TestLocator
from canonset.operations.making import ignoring

ROW = {"instance_id": "o__calc-1", "repo": "o/calc", "base_commit": "abc1234"}
ROW |= {"patch": "p", "test_patch": "t", "problem_statement": "Fix."}
SOURCES = {
    "calc.py": "def clamp(): ...",
    "tests/runtests.py": "",
    "tests/shop/__init__.py": "",
    "tests/shop/tests.py": '''
        class Base:
            def test_tax(self):
                """
                Tax is added (#12).

                It is rounded down.
                """
        class Cart(Base, TestCase):
            def test_sum(self): ...
    ''',
    "tests/test_a.py": "def test_shared(): ...\ndef test_only_a(): ...",
    "tests/test_b.py": "def test_shared(): ...",
    "pkg/load_test.go": "func TestLoad(t *testing.T) {}",
    "test/ui-test.tsx": "",
    "test/__snapshots__/ui-test.tsx.snap": "",
}
FILES = {path: File(textwrap.dedent(text).encode()) for path, text in SOURCES.items()}


def matrix_of(**statuses):
    """A matrix from each test's statuses on the start and the reference, such as "fail pass"."""
    start, reference = (
        Run({f"t.py::{name}": Outcome(both.split()[side]) for name, both in statuses.items()})
        for side in (0, 1)
    )
    return Matrix.of(start, [reference, reference])


def test_an_absent_list_is_not_an_empty_one():
    assert instance_of(ROW | {"FAIL_TO_PASS": None, "PASS_TO_PASS": ""}).lists == {}
    assert instance_of(ROW | {"PASS_TO_PASS": "[]"}).lists == {"pass_to_pass": []}
    matrix = matrix_of(a="fail pass", b="pass pass")

    def told(**lists):
        return [one.message for one in differences(Published(**lists), matrix, [], {})]

    assert told() == told(fail_to_pass=["t.py::a"]) == told(pass_to_pass=["t.py::b"]) == []
    assert told(fail_to_pass=["t.py::a"], pass_to_pass=[]) == [
        "t.py::b is pass-to-pass, but is in no published list"
    ]


def test_published_tests_that_are_ignored_are_told_once_with_a_count():
    lists = Published(pass_to_pass=["test_net", "t.py::test_dns", "u.py::test_x", "test_gone"])
    ignore = ["t.py::test_net", "t.py::test_dns", "u.py"]
    assert [one.message for one in differences(lists, matrix_of(a="fail pass"), ignore, {})] == [
        "test_gone is published as pass-to-pass, but did not run",
        "`ignore` leaves out 3 published pass-to-pass tests, such as test_net",
    ]


def test_a_test_that_the_fix_breaks_is_ignored_only_if_the_lists_leave_it_out():
    matrix = matrix_of(a="fail pass", kept="pass fail", dropped="pass fail")
    lists = {"fail_to_pass": ["a"], "pass_to_pass": ["kept"]}
    assert list(ignoring.unpublished(matrix, lists, {})) == ["t.py::dropped"]
    assert not ignoring.unpublished(matrix, {"fail_to_pass": ["a"]}, {})
    assert not ignoring.unpublished(matrix, {"fail_to_pass": ["?"], "pass_to_pass": ["??"]}, {})


SPELLED = {
    "test_sum (shop.tests.Cart)": "shop.tests.Cart.test_sum",
    "test_sum (shop.tests.Cart.test_sum)": "shop.tests.Cart.test_sum",
    "Tax is added (#12).": "shop.tests.Cart.test_tax",
    "test_only_a": "tests/test_a.py::test_only_a",
    "test_x (test_a.Case)": "tests/test_a.py::Case::test_x",
    "tests/test_a.py::Case::()::test_x": "tests/test_a.py::Case::test_x",
    "tests/test_a.py::test_p[/c.txt]": "tests/test_a.py::test_p[/a/b/c.txt]",
    "TestLoad/empty_file": "example.com/m/pkg::TestLoad/empty_file",
    "test/ui-test.tsx | Menu | opens wide": "test/ui-test.tsx::Menu::opens wide",
    "/app/test/ui-test.tsx | Menu opens wide": "test/ui-test.tsx::Menu::opens wide",
    "opens wide (12 ms)": "test/ui-test.tsx::Menu::opens wide",
    "tests::adds": "src/lib.rs::tests::adds",
    "test_sum (shop.tests.Basket)": None,
    "[100%]": None,
    "": None,
}


@pytest.mark.parametrize("name", SPELLED)
def test_a_published_id_finds_its_own_test_and_no_other(name):
    spellings = Spellings(filter(None, SPELLED.values()), FILES)
    assert spellings.tests_of(name) == ([SPELLED[name]] if SPELLED[name] else [])


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("tests/test_b.py::test_x[a", "tests/test_b.py"),
        ("test_sum (shop.tests.Cart)", "tests/shop/tests.py"),
        ("test_only_a", "tests/test_a.py"),
        ("test_shared", "tests/test_b.py"),
        ("TestLoad/empty_file", "pkg/load_test.go"),
        ("/app/test/ui-test.tsx | Menu opens", "test/ui-test.tsx"),
        ("test/__snapshots__/ui-test.tsx.snap", None),
        ("Tax is added (#12).", None),
        ("clamp (calc.Calc)", None),
        ("gone/test_c.py::test_x", None),
    ],
)
def test_the_files_to_run_come_from_the_ids_that_name_one(name, path):
    locator = TestLocator(FILES, {"tests/test_b.py": FILES["tests/test_b.py"]})
    assert locator.files_of([name]) == (([path], True) if path else ([], False))


def test_no_id_names_a_file_that_the_tree_lacks():
    pieces = [*FILES, "::", " | ", " > ", " (", ")", ".", "/", "..", "\0", "\n", "test_sum", "shop"]
    chance, locator = random.Random(1), TestLocator(FILES, {})
    ids = ["".join(chance.choices(pieces, k=chance.randint(0, 5))) for _ in range(3000)]
    paths, _ = locator.files_of(ids)
    assert paths
    assert set(paths) <= FILES.keys()


def test_a_row_of_pro_gives_its_whole_statement_and_its_test_files():
    script = f"git reset --hard abc\ngit clean -fd \ngit checkout abc \ngit checkout {'f' * 40} -- "
    row = ROW | {"problem_statement": json.dumps("Fix\nit."), "dockerhub_tag": "o.calc-1"}
    row |= {"requirements": "Do.", "interface": "f()", "before_repo_set_cmd": script + "a.js b.js"}
    row |= {"fail_to_pass": "['a.js | x']", "selected_test_files_to_run": '["a.js"]'}
    instance = instance_of(row)
    assert instance.problem_statement == "Fix\nit.\n\nDo.\n\nf()"
    assert (instance.lists, instance.selected_tests) == ({"fail_to_pass": ["a.js | x"]}, ["a.js"])
    assert (instance.extras.checkout.paths, instance.extras.unused) == (["a.js", "b.js"], [])
    assert instance.image_name == "jefzda/sweap-images:o.calc-1"
    more = instance_of(row | {"before_repo_set_cmd": f"make\n{script}a.js"}).extras
    assert (more.checkout, more.unused) == (None, ["before_repo_set_cmd"])


def test_frozen_requirements_become_pins_and_the_rest_is_named():
    frozen = """
        attrs @ file:///croot/attrs_1/work
        -e git+https://example.com/o/calc.git@abc#egg=calc
        Calc==1.0
        fork @ git+https://example.com/fork
        torch==2.1.0+cpu
    """
    config = {"python": "3.9", "install": "pip install -e .[dev]", "pip_packages": ["pytest"]}
    config |= {"pre_install": ["apt-get install gcc"], "env_vars": None, "log_parser": "x"}
    row = ROW | {"install_config": config, "requirements": frozen, "docker_image": "mine"}
    instance = instance_of(row | {"environment": "dependencies:\n  - attrs=24.3.0=py39_0\n"})
    assert (instance.image, instance.problem_statement) == ("mine", "Fix.")
    pins = ["attrs==24.3.0", "torch==2.1.0"]
    assert instance.extras.environment == {"python": "3.9", "packages": pins}
    unused = ["install_config.pre_install", "fork @ git+https://example.com/fork"]
    assert instance.extras.unused == unused


@pytest.mark.parametrize(
    ("config", "keys", "unused"),
    [
        (
            {"python": "3.9", "install": "pip install .[test] && pip install six"},
            {"packages": [], "setup": ["pip install -e .[test]", "pip install six"]},
            [],
        ),
        (
            {"base_image_name": "python_base_39", "install": ["make"], "pip_packages": ["six<2"]},
            {"packages": ["six<2"], "setup": ["make"]},
            [],
        ),
        ({"python": "3.9", "install": "apt-get install x && make"}, {}, ["install"]),
        ({"python": "3.9", "packages": "environment.yml"}, {}, ["packages"]),
    ],
)
def test_a_recipe_is_used_where_a_sandbox_can_run_it(config, keys, unused):
    extras = instance_of(ROW | {"install_config": config}).extras
    assert extras.environment == {"python": "3.9", **keys}
    assert extras.unused == [f"install_config.{key}" for key in unused]
    EnvironmentSpec.model_validate(extras.environment)


def test_a_row_of_smith_names_the_project_that_it_was_copied_from():
    row = {"instance_id": "x", "repo": "swesmith/o__calc.js.0123abcd", "patch": "p"}
    instance = instance_of(row | {"image_name": "theirs", "base_commit": "f" * 40})
    assert (instance.repo, instance.base_commit) == ("o/calc.js", "0123abcd")
    assert instance.extras.adds_the_bug
    with pytest.raises(MalformedError, match="OWNER__NAME"):
        instance_of(row | {"repo": "swesmith/calc"})


def test_a_field_of_any_type_gives_an_instance_or_a_clear_error(tmp_path):
    keys = [*ROW, "FAIL_TO_PASS", "install_config", "requirements", "environment", "image_name"]
    keys += ["before_repo_set_cmd", "dockerhub_tag", "created_at", "selected_test_files_to_run"]
    values = [None, "", " ", '"', "[", 3, [], [1], {}, {"python": [3]}, {"python": "3.9"}]
    values += [{"python": "3.9", "install": 1, "packages": "requirements.txt", "reqs_path": 2}]
    chance = random.Random(2)
    changes = [{key: chance.choice(values) for key in chance.sample(keys, 2)} for _ in range(600)]
    (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps(ROW | one) for one in changes))
    read = [type(instance).__name__ for _, instance in rows.read(tmp_path / "rows.jsonl")]
    assert len(read) == rows.size(tmp_path / "rows.jsonl") == 600
    assert set(read) == {"Instance", "MalformedError"}
