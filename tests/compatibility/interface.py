"""Describes what the installed canonset offers to programs: flags, JSON fields and Python names.

Each description is a sorted list of short facts, so a later version keeps the promise if its list
contains the earlier one.
"""

import enum
import inspect
import typing

import pydantic
import typer
from support import BUGGY, FIXED, PYTHON, History, cli, rows

import canonset
from canonset.cli.app import app

# Every way to get JSON. These run in a copy of a release's folder.
JSON_COMMANDS = {
    "verify": "verify set",
    "check": "check set",
    "lint": "lint set",
    "grade": "grade set --predictions answers.jsonl",
    "new": "new fresh --repo project",
    "mine": "mine project -o mined",
    "export": "export set -o again.jsonl",
    "import": "import jsonl export.jsonl -o imported",
    "fuzz": "fuzz set/largest --cases 5",
    "generate": "generate set/largest",
    "audit": "audit set --repeats 1 --budget 3",
    "audit --replay": "audit set/clamp --replay reference,seed=1,order=reversed",
    "report": "report set -o site",
    "doctor": "doctor",
    "clean": "clean --dry-run",
}

# A task has other attributes, but only these are documented.
TASK_ATTRIBUTES = ("id", "kind", "title", "statement", "digest")


def flags():
    """Each command with its arguments, its flags and the choices that they take."""
    facts = []
    root = typer.main.get_command(app)
    for name, command in {"canonset": root, **root.commands}.items():
        facts.append(name)
        hints = typing.get_type_hints(command.callback)
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        for parameter in command.params:
            if parameter in arguments:
                spellings = [f"<argument {arguments.index(parameter) + 1}>"]
            else:
                value = "" if parameter.is_flag else " VALUE"
                spellings = [flag + value for flag in (*parameter.opts, *parameter.secondary_opts)]
            for spelling in spellings:
                facts.append(f"{name} {spelling}")
                facts += [f"{name} {spelling}={one}" for one in _choices(hints.get(parameter.name))]
                if not parameter.required:
                    facts.append(f"{name} {spelling} is optional")
    return sorted(facts)


def _choices(hint):
    """The values that an enum or a Literal allows, anywhere in a type."""
    if isinstance(hint, enum.EnumType):
        return [member.value for member in hint]
    if typing.get_origin(hint) is typing.Literal:
        return typing.get_args(hint)
    return [choice for inner in typing.get_args(hint) for choice in _choices(inner)]


def json_fields(name, folder):
    """Run one of JSON_COMMANDS in `folder`, which is the current one, and list what it prints."""
    words = JSON_COMMANDS[name].split()
    if "project" in words:
        history = History(folder / "project")
        history.commit("Start", {"calc.py": BUGGY})
        tests = PYTHON["hidden/tests/test_calc.py"]
        history.commit("Clamp above", {"calc.py": FIXED, "tests/test_calc.py": tests})
    printed = rows(cli(*words, "--json").stdout)
    return sorted({fact for row in printed for fact in _fields(row, "")})


def _fields(value, path):
    yield f"{path or '.'}: {type(value).__name__}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, f"{path}[]")


def python_names(folder):
    """The public names, their attributes, and how each function may be called."""
    facts = [*canonset.__all__, *(name for name in dir(canonset) if name == "__version__")]
    for name in canonset.__all__:
        public = getattr(canonset, name)
        if inspect.isfunction(public):
            facts += _parameters(name, public)
        elif hasattr(public, "model_fields"):
            facts += [*_model_fields(name, public), *_model_methods(name, public)]
    for name, method in inspect.getmembers(canonset.Grader, inspect.isfunction):
        if name in ("__init__", "__enter__", "__exit__") or not name.startswith("_"):
            facts += [f"Grader.{name}", *_parameters(f"Grader.{name}", method)]
    for task in canonset.load_tasks(folder / "set"):
        facts += [f"Task.{name} of {task.kind}" for name in TASK_ATTRIBUTES if hasattr(task, name)]
    return sorted(set(facts))


def _parameters(name, function):
    parameters = inspect.signature(function).parameters.values()
    named = [one for one in parameters if one.name != "self" and one.kind != one.VAR_POSITIONAL]
    for place, one in enumerate(named, start=1):
        default = "" if one.default is one.empty else f"={one.default!r}"
        if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD):
            yield f"{name} takes {one.name}{default} at position {place}"
        if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY):
            yield f"{name} takes {one.name}{default} by name"
    required = [one.name for one in named if one.default is one.empty]
    yield f"{name} requires only ({', '.join(required)})"


def _model_fields(name, model):
    for key, field in model.model_fields.items():
        yield f"{name}.{key}"
        for inner in (field.annotation, *typing.get_args(field.annotation)):
            if hasattr(inner, "model_fields"):
                yield from _model_fields(f"{name}.{key}", inner)


def _model_methods(name, model):
    """The methods and properties that canonset adds to pydantic's."""
    added = set(dir(model)) - set(dir(pydantic.BaseModel))
    return [f"{name}.{key}" for key in added if not key.startswith("_")]
