"""Writing a stdio task's hidden cases, from its generator and its primary solution."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from canonset import disk, rules
from canonset.environments.lab import Lab
from canonset.errors import MalformedError
from canonset.jobs import stdio
from canonset.kinds.stdio.judge import Judge, Output
from canonset.kinds.stdio.parts import MANIFEST, Case, as_saved_cleanly
from canonset.kinds.stdio.programs import TOOL_LIMITS, Call
from canonset.model.base import Frozen
from canonset.model.row import Finding, finding
from canonset.model.tree import Tree
from canonset.sandbox.base import SEEDS


class Generated(Frozen):
    id: str
    written: list[str] = []
    unchanged: list[str] = []
    removed: list[str] = []
    findings: list[Finding] = []


def generate(folder: Path, lab: Lab) -> Generated:
    """On any error, nothing is written."""
    task = stdio.load(folder)
    try:
        judge = stdio.judge_with(task, ["generator"], lab)
    except stdio.UnusableError as unusable:
        return Generated(id=task.id, findings=unusable.findings)
    spec = judge.parts.spec
    plan = {
        f"hidden/edge-{name.replace(' ', '-').lower()}": ["0", name] for name in spec.edge_cases
    }
    plan |= {f"hidden/random-{n:03}": [str(n)] for n in range(1, spec.random_cases + 1)}
    try:
        made = lab.map(lambda name: _make(judge, name, plan[name]), plan)
    except MalformedError as error:
        made = [finding("malformed", str(error))]
    if errors := [one for one in made if isinstance(one, Finding)]:
        return Generated(id=task.id, findings=rules.abridged(errors, most=3))

    ours = _ours(task.files)
    findings: list[Finding] = []
    cases = list(
        _placeable(
            [one for one in made if isinstance(one, Case)], judge, task.files, ours, findings
        )
    )
    return _write(cases, ours, task.files, folder).model_copy(
        update={"id": task.id, "findings": findings}
    )


def _make(judge: Judge, name: str, words: list[str]) -> Case | Finding:
    parts, generator = judge.parts, judge.tool("generator")
    assert generator
    command = f"`{generator.source.path} {' '.join(words)}`"
    one, other = (generator.call(Call(words=words), TOOL_LIMITS, seed) for seed in SEEDS)
    if failure := one.failure(TOOL_LIMITS):
        return finding("malformed", f"{command} {failure.message}")
    if one.output != other.output:
        why = f"{command} gives two inputs on two runs. Seed it with its index"
        return Finding(code="generator-unstable", level="error", message=why)
    given = as_saved_cleanly(one.output)
    if why := judge.complaints([given])[0]:
        return finding("invalid-input", f"{command}: {why}")

    primary = judge.programs[parts.primary.path]
    first, second = (primary.call(Call(given), parts.limits, seed) for seed in SEEDS)
    if failure := first.failure(parts.limits) or second.failure(parts.limits):
        code = "too-slow" if failure.status == "timeout" else "wrong-answer"
        return finding(code, f"{parts.primary.path} on {command}: {failure.message}")
    if why := judge.objections([Output(given, first.output, second.output)])[0]:
        return finding("expected-drift", f"{parts.primary.path}, run again on {command}: {why}")
    return Case(name, given, first.output)


def _mark(name: str, files: Tree) -> str:
    """Tells a case as we wrote it from one that somebody has edited."""
    both = (files.get(f"cases/{name}.{end}") for end in ("in", "out"))
    return _mark_of(*(as_saved_cleanly(file.data) if file else b"\0" for file in both))


def _mark_of(given: bytes, expected: bytes) -> str:
    return hashlib.sha256(b"%d\0%b%b" % (len(given), given, expected)).hexdigest()[:16]


def _ours(files: Tree) -> set[str]:
    try:
        marks = dict(json.loads(files[MANIFEST].data))
    except (KeyError, TypeError, ValueError):
        return set()
    return {name for name, mark in marks.items() if mark == _mark(name, files)}


def _placeable(
    cases: list[Case], judge: Judge, files: Tree, ours: set[str], findings: list[Finding]
) -> Iterator[Case]:
    seen = {case.given: case.name for case in judge.parts.cases if case.name not in ours}
    for case in cases:
        is_taken = any(f"cases/{case.name}.{end}" in files for end in ("in", "out"))
        is_same = _mark(case.name, files) == _mark_of(case.given, as_saved_cleanly(case.expected))
        if is_taken and case.name not in ours and not is_same:
            why = f"cases/{case.name} was edited by hand, so it is kept. Delete it to replace it"
            findings.append(finding("protected-path", why))
        elif (first := seen.setdefault(case.given, case.name)) == case.name:
            yield case
        else:
            is_edge = case.name.startswith("hidden/edge-")  # It was promised.
            fate = "" if is_edge else ", so it is left out"
            findings.append(finding("generator-repeats", f"{case.name} repeats {first}{fate}"))
            yield from [case] * is_edge


def _write(cases: list[Case], ours: set[str], files: Tree, folder: Path) -> Generated:
    marks = {case.name: _mark_of(case.given, as_saved_cleanly(case.expected)) for case in cases}
    fresh = [case for case in cases if marks[case.name] != _mark(case.name, files)]
    removed = sorted(ours - marks.keys())
    changes: dict[str, bytes | None] = {MANIFEST: json.dumps(marks, indent=2).encode() + b"\n"}
    for case in fresh:
        changes |= {f"cases/{case.name}.in": case.given, f"cases/{case.name}.out": case.expected}
    changes |= {f"cases/{name}.{end}": None for name in removed for end in ("in", "out")}
    disk.write_together(folder, changes)
    written = [case.name for case in fresh]
    unchanged = [name for name in marks if name not in written]
    return Generated(id="", written=written, unchanged=unchanged, removed=removed)
