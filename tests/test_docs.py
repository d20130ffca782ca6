"""The docs say what the code does. Run as a script, this writes the record's JSON Schema."""

import json
import re

import jsonschema
import pytest
import typer
from support import ROOT, rows, task, write

import canonset
from canonset.cli.app import app
from canonset.model.config import Limits

SCHEMA = ROOT / "docs/record.schema.json"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
SOURCE = "\n".join(path.read_text() for path in ROOT.glob("canonset/**/*.py"))


def schema():
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(draft | canonset.Row.model_json_schema(), indent=2) + "\n"


def test_the_schema_is_current_and_the_record_obeys_it():
    assert SCHEMA.read_text() == schema()
    validator = jsonschema.Draft202012Validator(json.loads(schema()))
    recorded = rows((ROOT / "samples.jsonl").read_text())
    assert all(map(validator.is_valid, recorded))
    assert not validator.is_valid(recorded[0] | {"verdict": "fine"})


def test_every_finding_code_flag_variable_limit_and_name_is_documented():
    commands = typer.main.get_command(app).commands
    names = {
        *re.findall(r'finding\(\s*"([a-z-]+)"', SOURCE),
        *re.findall(r"CANONSET_(?!SETTINGS)[A-Z_]+", SOURCE),
        *(min(option.opts, key=len) for one in commands.values() for option in one.params),
        *Limits.model_fields,
        *canonset.__all__,
    }
    arguments = {one.name for command in commands.values() for one in command.params}
    assert [name for name in names - arguments if name not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_ci_runs_the_readmes_test_command():
    [line] = re.findall(r"^.*\.venv/bin/pytest.*$", PAGES[0].read_text(), re.MULTILINE)
    assert f"\n{line}\n" in (ROOT / ".ci/run").read_text()


def test_the_examples_of_settings_are_well_formed(tmp_path):
    own, shared, _ = re.findall(
        r"```toml\n(.*?)```", (ROOT / "docs/tasks.md").read_text(), re.DOTALL
    )
    write(tmp_path, {"canonset.toml": shared})
    folder = task(tmp_path / "t", {"task.toml": own, "start/src/x.py": ""})
    assert canonset.load_task(folder).lint() == []


if __name__ == "__main__":
    SCHEMA.write_text(schema())
