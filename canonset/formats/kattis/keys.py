"""The keys of a package's YAML files, in every version of the format.

An unknown key is an error, since it might be one that changes a verdict. A key of the type
`object` is known to change none.
"""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from canonset.model.base import Frozen


def _words(value: object) -> object:
    """Kattis splits a string at spaces, and gives quotes no meaning."""
    return value.split() if isinstance(value, str) else value


def _by_validator(value: object) -> object:
    if isinstance(value, dict) and set(value) == {"name", "flags"}:
        return {value["name"]: value["flags"]} if isinstance(value["name"], str) else value
    return value if isinstance(value, dict) else {EVERY_VALIDATOR: value}


def _flags(value: object) -> object:
    """A package may have only one output validator, so its name adds nothing."""
    if isinstance(value, dict) and set(value) <= {"name", "flags"}:
        return value.get("flags", "")
    return value


def _variants(value: object) -> object:
    variants = value if isinstance(value, dict) else {"value": value}
    if "value" not in variants or any(isinstance(v, dict | list | None) for v in variants.values()):
        raise ValueError('it must be a number, a string, or a mapping of those with a "value"')
    return {name: str(variant) for name, variant in variants.items()}


EVERY_VALIDATOR = "*"
_Split = BeforeValidator(_words)
Words = Annotated[list[str], _Split]
_Size = Annotated[int, Field(gt=0)] | None
_Verdicts = Annotated[list[Literal["AC", "WA", "TLE", "RTE"]], _Split] | None


class Keys(Frozen):
    """A YAML mapping. A key without a value counts as absent."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: object) -> object:
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None}
        return data


class ProblemLimits(Keys):
    """`limits` in problem.yaml."""

    time_limit: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    memory: _Size = None
    output: _Size = None
    code: _Size = None
    compilation_time: float | None = None
    compilation_memory: _Size = None
    validation_time: float | None = None
    validation_memory: _Size = None
    validation_output: _Size = None
    validation_passes: object = None
    # These serve only to derive a time limit.
    time_multiplier: object = None
    time_multipliers: object = None
    time_safety_margin: object = None
    time_resolution: object = None


class ProblemKeys(Keys):
    """problem.yaml."""

    problem_format_version: Literal[
        "legacy", "legacy-icpc", "draft", "2023-07-draft", "2023-07", "2025-09-draft", "2025-09"
    ] = "legacy"
    type: Annotated[
        list[Literal["pass-fail", "scoring", "interactive", "multi-pass", "submit-answer"]], _Split
    ] = []
    validation: Annotated[
        list[Literal["default", "custom", "score", "interactive", "multi-pass"]], _Split
    ] = []
    validator_flags: Words = []
    limits: ProblemLimits = Field(default_factory=ProblemLimits)
    languages: Words = []
    libraries: Words = []
    allow_file_writing: bool | None = None
    constants: dict[str, Annotated[dict[str, str], BeforeValidator(_variants)]] = {}
    name: object = None
    uuid: object = None
    version: object = None
    author: object = None
    credits: object = None
    source: object = None
    source_url: object = None
    license: object = None
    rights_owner: object = None
    embargo_until: object = None
    keywords: object = None
    grading: object = None
    scoring: object = None

    @property
    def is_legacy(self) -> bool:
        return self.problem_format_version.startswith("legacy")

    @property
    def is_scoring(self) -> bool:
        return "scoring" in self.type


_InputArguments = Annotated[dict[str, Words], BeforeValidator(_by_validator)] | None
_OutputArguments = Annotated[Words, BeforeValidator(_flags)] | None


class GroupKeys(Keys):
    """testdata.yaml, test_group.yaml, or the YAML file of one case."""

    input_validator_args: _InputArguments = None
    input_validator_flags: _InputArguments = None
    output_validator_args: _OutputArguments = None
    output_validator_flags: _OutputArguments = None
    args: Words = []
    grading: Literal["default", "custom"] = "default"
    grader_flags: Words = []
    static_validation_score: str = ""
    static_validator_args: object = None
    input_visualizer_args: object = None
    output_visualizer_args: object = None
    full_feedback: object = None
    hint: object = None
    description: object = None
    # These decide scores, and when judging may stop, but not whether every case passes.
    on_reject: object = None
    accept_score: object = None
    reject_score: object = None
    range: object = None
    max_score: object = None
    score_aggregation: object = None
    require_pass: object = None
    scoring: object = None


class SubmissionKeys(Keys):
    """What submissions.yaml says of some submissions, or of their results on some cases."""

    language: str = ""
    permitted: _Verdicts = None
    required: _Verdicts = None
    entrypoint: object = None
    authors: object = None
    model_solution: object = None
    score: object = None
    message: object = None
    use_for_time_limit: object = None

    @property
    def must_pass(self) -> bool:
        return set(self.permitted or ()) == {"AC"}

    @property
    def must_fail(self) -> bool:
        return any(
            verdicts and "AC" not in verdicts for verdicts in (self.permitted, self.required)
        )
