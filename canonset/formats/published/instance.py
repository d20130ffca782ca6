"""One published row, in the same terms whichever dialect it came in."""

import ast
import json
import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from canonset.errors import MalformedError
from canonset.model.base import Frozen

_CONDA = "/opt/miniconda3/envs/testbed/bin"


def _listed(value: object) -> object:
    """A list may be inside a string, as JSON or, in SWE-bench Pro, as a Python literal."""
    if not isinstance(value, str):
        return value
    if not value.strip():
        return None
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        try:
            return ast.literal_eval(value)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            raise ValueError("must be a list of test ids") from None


def _revision(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise ValueError("must name a commit")
    return name


Ids = Annotated[list[str] | None, BeforeValidator(_listed)]  # None if the row has no such list


class Checkout(Frozen):
    """Test files that the row's own harness takes from a later commit."""

    commit: str
    paths: list[str]


class Extras(Frozen):
    """What a dialect says beyond the fields of SWE-bench."""

    adds_the_bug: bool = False  # Whether `patch` breaks working code, instead of fixing it.
    checkout: Checkout | None = None
    environment: dict[str, Any] = {}  # keys of `[environment]`
    image: str = ""  # It is used only if the user asks for an image.
    tree_in_image: str = "/testbed"
    unused: list[str] = []  # what could change a verdict, but has no place in a task


class Instance(Frozen):
    """One task of a SWE-bench data set."""

    instance_id: str
    repo: str
    base_commit: Annotated[str, AfterValidator(_revision)]
    patch: str
    test_patch: str
    problem_statement: str
    fail_to_pass: Ids = Field(default=None, alias="FAIL_TO_PASS")
    pass_to_pass: Ids = Field(default=None, alias="PASS_TO_PASS")
    selected_tests: Ids = Field(default=None, alias="selected_test_files_to_run")
    version: Annotated[str, BeforeValidator(str)] = ""
    created_at: datetime | None = None
    image: str = ""
    extras: Extras = Field(default_factory=Extras)

    @property
    def lists(self) -> dict[str, list[str]]:
        """The lists that the row has, as the keys of `[published]`."""
        both = {"fail_to_pass": self.fail_to_pass, "pass_to_pass": self.pass_to_pass}
        return {key: ids for key, ids in both.items() if ids is not None}

    @property
    def url(self) -> str:
        """Empty if `repo` is not the name of a repository on GitHub."""
        is_a_name = re.fullmatch(r"[\w.-]+/[\w.-]+", self.repo)
        return f"https://github.com/{self.repo}.git" if is_a_name else ""

    @property
    def image_name(self) -> str:
        usual = f"swebench/sweb.eval.x86_64.{self.instance_id.replace('__', '_1776_').lower()}"
        name = self.image or self.extras.image or usual
        if not re.fullmatch(r"[A-Za-z0-9][\w.:/@-]*", name):
            raise MalformedError(f'"{name}" is not the name of an image')
        return name

    @property
    def dockerfile(self) -> str:
        # SWE-bench's scripts activate this conda environment. An image without one is unaffected.
        return f"FROM {self.image_name}\nENV PATH={_CONDA}:$PATH\n"
