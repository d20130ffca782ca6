"""The prompt for a model that answers a task in one reply. It holds nothing hidden."""

import re

from canonset.kinds import Task
from canonset.kinds.function.task import FunctionTask
from canonset.kinds.stdio.task import StdioTask
from canonset.model.text import count

SHOWN_BYTES = 32_000


def takes_code(task: Task) -> bool:
    """Whether the natural answer is the code itself. Every other task takes a diff."""
    return isinstance(task, FunctionTask | StdioTask)


def prompt_of(task: Task, language: str = "", shown_bytes: int = SHOWN_BYTES) -> str:
    """The statement, the starting files that fit in `shown_bytes`, and what to reply with."""
    parts, left_out = [task.statement.strip()], 0
    for path, file in sorted(task.starting_files.items()):
        if len(file.data) > shown_bytes or file.mode == "link" or b"\0" in file.data:
            left_out += 1
            continue
        shown_bytes -= len(file.data)
        parts.append(f"`{path}`:\n{_fenced(file.data.decode(errors='replace'))}")
    if left_out:
        parts.append(f"Not shown: {count(left_out, 'file')}.")
    return "\n\n".join([*parts, f"Reply with {_wanted(task, language)}, in a Markdown code block."])


def _wanted(task: Task, language: str) -> str:
    if isinstance(task, StdioTask):
        parsed = task.examined[0]
        allowed = parsed.spec.answer_languages if parsed else None
        language = language or " or ".join(allowed or ())
        program = f"one program in {language}" if language else "one program"
        return f"{program} that reads standard input and writes standard output"
    return "the whole function" if takes_code(task) else "a unified diff against these files"


def _fenced(text: str) -> str:
    fence = "`" + max(["``", *re.findall("`+", text)], key=len)
    return "\n".join([fence, text.removesuffix("\n"), fence])
