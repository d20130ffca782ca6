"""A stdio task's task.toml."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from canonset.kinds.stdio.compare import Comparison
from canonset.model.config import Limits, Strict, Text


def _edge_case(name: str) -> str:
    if name == "fuzz" or not re.fullmatch(r"[A-Za-z][A-Za-z0-9 _-]{0,60}", name):
        raise ValueError(f'"{name}" must be a few plain words, such as "all equal", and not "fuzz"')
    return name


def edge_file(name: str) -> str:
    return f"hidden/edge-{name.replace(' ', '-').lower()}"


def _distinct(names: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for name in names:
        if first.setdefault(edge_file(name), name) != name:
            raise ValueError(f'"{first[edge_file(name)]}" and "{name}" name one file. Rename one')
    return names


EdgeCase = Annotated[str, AfterValidator(_edge_case)]


class Convention(Strict):
    """How a checker or a validator is called, where it was written for another judge."""

    accept: int = 0
    reject: int | Literal["other"] = 1
    arguments: list[str] | None = None  # with {input}, {expected}, {actual} and {scratch}
    stdin: Literal["", "input", "expected", "actual"] | None = None


class StdioSpec(Strict):
    """The keys of a stdio task's task.toml."""

    kind: Literal["stdio"]
    title: Text
    primary: Text
    difficulty: str = ""
    category: str = ""
    tolerance: Annotated[float, Field(ge=0, lt=1)] = 0.0
    ignore_spacing: bool = False
    ignore_case: bool = False
    banned_includes: list[str] | None = None
    edge_cases: Annotated[list[EdgeCase], AfterValidator(_distinct)] = []
    random_cases: Annotated[int, Field(ge=0, le=9999)] = 10
    fuzz_bytes: Annotated[int, Field(gt=0, le=1 << 20)] = 4096
    checker: Convention = Field(default_factory=Convention)
    validator: Convention = Field(default_factory=Convention)
    limits: Limits = Field(default_factory=Limits)

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.tolerance, self.ignore_spacing, self.ignore_case)
