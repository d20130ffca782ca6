"""A reward function for TRL and for verl, and the rows of their data sets. It imports neither."""

import contextlib
import logging
import os
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from canonset import executors
from canonset.adapters.prompts import SHOWN_BYTES, prompt_of, takes_code
from canonset.api import Grader, load_tasks
from canonset.errors import CanonsetError, InputError
from canonset.kinds import Task
from canonset.kinds.stdio import languages
from canonset.kinds.stdio.submissions import language_called
from canonset.kinds.stdio.task import StdioTask
from canonset.model.answer import Grade
from canonset.model.findings import errors_in
from canonset.model.text import suggestion

Completion = str | Sequence[Mapping[str, Any]]  # a reply, or chat messages that end with one

# verl may load this file under a name of its own.
_log = logging.getLogger("canonset.adapters.reward")

# Some threads only wait while their task is verified, so the grader needs more than it has jobs.
_THREADS_PER_JOB = 8


class _Opened(NamedTuple):
    """What a reward holds in a process. None of it is pickled."""

    tasks: dict[str, Task]
    grader: Grader


class Reward(contextlib.AbstractContextManager["Reward"]):
    """Grades a model's replies to the tasks at a path. Give it to TRL as one of `reward_funcs`.

    The tasks are read once in each process. A reward may be pickled, forked, and shared between
    threads. `language` is the language of the answers to stdio tasks, and the other settings are
    those of `Grader`. The reward is 1 or 0, or with `partial` the grade's `score`.

    If the machine is at fault or a task is invalid, a warning is logged and the reward is
    `on_error`. TRL takes None as no reward.
    """

    def __init__(
        self,
        tasks: str | os.PathLike[str],
        *,
        language: str = "",
        partial: bool = False,
        on_error: float | None = None,
        sandbox: str | None = None,
        jobs: int | None = None,
        record: str | os.PathLike[str] | None = None,
    ) -> None:
        self.__name__ = "canonset"  # TRL names its metrics after this.
        self._path, self._language, self._on_error = Path(tasks).absolute(), language, on_error
        self._is_partial, self._sandbox, self._jobs = partial, sandbox, jobs
        self._record = Path(record).absolute() if record else None
        self._key = uuid.uuid4()  # A pool unpickles a copy for each call, and those share this.
        self._open()  # A wrong argument fails now, before a model is loaded.

    def __call__(
        self,
        prompts: object = None,
        completions: Sequence[Completion] = (),
        **columns: Any,
    ) -> list[float | None]:
        """Reward each completion. A row whose `id` is None is not ours, and gets None."""
        ids = columns.get("id")
        if ids is None or isinstance(ids, str) or len(ids) != len(completions):
            raise InputError(
                "the reward needs the column `id`, with a task's id for each completion. "
                "Make the data set from `rows()`, and keep `remove_unused_columns` off"
            )

        def reward(name: object, completion: Completion) -> float | None:
            return None if name is None else self._reward(self.grade(str(name), completion))

        most = _THREADS_PER_JOB * (self._jobs or executors.cores())
        with ThreadPoolExecutor(most, "canonset-reward") as threads:
            return list(threads.map(reward, ids, completions))

    def grade(self, id: str, completion: Completion) -> Grade:
        """Judge one reply: a diff for a repo task, and code for a function or a stdio task."""
        tasks, grader = self._open()
        if id not in tasks:
            raise InputError(f'{self._path} has no task "{id}"{suggestion(id, list(tasks))}')
        task, reply = tasks[id], _reply_in(completion)
        if takes_code(task):
            return grader.grade_completion(task, reply, language=self._language)
        return grader.grade(task, reply)

    def score(self, grade: Grade) -> float:
        """The reward for an answer that was judged. Override it to shape the reward."""
        return grade.score if self._is_partial else float(grade.resolved)

    def rows(self, *, chat: bool = True, shown_bytes: int = SHOWN_BYTES) -> list[dict[str, Any]]:
        """An `id` and a `prompt` for each task. Without `chat`, the prompt is plain text."""
        prompts = ((t.id, prompt_of(t, self._language, shown_bytes)) for t in self._well_formed())
        return [
            {"id": name, "prompt": [{"role": "user", "content": text}] if chat else text}
            for name, text in prompts
        ]

    def verl_rows(self, *, shown_bytes: int = SHOWN_BYTES) -> list[dict[str, Any]]:
        """`rows()` with the columns that verl reads. The ground truth is only the task's id."""
        return [
            {
                **row,
                "data_source": "canonset",
                "reward_model": {"style": "rule", "ground_truth": row["id"]},
                "extra_info": {"index": index},
            }
            for index, row in enumerate(self.rows(shown_bytes=shown_bytes))
        ]

    def close(self) -> None:
        """End this process's workers. A later call starts new ones."""
        if opened := _opened.pop(self._key, None):
            opened.grader.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reward(self, grade: Grade) -> float | None:
        if grade.outcome != "error":
            return self.score(grade)
        _log.warning("%s\nIts reward is %s.", _why_unjudged(grade), self._on_error)
        return self._on_error

    def _well_formed(self) -> Iterator[Task]:
        for task in self._open().tasks.values():
            if errors := errors_in(task.lint()):
                _log.warning("%s gets no row. %s: %s", task.id, errors[0].code, errors[0].message)
            else:
                yield task

    def _open(self) -> _Opened:
        with _lock():
            if self._key not in _opened:
                tasks = _by_id(self._path)
                _check_language(self._language, tasks.values())
                grader = Grader(sandbox=self._sandbox, jobs=self._jobs, record=self._record)
                _opened[self._key] = _Opened(tasks, grader)
            return _opened[self._key]


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: object = None,
    *,
    tasks: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> float:
    """verl's reward function. `ground_truth` is a task's id.

    verl's `reward_kwargs` give `tasks`, and any other setting of `Reward`. verl cannot leave a
    reward out, so an answer that cannot be judged raises CanonsetError unless `on_error` is set.
    """
    if not tasks:
        raise InputError("compute_score needs the tasks' path. Give it as `reward_kwargs.tasks`")
    own = {name: value for name, value in settings.items() if name not in _FROM_VERL}
    key = os.fspath(tasks), *sorted(own.items())
    with _lock():
        if key not in _for_verl:
            _for_verl[key] = Reward(tasks, **own)
    reward = _for_verl[key]
    grade = reward.grade(str(ground_truth), solution_str)
    if grade.outcome == "error" and reward._on_error is None:
        raise CanonsetError(f"{_why_unjudged(grade)}\nTo train on, set `reward_kwargs.on_error`.")
    score = reward._reward(grade)
    assert score is not None
    return score


