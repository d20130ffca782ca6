"""A summary in Markdown, for a job's page or a comment on a pull request."""

import re
from collections import Counter
from collections.abc import Sequence

from canonset.formats.ci_result import Result
from canonset.model.text import count
from canonset.model.wording import clipped, printable

# GitHub drops a summary of over 1 MiB.
_MOST_ROWS, _MOST_PROBLEMS, _LONGEST = 100, 3, 300
_MARKS = {"passed": "✅", "failed": "❌", "error": "⚠️"}


def render(command: str, results: Sequence[Result]) -> bytes:
    states = Counter(result.state for result in results)
    is_green = all(result.outcome == "passed" for result in results)
    worst_first = sorted(results, key=lambda one: (one.outcome == "passed", not one.problems))
    lines = [
        f"## canonset {command}: {'passed' if is_green else 'failed'}",
        "",
        ", ".join(f"{number:,} {state}" for state, number in states.most_common()),
        "",
        "| Task | Result | Details |",
        "|---|---|---|",
        *map(_row, worst_first[:_MOST_ROWS]),
    ]
    if rest := worst_first[_MOST_ROWS:]:
        failed = sum(result.outcome != "passed" for result in rest)
        lines += ["", f"And {len(rest):,} more, of which {failed:,} failed."]
    return "\n".join([*lines, ""]).encode()


def _row(result: Result) -> str:
    details = [result.headline, *map(_literal, result.problems[:_MOST_PROBLEMS])]
    if rest := result.problems[_MOST_PROBLEMS:]:
        details.append(f"and {count(len(rest), 'other')}")
    state = f"{_MARKS[result.outcome]} {result.state}"
    return f"| {_literal(result.id)} | {state} | {'<br>'.join(filter(None, details))} |"


def _literal(text: str) -> str:
    """Wrap text in a code span, so that it cannot end its cell or act as markup or a @mention."""
    text = clipped(" ".join(printable(text).split()), _LONGEST)
    # Parsers disagree on whether a backslash before "\|" undoes it, so the two are kept apart.
    text = text.replace("\\|", "\\ |").replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"
