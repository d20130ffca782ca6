"""What people write in `canonset.toml`, and what every `task.toml` shares with it."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from canonset.errors import MalformedError
from canonset.model import text
from canonset.model.base import Frozen

SandboxName = Literal["auto", "native", "docker"]
Seconds = Annotated[float, Field(gt=0, le=7 * 24 * 3600)]
Megabytes = Annotated[int, Field(gt=0, le=1 << 22)]

_M = TypeVar("_M", bound=BaseModel)


class Strict(Frozen):
    model_config = ConfigDict(extra="forbid", strict=True)


class Limits(Strict):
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

    def unusual(self) -> dict[str, float]:
        """Those that differ from canonset's own defaults."""
        fields = type(self).model_fields
        return {name: value for name, value in vars(self).items() if value != fields[name].default}


class Settings(Strict):
    """`canonset.toml`."""

    sandbox: SandboxName = "auto"
    limits: Limits = Field(default_factory=Limits)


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
    """`data` as a `model`, or an error in its author's terms."""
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
        return f'"{key}": {problem["ctx"]["error"]}'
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
