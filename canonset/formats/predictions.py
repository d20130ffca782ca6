"""Files of answers: SWE-bench's predictions, and HumanEval's completions."""

import json
from collections.abc import Iterator
from pathlib import Path

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.formats import bank
from canonset.model import text
from canonset.model.answer import Answer, Prediction

_IDS = ("instance_id", "task_id", "id")
_MODELS = ("model_name_or_path", "model")
_FORMS = {
    "model_patch": "patch",
    "patch": "patch",
    "solution": "source",
    "completion": "completion",
}


def read(path: Path, model: str) -> list[Prediction]:
    """A broken entry stops everything, since a score with a hole in it would mislead."""
    predictions = []
    for where, fields in _entries(path):
        try:
            predictions.append(_prediction(fields, model))
        except MalformedError as error:
            raise InputError(f"{path}: {where} {error}") from None
    if not predictions:
        raise InputError(f"{path} holds no answer")
    return predictions


def _entries(path: Path) -> Iterator[tuple[str, object]]:
    if (whole := _one_object(path)) is None:
        for line, value, problem in bank.entries(path):
            if problem:
                raise InputError(f"{path}: line {line} {problem}")
            yield f"line {line}", value
    elif whole.keys() & _FORMS.keys():
        yield "line 1", whole
    else:
        for name, fields in whole.items():
            yield (
                f'"{name}"',
                {"instance_id": name, **fields} if isinstance(fields, dict) else fields,
            )


def _one_object(path: Path) -> dict[str, object] | None:
    with disk.reading(path) as file, disk.errors("read", path):
        data = file.read(disk.MOST_AT_ONCE)
    if len(data) == disk.MOST_AT_ONCE:
        return None
    try:
        whole = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return whole if isinstance(whole, dict) else None


def _prediction(fields: object, model: str) -> Prediction:
    if not isinstance(fields, dict):
        raise MalformedError("is not a JSON object")
    name = next((fields[key] for key in _IDS if key in fields), None)
    if not isinstance(name, str | int):
        raise MalformedError('has no "instance_id" or "task_id"')
    given = [key for key in _FORMS if key in fields]  # A merged table has nulls beside the answer.
    if not (key := next((key for key in given if fields[key]), given[0] if given else None)):
        raise MalformedError('has no "model_patch" or "completion"')
    if not isinstance(content := "" if fields[key] is None else fields[key], str):
        raise MalformedError(f'has a "{key}" that is neither a string nor null')
    model = next((str(fields[key]) for key in _MODELS if fields.get(key)), model)
    language = str(fields.get("language") or "")
    answer = Answer(_FORMS[key], content.encode(errors="replace"), language)  # type: ignore[arg-type]
    return Prediction(text.encodable(str(name)), text.encodable(model), answer)
