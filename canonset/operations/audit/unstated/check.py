"""Gathering the suspects, and trying each in a run."""

from collections.abc import Iterator, Sequence
from functools import partial

from canonset.model.findings import Code, Finding, finding
from canonset.model.run import shortfall
from canonset.model.tree import Tree
from canonset.mutants import ChangedFile, syntax
from canonset.operations.audit.context import AuditContext
from canonset.operations.audit.results import result_of
from canonset.operations.audit.unstated import members, mocks, protocols, words
from canonset.operations.audit.unstated.given import Given
from canonset.operations.audit.unstated.suspects import Suspect

_SHARE = 0.7  # of the budget, with what stability has spent
_MOST_SUSPECTS = 24
_LANGUAGES = ("python", "javascript", "typescript")  # those whose standard names are known here
_SEARCHES = (words.names, words.messages, mocks.calls, members.members, protocols.protocols)


def examine(context: AuditContext, changes: Sequence[ChangedFile]) -> Iterator[Finding]:
    harness = context.harness
    given = Given(context.task.statement, harness.start.files)
    suspects = find(changes, harness.test_sources, given, harness.reference.files)
    done = context.affordable(partial(_failure, context), suspects[:_MOST_SUSPECTS], _SHARE)
    if left := len(suspects) - len(done):
        context.untried_names = left
        context.notes.append(f"{left} names or messages that may be unstated were not tried")
    for suspect, why in done:
        if why:
            yield finding(
                Code.UNSTATED_NAME,
                f"{suspect.place} needs {suspect.what}, but neither the statement nor the starting "
                f"code gives it\n{suspect.how}, {why[:300]}\n"
                "State it, or make the test do without it",
            )


def find(
    changes: Sequence[ChangedFile], test_sources: Tree, given: Given, reference: Tree
) -> list[Suspect]:
    code = [change for change in changes if change.source and change.source.language in _LANGUAGES]
    tests = [one for path, file in test_sources.items() if (one := syntax.parse(path, file.data))]
    suspects = list[Suspect]()
    for search in _SEARCHES if code and tests else ():
        known = {suspect.name for suspect in suspects}
        suspects += (one for one in search(code, tests, given, reference) if one.name not in known)
    return suspects


def _failure(context: AuditContext, suspect: Suspect) -> str:
    """How the reference fails without what is suspected, or "" if that is not shown."""
    runs = []
    for files in suspect.variants:
        runs += context.try_all([files])
        if result_of(runs[-1], context.required) not in ("caught", "unviable"):
            return ""
    if suspect.control and shortfall(context.required, context.try_all([suspect.control])[0]):
        return ""
    return shortfall(context.required, runs[0])
