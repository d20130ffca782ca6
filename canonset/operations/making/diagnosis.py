"""Putting a failed trial into a few words. No verdict depends on this reading of its output."""

import re

from canonset.model.text import count
from canonset.model.wording import clipped
from canonset.projects.detector import Failure, Recipe

_OFFLINE = re.compile(
    r"(?i)dns error|name resolution|no such host|could not resolve host|couldn't resolve host"
    r"|network is unreachable|connection refused|ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH"
    r"|could(?: not|n't) connect to server"
)
# The lines that name a cause, in the order in which they are trusted.
_CAUSES = (
    re.compile(r"(?s)\b(Because .*?\.)(?:\s+And because|\s*$|\n\s*\n)"),  # uv wraps its sentence.
    re.compile(r"(?m)^[ \t]*(\S+: (?:fatal )?error\b.*)"),  # a compiler
    re.compile(r"(?s)\A.*\n[ \t]*([\w.]*(?:Error|Exception)\b: [^\n]*)"),  # the last exception
    re.compile(r"(?m)^npm (?:error|ERR!) (?!code|errno|syscall|path)(.*\w.*)"),
    re.compile(r"(?im)^[ \t]*((?:error|fatal|×|ERR_).*)"),  # noqa: RUF001
)
_MOST_SEARCHED, _MOST_SHOWN = 20_000, 300


def summary(recipe: Recipe) -> str:
    """What was detected, such as "pytest on Python 3.12 and 14 packages"."""
    environment = recipe.environment
    python = f" on Python {environment['python']}" if environment.get("python") else ""
    nouns = {"packages": "package", "setup": "setup command", "build": "build command"}
    parts = [
        count(len(environment[key]), noun) for key, noun in nouns.items() if environment.get(key)
    ]
    return ", ".join([recipe.runner + python, *parts])


def headline(failure: Failure) -> str:
    """The one line that best says what went wrong."""
    run = failure.run
    if run and not run.build_error:
        for name, outcome in failure.failing.items():
            if outcome.message and outcome.cause != "exit":
                return _one_line(f"{name or 'the run'}: {outcome.message}")
        if not failure.failing and not run.incomplete:
            where = f" in {', '.join(failure.recipe.reports)}" if failure.recipe.reports else ""
            return (
                "every test was skipped" if run.tests or run.scopes else f"no test was found{where}"
            )
    output = "\n" + ((run and run.build_error) or failure.output)[-_MOST_SEARCHED:].strip()
    for pattern in _CAUSES:
        if found := pattern.search(output):
            return _one_line(found[1])
    return _one_line(output.splitlines()[-1] or "it printed nothing")


def causes(failure: Failure) -> frozenset[str]:
    """What tells one failure from another, without the names and numbers that vary between runs."""
    messages = [outcome.message for outcome in failure.failing.values()] if failure.run else []
    return frozenset(re.sub(r"\S*/\S*|\d\w*", "", one) for one in (headline(failure), *messages))


def is_offline(failure: Failure) -> bool:
    """Whether an install failed because this machine cannot reach what it must download."""
    return not failure.run and bool(_OFFLINE.search(failure.output))


def _one_line(message: str) -> str:
    return clipped(" ".join(message.split()), _MOST_SHOWN)
