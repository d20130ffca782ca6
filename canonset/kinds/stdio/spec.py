"""A stdio task's task.toml."""

import posixpath
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from canonset.kinds.stdio.compare import Comparison
from canonset.kinds.stdio.kattis_compare import KattisComparison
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


class CheckerConvention(Convention):
    """How a checker is called, and what the .out files are to it."""

    expected_is_output: bool = True  # If false, an .out file may hold mere hints for the checker.


class StdioSpec(Strict):
    """The keys of a stdio task's task.toml."""

    kind: Literal["stdio"]
    title: Text
    primary: Text
    difficulty: str = ""
    category: str = ""
    comparison: Literal["lines", "kattis"] = "lines"
    tolerance: Annotated[float, Field(ge=0, lt=1)] = 0.0
    ignore_spacing: bool = False
    ignore_case: bool = False
    banned_includes: list[str] | None = None
    answer_languages: Annotated[list[str], Field(min_length=1)] | None = None
    answer_kb: Annotated[int, Field(gt=0)] | None = None
    edge_cases: Annotated[list[EdgeCase], AfterValidator(_distinct)] = []
    random_cases: Annotated[int, Field(ge=0, le=9999)] = 10
    fuzz_bytes: Annotated[int, Field(gt=0, le=1 << 20)] = 4096
    checker: CheckerConvention = Field(default_factory=CheckerConvention)
    validator: Convention = Field(default_factory=Convention)
    arguments: dict[str, dict[str, list[str]]] = {}  # by a path under cases/, then by tool
    limits: Limits = Field(default_factory=Limits)

    @model_validator(mode="after")
    def _has_one_comparison(self) -> Self:
        others = self.model_fields_set & {"tolerance", "ignore_spacing", "ignore_case"}
        if self.comparison == "kattis" and others:
            raise ValueError(
                f'{min(others)} has no effect with comparison = "kattis". Use [arguments] instead'
            )
        return self

    def arguments_for(self, tool: str, case: str) -> list[str]:
        """The tool's further arguments, from the table of the case or of its nearest folder."""
        path = f"{case}.in"
        while path:
            if tool in self.arguments.get(path, {}):
                return self.arguments[path][tool]
            path = posixpath.dirname(path)
        return []

    def comparison_for(self, case: str) -> Comparison | KattisComparison:
        if self.comparison == "kattis":
            return KattisComparison.of(self.arguments_for("checker", case))
        return Comparison(self.tolerance, self.ignore_spacing, self.ignore_case)
