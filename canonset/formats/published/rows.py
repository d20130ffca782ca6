"""Reading the rows of SWE-bench and of its dialects."""

import ast
import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from canonset.errors import InputError, MalformedError
from canonset.formats import bank
from canonset.jsonl import JsonLine
from canonset.model.base import Frozen
from canonset.model.config import validate

TREE = "/testbed"  # in its images
_CONDA = "/opt/miniconda3/envs/testbed/bin"
_UNITTEST_ID = re.compile(r"\w+ \([\w.]+\)")
# Other dialects' names for the fields of `Instance`.
_SYNONYMS = {
    "fail_to_pass": "FAIL_TO_PASS",
    "pass_to_pass": "PASS_TO_PASS",
    "docker_image": "image",
}
# These say how the row's own harness prepares or runs the tests. canonset works that out anew.
_RECIPES = ("eval_script", "install_config", "before_repo_set_cmd", "run_script", "test_cmds")


def _listed(value: object) -> object:
    """A list may be inside a string, as JSON or, in SWE-bench Pro, as a Python literal."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except ValueError:
        try:
            return ast.literal_eval(value)
        except (SyntaxError, TypeError, RecursionError, MemoryError):
            raise ValueError("must be a list of test ids") from None


Ids = Annotated[list[str], BeforeValidator(_listed)]


class Instance(Frozen):
    """One task of a SWE-bench data set."""

    instance_id: str
    repo: str
    base_commit: str
    patch: str
    test_patch: str
    problem_statement: str
    fail_to_pass: Ids = Field(default=[], alias="FAIL_TO_PASS")
    pass_to_pass: Ids = Field(default=[], alias="PASS_TO_PASS")
    version: Annotated[str, BeforeValidator(str)] = ""
    created_at: datetime | None = None
    image: str = ""
    unused: list[str] = []  # the row's fields that hold a recipe for its own harness

    @property
    def url(self) -> str:
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", self.repo):
            raise MalformedError(
                f'"{self.repo}" is not the name of a GitHub repository. Give --repo'
            )
        return f"https://github.com/{self.repo}.git"

    @property
    def image_name(self) -> str:
        usual = f"swebench/sweb.eval.x86_64.{self.instance_id.replace('__', '_1776_').lower()}"
        if not re.fullmatch(r"[A-Za-z0-9][\w.:/@-]*", name := self.image or usual):
            raise MalformedError(f'"{name}" is not the name of an image')
        return name

    @property
    def dockerfile(self) -> str:
        # SWE-bench's scripts activate this conda environment. An image without one is unaffected.
        return f"FROM {self.image_name}\nENV PATH={_CONDA}:$PATH\n"

    @property
    def test_files(self) -> list[str]:
        """The files that its test ids name."""
        ids = (*self.fail_to_pass, *self.pass_to_pass)
        return list(dict.fromkeys(re.split(r"::| > ", test)[0] for test in ids))


def read(path: Path) -> Iterator[tuple[str, Instance | MalformedError]]:
    """Each row's name, with either its instance or the reason why it cannot be used."""
    for line in _parquet(path) if path.suffix == ".parquet" else bank.entries(path):
        name, fields = f"{path.name}:{line.number}", line.value
        try:
            if not isinstance(fields, dict):
                raise MalformedError(f"it {line.problem or 'is not a JSON object'}")
            name = str(fields.get("instance_id") or name)
            yield name, _instance(fields)
        except MalformedError as error:
            yield name, error


def _instance(fields: dict[str, Any]) -> Instance:
    if "image_name" in fields and not fields.get("test_patch"):
        raise MalformedError("it is a row of SWE-smith, whose patch adds a bug and has no tests")
    known = {key: value for key, value in fields.items() if value is not None}
    known = {_SYNONYMS[key]: known[key] for key in _SYNONYMS if key in known} | known
    known["created_at"] = known.get("created_at") or None
    known["unused"] = [key for key in _RECIPES if known.get(key)]
    # Pro's statement leaves out the names that its tests call, and gives them in these fields.
    parts = [known.get(key) for key in ("problem_statement", "requirements", "interface")]
    if "fail_to_pass" in known and all(isinstance(part, str) for part in parts):
        known["problem_statement"] = "\n\n".join(map(str, parts))
    instance = validate(Instance, known)
    if any(map(_UNITTEST_ID.fullmatch, instance.fail_to_pass)):
        raise MalformedError(
            "its tests run in a runner of the project's own, as Django's do. "
            'Write the task by hand, with the runner "junit"'
        )
    return instance


def _parquet(path: Path) -> Iterator[JsonLine]:
    try:
        from pyarrow import parquet  # type: ignore[import-not-found,unused-ignore]

        batches = parquet.ParquetFile(path).iter_batches(64)
        rows = (row for batch in batches for row in batch.to_pylist())
        yield from (JsonLine(number, row) for number, row in enumerate(rows, 1))
    except ImportError:
        raise InputError(f"{path}: reading Parquet needs `pip install pyarrow`") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
