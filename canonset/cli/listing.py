"""Output of the commands that print a line for each item.

The function for each command returns that command's exit status.
"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from canonset.cli.terminal import Styled, complain, emit, indented, note, one_line, progress, say
from canonset.model.findings import UNJUDGED, Finding, verdict_of
from canonset.model.text import count

if TYPE_CHECKING:
    from canonset.operations.check import Checked
    from canonset.operations.clean import Stored
    from canonset.operations.doctor import Check
    from canonset.operations.exchange.export import Exported
    from canonset.operations.exchange.unpack import Imported
    from canonset.operations.making.mine import Mined
    from canonset.operations.stdio.fuzz import Fuzzed
    from canonset.operations.stdio.generate import Generated
    from canonset.sources import Selection


def exit_status(found: Iterable[Finding], strict: bool) -> int:
    found = list(found)
    return {"error": 3, "invalid": 1, "valid": int(strict and bool(found))}[verdict_of(found)]


def findings(found: Iterable[Finding], depth: int = 0, place: str = "") -> None:
    for one in found:
        label = Styled(f"{one.level} {one.code}", "red" if one.level == "error" else "yellow")
        where = f"{one_line(place)}: " if place else ""
        say(" " * depth + where, label, f": {indented(one.message, depth + 2)}")


def miscounts(selection: "Selection", as_json: bool) -> int:
    """Print findings about the whole set, which appear in no task's row. Returns their number."""
    found = selection.miscounts()
    if as_json:
        for one in found:
            complain(one.message)
    else:
        findings(found)
    return len(found)


def lints(tasks: "Selection", as_json: bool, strict: bool) -> int:
    statuses: Counter[int] = Counter()
    for task in tasks:
        found = task.lint_offline()
        statuses[exit_status(found, strict)] += 1
        if as_json:
            dumped = [one.model_dump() for one in found]
            emit({"id": task.id, "verdict": verdict_of(found), "findings": dumped})
        else:
            findings(found, place=task.origin.place)
    miscounted = miscounts(tasks, as_json)
    if not as_json:
        say(f"{statuses[0]:,} of {count(statuses.total(), 'task')} well formed")
    return max([*statuses, int(miscounted > 0)])


def checks(results: Iterable["Checked"], as_json: bool) -> int:
    states = _show_and_count(results, as_json, "")
    if not as_json:
        say(", ".join(f"{number:,} {state}" for state, number in states.items()))
    return 3 if states["error"] else int(states.total() > states["current"])


def exports(results: Iterable["Exported"], output: Path, as_json: bool) -> int:
    states = _show_and_count(results, as_json, "left out, ")
    left_out = states.total() - states["current"]
    tail = f"; {left_out:,} left out" if left_out else ""
    written = count(states["current"], "task") if states["current"] else "nothing"
    note(f"Wrote {written} to {output}{tail}")
    return 3 if states["error"] else int(left_out > 0)


def imports(results: Iterable["Imported"], output: Path, as_json: bool) -> int:
    return import_totals(_show_and_count(results, as_json, ""), output)


def import_totals(states: Counter[str], output: Path) -> int:
    unusual = ("invalid", "unchanged", "refused", "error")
    others = [f"; {states[state]:,} {state}" for state in unusual if states[state]]
    note(f"Wrote {count(states['written'] + states['invalid'], 'task')} to {output}", *others)
    return 3 if states["error"] else int(states["refused"] + states["invalid"] > 0)


def mined(results: Iterable["Mined"], total: int, as_json: bool) -> int:
    causes: Counter[str] = Counter()
    with progress(total) as advance:
        for one in results:
            causes[one.cause] += 1
            if as_json:
                emit(one)
            else:
                colour = {"kept": "green", "error": "red"}.get(one.state)
                say(Styled(one.state.ljust(9), colour), f"{one.id}  {one_line(one.title)[:72]}")
                say(" " * 9, f"{one.cause}: " if one.cause else "", indented(one.message, 11))
            advance(1)
    why = "".join(f"; {n:,} {cause}" for cause, n in causes.most_common() if cause)
    note(f"Kept {causes['']:,} of {count(total, 'commit')}{why}")
    return 3 if causes.keys() & UNJUDGED else 0


def stored(results: Iterable["Stored"], as_json: bool) -> int:
    sizes: Counter[str] = Counter()
    for one in results:
        sizes[one.state] += one.bytes
        if as_json:
            emit(one)
        else:
            name = one.name[:19] if one.name.startswith("sha256:") else one.name
            why = f": {one.message}" if one.message else ""
            say(f"{one.state:8}{one.bytes / 1e6:9,.1f} MB  {one_line(name)}{why}")
    totals = ", ".join(f"{size / 1e6:,.1f} MB {state}" for state, size in sizes.items())
    note(totals or "Nothing is stored")
    return int("kept" in sizes)


def case_counts(result: "Fuzzed | Generated", as_json: bool, strict: bool) -> int:
    """For `fuzz`, whose fields are counts, and `generate`, whose fields are lists of cases."""
    if as_json:
        emit(result.model_dump())
    else:
        findings(result.findings, place=result.id)
        fields = result.model_dump(exclude={"id", "findings"})
        counts = {name: n if isinstance(n, int) else len(n) for name, n in fields.items()}
        say(f"{one_line(result.id)}: ", ", ".join(f"{n:,} {name}" for name, n in counts.items()))
    return exit_status(result.findings, strict)


def diagnosis(results: list["Check"], as_json: bool) -> int:
    width = max(len(check.name) for check in results) + 2
    for check in results:
        if as_json:
            emit(check.model_dump())
        else:
            mark = Styled("yes  ", "green") if check.works else Styled("no   ", "red")
            say(mark, check.name.ljust(width), indented(check.message, width + 5))
    return 0 if results[-1].works else 3


def _show_and_count(
    results: Iterable["Checked | Exported | Imported"], as_json: bool, prefix: str
) -> Counter[str]:
    states: Counter[str] = Counter()
    for result in results:
        states[result.state] += 1
        if as_json:
            emit(result.model_dump())
        elif result.message:
            is_a_note = result.state in ("noted", "current", "unchanged")
            state = Styled("noted", "yellow") if is_a_note else Styled(prefix + result.state, "red")
            say(f"{one_line(result.id)}: ", state, f": {indented(result.message, 2)}")
    return states
