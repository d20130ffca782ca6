"""Output of `audit`. Each function returns the exit status."""

import math
import shlex
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from canonset.cli import listing, terminal
from canonset.cli.terminal import Piece, Styled, indented, one_line, say
from canonset.errors import InputError
from canonset.model.audit import Audit, Mutants, Suggestion
from canonset.model.findings import Code, verdict_of
from canonset.model.text import count
from canonset.operations.audit.run import Audited, Replay
from canonset.operations.audit.suggest_patch import SuggestedPatch

_COLOURS = {
    "clean": "green",
    **dict.fromkeys(("partial", "warning"), "yellow"),
    **dict.fromkeys(("invalid", "error"), "red"),
}


def audits(
    results: Iterable[Audited],
    total: int,
    to_save: Sequence[str],
    as_json: bool,
    strict: bool,
    verbose: bool,
    patch: SuggestedPatch | None = None,
) -> int:
    started, status, states = time.monotonic(), 0, Counter[str]()
    unsaved, settings_files = dict.fromkeys(to_save), dict[str, None]()
    suggestions, can_suggest = list[Suggestion](), False
    with terminal.progress(total) as advance:
        for row, place, where_to_mark, saved, edits in results:
            status = max(status, listing.exit_status(row.findings, strict))
            states[_state(row)] += 1
            if as_json:
                terminal.emit(row)
                if _state(row) == "error":
                    terminal.complain(f"{row.id}: {row.findings[-1].message}")
            else:
                _show(row, place, in_full=total == 1 or verbose, verbose=verbose)
                if row.survivors:
                    settings_files[where_to_mark] = None
                    can_suggest |= any(one.evidence for one in row.survivors)
            if patch and row.suggestion:
                patch.add(edits)
                suggestions.append(row.suggestion)
            for name, (path, _) in saved.items():
                unsaved.pop(name, None)
                terminal.note(f"Wrote {path}. The task is invalid until a test catches it")
            advance(1)
    if settings_files:
        cure = f"give its [id] and the reason in {' or '.join(settings_files)}"
        say(f"\nAdd a test that catches each survivor. If a survivor is correct, {cure}")
        if can_suggest and not patch:
            say("With --suggest, the inputs shown are written as tests, in a patch to review")
    if patch:
        (terminal.note if as_json else say)(_deliver(patch, suggestions))
    if total and not as_json:
        counts = ", ".join(f"{states[state]:,} {state}" for state in _COLOURS if states[state])
        say(f"\n{count(total, 'task')}: {counts}, in {time.monotonic() - started:.1f} s")
    if unsaved:
        raise InputError(f'--save: no survivor has the id "{next(iter(unsaved))}"')
    return status


def _deliver(patch: SuggestedPatch, suggestions: Sequence[Suggestion]) -> str:
    """Write the patch if it has any test. Return what the author must know."""
    tests, caught = sum(one.tests for one in suggestions), sum(len(s.caught) for s in suggestions)
    survivors = caught + sum(len(one.uncaught) for one in suggestions)
    if not tests:
        why = "no survivor has a test to suggest" if survivors else "there is no survivor to catch"
        older = f". {patch.path} is from an earlier run" if patch.path.exists() else ""
        return f"\nNo patch was written: {why}{older}"
    verb = "Replaced" if patch.path.exists() else "Wrote"
    patch.write()
    name, where, move = str(patch.path), "here", ""
    if (base := patch.base) != Path.cwd():
        where, move = (
            "nearer to the tasks, which lie outside this folder",
            f"cd {shlex.quote(str(base))} && ",
        )
        name = str(patch.path.resolve())
    name = shlex.quote(f"./{name}" if name.startswith("-") else name)
    # Git guesses how much of a path to strip, and in some subfolders it guesses wrong.
    flags = "-p1 -C0" if patch.shares_a_bank else "-p1"
    return (
        f"\n{verb} {patch.path}, with {count(tests, 'test')} for {caught:,} of "
        f"{count(survivors, 'survivor')}. No task was changed\n"
        f"Check the tests against the statement, then apply them {where}:\n"
        f"  {move}git apply {flags} {name}\n  or: {move}patch -p1 < {name}"
    )


def _state(row: Audit) -> str:
    verdict = verdict_of(row.findings)
    if verdict != "valid":
        return verdict
    return "warning" if row.findings else "partial" if row.is_partial else "clean"


def _show(row: Audit, place: str, in_full: bool, verbose: bool) -> None:
    state = Styled(_state(row).ljust(9), _COLOURS[_state(row)])
    if in_full:
        say(state, Styled(one_line(row.id), bold=True))
        say(f"  Trials   {_trials(row)}\n  Mutants  {_mutants(row.mutants)}")
    else:
        say(state, one_line(row.id), f"  mutants: {_mutants(row.mutants)}")
    for note in row.notes:
        say("  ", Styled("Note     ", "cyan"), indented(note, 11))
    for one in row.equivalents if verbose else ():
        where = f"{one.path}:{one.line}: " if one.path else ""
        say(one_line(f"  Equal    {where}{one.description} [{one.id}]. {one.evidence}"))
    listing.findings(row.findings, depth=2, place="" if in_full else place)
    if row.suggestion and row.survivors:
        say("  ", Styled("Suggest  ", "cyan"), indented(_suggested(row.suggestion), 11))


def _suggested(suggestion: Suggestion) -> str:
    lines, by_reason = [], defaultdict[str, list[str]](list)
    if suggestion.tests:
        lines.append(f"{count(suggestion.tests, 'new test')} for {_ids(suggestion.caught)}")
    for name, reason in suggestion.uncaught.items():
        by_reason[reason].append(name)
    lines += (f"No test for {_ids(names)}: {reason}" for reason, names in by_reason.items())
    return "\n".join(lines)


def _ids(names: Sequence[str]) -> str:
    return f"[{', '.join(names[:3])}]" + (f" and {len(names) - 3:,} more" if names[3:] else "")


def _trials(row: Audit) -> str:
    stability = row.stability
    seeds = f" under {len(stability.hash_seeds)} hash seeds" if stability.hash_seeds else ""
    parts = [count(stability.repeats, "repeat") + seeds] if stability.repeats else []
    parts += [count(len(stability.orders), "other order")] if stability.orders else []
    parts += [f"the clock {stability.days_ahead} days ahead"] if stability.days_ahead else []
    summary = ", ".join(parts) or "none"
    if stability.repeats and all(found.code != Code.FLAKY for found in row.findings):
        rate = math.ceil(100 * stability.flake_rate)
        summary += f"\n           That rules out a flake rate over {rate}%, with 95% confidence"
    return summary


def _mutants(counts: Mutants) -> str:
    return ", ".join(f"{number:,} {outcome}" for outcome, number in counts if number) or "none"


def replays(results: Iterable[Replay], as_json: bool, verbose: bool) -> int:
    status = 0
    for result in results:
        status = max(status, int(result.has_failures))
        if as_json:
            terminal.emit(result)
            continue
        say(Styled(one_line(result.id), bold=True), f": {result.trial}\n")
        lines: list[list[Piece]] = []
        for test in result.tests:
            times = sum(test.statuses.values())
            summary = ", ".join(
                f"{n} {one}" if times > 1 else one for one, n in test.statuses.items()
            )
            colour = "green" if set(test.statuses) == {"pass"} else "red"
            lines.append([test.id or "the run", Styled(summary, colour), test.message])
        terminal.table(lines)
        if verbose:
            say("\n", result.output.rstrip())
    return status
