"""The docs say what the code does. Run as a script, this writes the record's JSON Schema."""

import itertools
import json
import re

import jsonschema
import pytest
import typer
from markdown_it import MarkdownIt
from support import ROOT, rows, task, write

import canonset
from canonset.cli.app import app
from canonset.model.config import Limits
from canonset.model.findings import Code

SCHEMA = ROOT / "docs/record.schema.json"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCE = "\n".join(path.read_text() for path in ROOT.glob("canonset/**/*.py"))
APP = typer.main.get_command(app)


def schema():
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(draft | canonset.Row.model_json_schema(), indent=2) + "\n"


def test_the_schema_is_current_and_the_record_obeys_it():
    assert SCHEMA.read_text() == schema()
    validator = jsonschema.Draft202012Validator(json.loads(schema()))
    recorded = rows((ROOT / "samples.jsonl").read_text())
    assert all(map(validator.is_valid, recorded))
    assert not validator.is_valid(recorded[0] | {"verdict": "fine"})


def headings_in(text):
    pairs = itertools.pairwise(MarkdownIt().parse(text))
    return [inner.content for token, inner in pairs if token.type == "heading_open"]


def code_in(text):
    """A page's inline code, the lines of its fenced blocks, and its headings, like `new DIR`."""
    yield from headings_in(text)
    for token in MarkdownIt().enable("table").parse(text):
        if token.type == "fence":
            yield from token.content.replace("\\\n", " ").splitlines()
        yield from (one.content for one in token.children or () if one.type == "code_inline")


def words_in_code(text):
    """Whole words only: `--only` and `read-only` do not mention `-o`."""
    return {word for code in code_in(text) for word in re.findall(r"[\w-]+", code)}


WORDS_BY_PAGE = [words_in_code(page.read_text()) for page in PAGES]


def options_of(command):
    return [one.opts for one in command.params if one.param_type_name == "option"]


def test_only_a_whole_word_in_code_counts_as_a_mention():
    page = "Use -v on a read-only `--only x`.\n\n```sh\nrun -j 2\n```"
    assert words_in_code(page) == {"--only", "x", "run", "-j", "2"}


def test_every_finding_code_variable_limit_and_python_name_is_documented():
    names = {
        *(code.value for code in Code),
        *re.findall(r"CANONSET_(?!SETTINGS)[A-Z_]+", SOURCE),
        *Limits.model_fields,
        *canonset.__all__,
    }
    assert sorted(names - set().union(*WORDS_BY_PAGE)) == []


@pytest.mark.parametrize("name", APP.commands)
def test_every_flag_is_documented_on_a_page_about_its_command(name):
    """An option with two spellings must be shown in its short one."""
    mentioned = set().union(*(words for words in WORDS_BY_PAGE if name in words))
    flags = {min(spellings, key=len) for spellings in options_of(APP.commands[name])}
    assert mentioned
    assert sorted(flags - mentioned) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_on_a_page_exists_and_takes_its_flags(page):
    for code in code_in(page.read_text()):
        for name, rest in re.findall(r"(?:^|[/ ])canonset ([a-z]+)\b([^#|&;]*)", code):
            assert name in APP.commands, code
            taken = set().union(*options_of(APP), *options_of(APP.commands[name]), ["--help"])
            assert set(re.findall(r"(?<= )--?[a-z][a-z-]*", rest)) <= taken, code


def anchors_in(page):
    """The anchors that GitHub gives to the headings."""
    headings = headings_in(page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"


def test_ci_runs_the_readmes_test_command_and_then_the_slow_tests():
    [line] = re.findall(r"^.*\.venv/bin/pytest.*$", PAGES[0].read_text(), re.MULTILINE)
    script = (ROOT / ".ci/run").read_text().splitlines()
    assert script.index(line) < script.index(".venv/bin/pytest -n auto -m slow")


def test_the_examples_of_settings_are_well_formed(tmp_path):
    own, shared, *_ = re.findall(
        r"```toml\n(.*?)```", (ROOT / "docs/tasks.md").read_text(), re.DOTALL
    )
    write(tmp_path, {"canonset.toml": shared})
    folder = task(tmp_path / "t", {"task.toml": own, "start/src/x.py": ""})
    assert canonset.load_task(folder).lint() == []


if __name__ == "__main__":
    SCHEMA.write_text(schema())
