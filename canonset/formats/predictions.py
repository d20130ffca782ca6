"""Files of answers: SWE-bench's predictions, and HumanEval's completions."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from canonset import disk
from canonset.errors import InputError, MalformedError
from canonset.formats import bank, mbpp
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
# An answer may be added to a copy of its task's row, whose "patch" or "solution" is the reference.
_ANSWERS_ONLY = frozenset({"model_patch", "completion"})
_MARKS_OF_A_TASK = frozenset(
    {"test_patch", "FAIL_TO_PASS", "problem_statement", "base_commit", "testCases", "starterCode"}
)


def read(path: Path, model: str) -> list[Prediction]:
    """A broken entry raises InputError, because a score that left it out would mislead."""
    predictions = []
    for where, fields in _entries(path):
        try:
            predictions.append(_prediction(fields, model))
        except MalformedError as error:
            raise InputError(f"{path}: {where} {error}") from None
    if not predictions:
        raise InputError(f"{path} holds no answer")
    return predictions


def with_ids_of(predictions: Sequence[Prediction], ids: Iterable[str]) -> list[Prediction]:
    """Spell MBPP's ids as the tasks do, `3` or `Mbpp/3`. `ids` is read only if there is one."""
    others = {one.task: other for one in predictions if (other := mbpp.other_id(one.task))}
    known = set(ids) if others else set()
    renamed = {
        name: other for name, other in others.items() if other in known and name not in known
    }
    return [one._replace(task=renamed.get(one.task, one.task)) for one in predictions]


def _entries(path: Path) -> Iterator[tuple[str, object]]:
    """Each entry and its place. The file may be JSON lines, an array, or an object keyed by id."""
    if (whole := _one_object(path)) is None:
        for line in bank.entries(path):
            if line.error:
                raise InputError(f"{path}: line {line.number} {line.problem}")
            yield f"line {line.number}", line.value
    elif whole.keys() & _FORMS.keys() or any(isinstance(whole.get(key), str | int) for key in _IDS):
        yield "line 1", whole
    else:
        for name, fields in whole.items():
            entry = {"instance_id": name, **fields} if isinstance(fields, dict) else fields
            yield f'"{name}"', entry


def _one_object(path: Path) -> dict[str, object] | None:
    """The file's content, if all of it is a single JSON object."""
    try:
        whole = json.loads(disk.whole(path, unpack=True))
    except (ValueError, RecursionError, InputError):
        return None  # Reading it line by line will either work or name the cause.
    return whole if isinstance(whole, dict) else None


def _is_reference(key: str, fields: dict[str, object]) -> bool:
    is_task = any(map(fields.get, _MARKS_OF_A_TASK))
    return is_task and key not in _ANSWERS_ONLY and bool(fields.keys() & _ANSWERS_ONLY)


def _prediction(fields: object, model: str) -> Prediction:
    if not isinstance(fields, dict):
        raise MalformedError("is not a JSON object")
    name = next((fields[key] for key in _IDS if fields.get(key) is not None), None)
    if not isinstance(name, str | int):
        raise MalformedError('has no "instance_id" or "task_id"')
    # A table merged from several sources has nulls in the other columns, so a filled one wins.
    given = [key for key in _FORMS if key in fields and not _is_reference(key, fields)]
    if not (key := max(given, key=lambda key: bool(fields[key]), default="")):
        raise MalformedError('has no "model_patch" or "completion"')
    if not isinstance(content := "" if fields[key] is None else fields[key], str):
        raise MalformedError(f'has a "{key}" that is neither a string nor null')
    model = next((str(fields[key]) for key in _MODELS if fields.get(key)), model)
    language = str(fields.get("language") or "")
    answer = Answer(_FORMS[key], content.encode(errors="replace"), language)  # type: ignore[arg-type]
    return Prediction(text.encodable(str(name)), text.encodable(model), answer)
