"""What people write in `canonset.toml`, and what every `task.toml` shares with it."""

import functools
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from canonset.errors import MalformedError
from canonset.model import text
from canonset.model.base import Frozen

SandboxName = Literal["auto", "native", "docker"]
Seconds = Annotated[float, Field(gt=0, le=7 * 24 * 3600)]
Megabytes = Annotated[int, Field(gt=0, le=1 << 22)]


_M = TypeVar("_M", bound=BaseModel)


class Strict(Frozen):
    """A table that people write. An unknown key or a value of the wrong type is an error."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Limits(Strict):
    """`[limits]`: what one run may use."""

    run_seconds: Seconds = 300.0
    test_seconds: Seconds = 30.0
    memory_mb: Megabytes = 2048
    processes: Annotated[int, Field(gt=0, le=1 << 16)] = 512
    disk_mb: Megabytes = 1024
    output_mb: Megabytes = 64

    def over(self, defaults: "Limits") -> "Limits":
        """The limits that were written here, and `defaults` for the rest."""
        written = {name: getattr(self, name) for name in self.model_fields_set}
        return defaults.model_copy(update=written) if written else defaults

    def within(self, run_seconds: float) -> "Limits":
        """The same limits, with this time for the whole run."""
        return self.model_copy(update={"run_seconds": run_seconds})

    def unusual(self) -> dict[str, float]:
        """The limits that differ from canonset's own defaults."""
        return {name: value for name, value in vars(self).items() if value != _USUAL[name]}


_USUAL = {name: field.default for name, field in Limits.model_fields.items()}


def _python(version: str) -> str:
    if not re.fullmatch(r"[23](\.[0-9]{1,3}){1,2}", version):
        raise ValueError('must be a version, such as "3.12"')
    return version


def _package(requirement: str) -> str:
    is_mistyped = re.match(r"[\w.\[\]-]+\s*=(?!=)", requirement)
    if is_mistyped or not re.fullmatch(r"[A-Za-z0-9@][ -~]*", requirement):
        raise ValueError(f'"{requirement}" must name a package, such as "pytest==8.4.2"')
    return requirement


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _pattern(pattern: str) -> str:
    try:
        return re.compile(pattern).pattern
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None


def _one_group(pattern: str) -> str:
    if re.compile(pattern).groups != 1:
        raise ValueError("must have one group")
    return pattern


Text = Annotated[str, AfterValidator(_not_blank)]
Pattern = Annotated[str, AfterValidator(_pattern)]
PythonVersion = Annotated[str, AfterValidator(_python)]
Package = Annotated[str, AfterValidator(_package)]


class Category(Strict):
    """`[bank.categories.NAME]`: the prefix of its ids, and how many problems it must have."""

    prefix: str = ""
    count: int | None = None
    counts: dict[str, int] = {}  # by difficulty


class BankRules(Strict):
    """`[bank]`: the rules for function problems."""

    id_pattern: Pattern = r"^[a-z]+-\d{3,4}$"
    difficulties: list[str] = ["Easy", "Medium", "Hard"]
    min_cases: Annotated[int, Field(ge=1)] = 3
    max_cases: Annotated[int, Field(ge=1)] = 5
    unique_titles: bool = True
    exact_integers: bool = True
    challenge_tests: bool | None = None  # Unset, MBPP's are left out with a warning.
    python: PythonVersion = ""
    packages: list[Package] = []
    categories: dict[str, Category] = {}

    def for_category(self, category: str) -> dict[str, Any]:
        """The rules that apply to one problem of this category, without the defaults."""
        key = category if category in self.categories else None
        if key not in self._by_category:
            own = {name: value for name, value in self.categories.items() if key in (name, None)}
            # Challenge tests that are used are among the problem's own fields.
            rules = self.model_dump(
                exclude_defaults=True, exclude={"categories", "challenge_tests"}
            )
            if own:
                rules["categories"] = {name: {"prefix": one.prefix} for name, one in own.items()}
            self._by_category[key] = rules
        return self._by_category[key]

    @functools.cached_property  # pydantic would take `lazy` for a private attribute.
    def _by_category(self) -> dict[str | None, dict[str, Any]]:
        return {}


class Language(Strict):
    """`[languages.NAME]`. Commands may use {source}, {name}, {main} and {memory_mb}."""

    extensions: Annotated[list[Text], Field(min_length=1)]
    run: Annotated[list[Text], Field(min_length=1)]
    compile: list[Text] = []
    optional_flags: list[Text] = []  # for `compile`; dropped if it fails with them
    # These patterns find, in a source, the name that its file must have.
    names: list[Annotated[Pattern, AfterValidator(_one_group)]] = []
    strict: bool | None = None
    apt: list[Package] = []  # for the Docker image

    @property
    def is_strict(self) -> bool:
        return bool(self.compile) if self.strict is None else self.strict


class StdioRules(Strict):
    """`[stdio]`: the rules for stdio tasks."""

    banned_includes: list[str] = ["bits/stdc++.h"]


class Settings(Strict):
    """`canonset.toml`."""

    sandbox: SandboxName = "auto"
    limits: Limits = Field(default_factory=Limits)
    bank: BankRules = Field(default_factory=BankRules)
    stdio: StdioRules = Field(default_factory=StdioRules)
    languages: dict[str, Language] = {}


class TaskSet(NamedTuple):
    """The set that a task belongs to."""

    settings: Settings
    folder: Path | None = None  # where its canonset.toml lies


def read_toml(data: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(text.decode(data))
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        raise MalformedError(f"not valid TOML: {error}") from None


def validate(model: type[_M], data: object) -> _M:
    """Read `data` as a `model`. Raises MalformedError, worded for whoever wrote the file."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise MalformedError(explain(model, error)) from None


def explain(model: type[BaseModel], error: ValidationError) -> str:
    # A mistyped key comes first, since it is often why another is missing.
    problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    return "; ".join(_explain(model, problem) for problem in problems[:5]).replace("?;", "?")


def _explain(model: type[BaseModel], problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f'the key "{key}" is missing'
    if problem["type"] == "extra_forbidden":
        known = _keys(model)
        elsewhere = [name for name in known if name.rpartition(".")[2] == problem["loc"][-1]]
        hint = f'; did you mean "{elsewhere[0]}"?' if elsewhere else text.suggestion(key, known)
        return f'unknown key "{key}"{hint}'
    if problem["type"] == "value_error":
        return f'"{key}": {problem["ctx"]["error"]}'.removeprefix('"": ')
    wanted = problem["msg"].replace("Input should", "should")
    if problem["type"] == "model_type":
        wanted = "should be a table of keys"
    return f'"{key}" {wanted}, not {repr(problem["input"])[:60]}'.removeprefix('"" ')


def _keys(model: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(field.alias or name)
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            keys += [f"{name}.{inner}" for inner in _keys(field.annotation)]
    return keys