_FROM_VERL = frozenset({"reward_router_address", "reward_model_tokenizer"})

_opened: dict[uuid.UUID, _Opened] = {}
_for_verl: dict[tuple[object, ...], Reward] = {}
_locks: dict[int, threading.RLock] = {}


def _lock() -> threading.RLock:
    """This process's lock. A fork may have copied its parent's while a thread held it."""
    return _locks.setdefault(os.getpid(), threading.RLock())


def _by_id(path: Path) -> dict[str, Task]:
    tasks: dict[str, Task] = {}
    for task in load_tasks(path):
        if (first := tasks.setdefault(task.id, task)) is not task:
            places = f"{first.origin.place} and {task.origin.place}"
            raise InputError(f'{places} both have the id "{task.id}". Rename one')
    return tasks


def _check_language(language: str, tasks: Iterable[Task]) -> None:
    """Refuse a language in which every answer to one of the tasks would earn 0."""
    for task in tasks if language else ():
        if isinstance(task, StdioTask) and (parsed := task.examined[0]):
            allowed = parsed.spec.answer_languages or list(languages.known(task.settings))
            if language_called(language, task.settings) not in allowed:
                raise InputError(
                    f'{task.origin.place} takes {" or ".join(allowed)}, not "{language}". '
                    "Set `language` to one of those, or leave that task out"
                )


def _reply_in(completion: Completion) -> str:
    """The text of the assistant's last message. What a tool returned is never the answer."""
    if isinstance(completion, str):
        return completion
    if not _are_messages(completion):
        raise InputError(f"a completion is text or a list of messages, not {completion!r:.80}")
    own = [message for message in completion if message.get("role", "assistant") == "assistant"]
    content = (own[-1].get("content") if own else None) or ""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _are_messages(value: object) -> bool:
    return isinstance(value, Sequence) and all(isinstance(one, Mapping) for one in value)


def _why_unjudged(grade: Grade) -> str:
    reasons = "; ".join(found.message for found in grade.findings)
    return f"{grade.id}: an answer could not be judged. {grade.cause}: {reasons}"
