"""Output of the commands that give a line to each task. Each returns the exit status."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from canonset.cli.terminal import Styled, complain, emit, indented, note, one_line, say
from canonset.model.row import Finding, verdict_of
from canonset.model.text import count

if TYPE_CHECKING:
    from canonset.jobs.check import Checked
    from canonset.jobs.doctor import Symptom
    from canonset.jobs.fuzz import Fuzzed
    from canonset.jobs.generate import Generated
    from canonset.jobs.unpack import Imported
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
    """These belong to no task, so they are in no row."""
    found = selection.miscounts()
    for one in found if as_json else ():
        complain(one.message)
    findings(() if as_json else found)
    return len(found)


def lints(tasks: "Selection", as_json: bool, strict: bool) -> int:
    statuses: Counter[int] = Counter()
    for task in tasks:
        found = task.lint()
        statuses[exit_status(found, strict)] += 1
        if as_json:
            dumped = [one.model_dump() for one in found]
            emit(json.dumps({"id": task.id, "verdict": verdict_of(found), "findings": dumped}))
        else:
            findings(found, place=task.origin.place)
    miscounted = miscounts(tasks, as_json)
    if not as_json:
        say(f"{statuses[0]:,} of {count(statuses.total(), 'task')} well formed")
    return max([*statuses, int(miscounted > 0)])


def checks(results: Iterable["Checked"], as_json: bool) -> int:
    states = _each(results, as_json, "")
    if not as_json:
        say(", ".join(f"{number:,} {state}" for state, number in states.items()))
    return 3 if states["error"] else int(states.total() > states["current"])


def exports(results: Iterable["Checked"], output: Path, as_json: bool) -> int:
    states = _each(results, as_json, "left out, ")
    left_out = states.total() - states["current"]
    tail = f"; {left_out:,} left out" if left_out else ""
    written = count(states["current"], "task") if states["current"] else "nothing"
    note(f"Wrote {written} to {output}{tail}")
    return int(left_out > 0)


def imports(results: Iterable["Imported"], output: Path, as_json: bool) -> int:
    states = _each(results, as_json, "")
    others = [f"; {states[state]:,} {state}" for state in ("unchanged", "refused") if states[state]]
    note(f"Wrote {count(states['written'], 'task')} to {output}", *others)
    return int(states["refused"] > 0)


def fuzzed(result: "Fuzzed", as_json: bool, strict: bool) -> int:
    counts = result.model_dump(exclude={"id", "findings"})
    return _one(result, counts, as_json, strict)


def generated(result: "Generated", as_json: bool, strict: bool) -> int:
    names = result.model_dump(exclude={"id", "findings"})
    return _one(result, {state: len(cases) for state, cases in names.items()}, as_json, strict)


def _one(result: "Fuzzed | Generated", counts: dict[str, int], as_json: bool, strict: bool) -> int:
    if as_json:
        emit(json.dumps(result.model_dump()))
    else:
        findings(result.findings, place=result.id)
        say(f"{one_line(result.id)}: ", ", ".join(f"{n:,} {name}" for name, n in counts.items()))
    return exit_status(result.findings, strict)


def symptoms(results: list["Symptom"], as_json: bool) -> int:
    width = max(len(symptom.name) for symptom in results) + 2
    for symptom in results:
        if as_json:
            emit(json.dumps(symptom.model_dump()))
        else:
            mark = Styled("yes  ", "green") if symptom.works else Styled("no   ", "red")
            say(mark, symptom.name.ljust(width), indented(symptom.message, width + 5))
    return 0 if results[-1].works else 3


def _each(results: Iterable["Checked | Imported"], as_json: bool, prefix: str) -> Counter[str]:
    states: Counter[str] = Counter()
    for result in results:
        states[result.state] += 1
        if as_json:
            emit(json.dumps(result.model_dump()))
        elif result.message:
            state = Styled(prefix + result.state, "yellow" if result.state == "noted" else "red")
            say(f"{one_line(result.id)}: ", state, f": {indented(result.message, 2)}")
    return states
