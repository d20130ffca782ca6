"""Writing a stdio task's hidden cases, from its generator and its primary solution."""

import hashlib
import json
from pathlib import Path
from typing import cast

from canonset import disk, rules
from canonset.errors import MalformedError
from canonset.kinds.stdio.judge import Judge, Output
from canonset.kinds.stdio.layout import MANIFEST
from canonset.kinds.stdio.parsed import Case, as_saved_cleanly
from canonset.kinds.stdio.programs import TOOL_LIMITS, Call
from canonset.kinds.stdio.spec import edge_file
from canonset.model.base import Frozen
from canonset.model.findings import Code, Finding, finding
from canonset.model.tree import Tree
from canonset.operations.stdio import loading
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS


class Generated(Frozen):
    id: str
    written: list[str] = []
    unchanged: list[str] = []
    removed: list[str] = []
    findings: list[Finding] = []


def generate(folder: Path, runtime: Runtime) -> Generated:
    """On any error, nothing is written."""
    task = loading.load(folder)
    try:
        judge = loading.judge_with(task, ["generator"], runtime)
    except loading.UnusableError as unusable:
        return Generated(id=task.id, findings=unusable.findings)
    spec = judge.parts.spec
    plan = {edge_file(name): ["0", name] for name in spec.edge_cases}
    plan |= {f"hidden/random-{n:03}": [str(n)] for n in range(1, spec.random_cases + 1)}
    try:
        made = runtime.map(lambda name: _make(judge, name, plan[name]), plan)
    except MalformedError as error:
        made = [finding(Code.MALFORMED, str(error))]
    if errors := [one for one in made if isinstance(one, Finding)]:
        return Generated(id=task.id, findings=rules.abridged(errors, most=3))

    ours = _ours(task.files)
    cases, findings = _placeable(cast(list[Case], made), judge.parts.cases, task.files, ours)
    written, removed = _write(cases, ours, task.files, folder)
    unchanged = [case.name for case in cases if case.name not in written]
    return Generated(
        id=task.id, written=written, unchanged=unchanged, removed=removed, findings=findings
    )


def _make(judge: Judge, name: str, words: list[str]) -> Case | Finding:
    parts, generator = judge.parts, judge.tool("generator")
    assert generator
    command = f"`{generator.source.path} {' '.join(words)}`"
    one, other = (generator.call(Call(words=words), TOOL_LIMITS, seed) for seed in SEEDS)
    if failure := one.failure(TOOL_LIMITS):
        return finding(Code.MALFORMED, f"{command} {failure.message}")
    if one.output != other.output:
        why = f"{command} gives two inputs on two runs. Seed it with its index"
        return Finding(code=Code.GENERATOR_UNSTABLE, level="error", message=why)
    given = as_saved_cleanly(one.output)
    if why := judge.complaints([given])[0]:
        return finding(Code.INVALID_INPUT, f"{command}: {why}")

    primary = judge.programs[parts.primary.path]
    first, second = (primary.call(Call(given), parts.limits, seed) for seed in SEEDS)
    if failure := first.failure(parts.limits) or second.failure(parts.limits):
        code = Code.TOO_SLOW if failure.status == "timeout" else Code.WRONG_ANSWER
        return finding(code, f"{parts.primary.path} on {command}: {failure.message}")
    if why := judge.objections([Output(given, first.output, second.output)])[0]:
        return finding(Code.EXPECTED_DRIFT, f"{parts.primary.path}, run again on {command}: {why}")
    return Case(name, given, first.output)


def _mark(case: Case) -> str:
    """Tells a case as we wrote it from one that somebody has edited."""
    given, expected = as_saved_cleanly(case.given), as_saved_cleanly(case.expected)
    return hashlib.sha256(b"%d\0%b%b" % (len(given), given, expected)).hexdigest()[:16]


def _mark_on_disk(name: str, files: Tree) -> str | None:
    given, expected = (files.get(f"cases/{name}.{end}") for end in ("in", "out"))
    return _mark(Case(name, given.data, expected.data)) if given and expected else None


def _ours(files: Tree) -> set[str]:
    try:
        marks = dict(json.loads(files[MANIFEST].data))
    except (KeyError, TypeError, ValueError):
        return set()
    return {name for name, mark in marks.items() if mark and mark == _mark_on_disk(name, files)}


def _placeable(
    made: list[Case], existing: list[Case], files: Tree, ours: set[str]
) -> tuple[list[Case], list[Finding]]:
    cases, findings = [], []
    seen = {case.given: case.name for case in existing if case.name not in ours}
    for case in made:
        is_taken = any(f"cases/{case.name}.{end}" in files for end in ("in", "out"))
        if is_taken and case.name not in ours and _mark_on_disk(case.name, files) != _mark(case):
            why = f"cases/{case.name} was edited by hand, so it is kept. Delete it to replace it"
            findings.append(finding(Code.PROTECTED_PATH, why))
            continue
        first = seen.setdefault(case.given, case.name)
        is_kept = first == case.name or case.name.startswith("hidden/edge-")  # Those are promised.
        if first != case.name:
            fate = "" if is_kept else ", so it is left out"
            findings.append(finding(Code.GENERATOR_REPEATS, f"{case.name} repeats {first}{fate}"))
        if is_kept:
            cases.append(case)
    return cases, findings


def _write(
    cases: list[Case], ours: set[str], files: Tree, folder: Path
) -> tuple[list[str], list[str]]:
    """Returns the names of those written, and of those removed."""
    marks = {case.name: _mark(case) for case in cases}
    fresh = [case for case in cases if marks[case.name] != _mark_on_disk(case.name, files)]
    removed = sorted(ours - marks.keys())
    changes: dict[str, bytes | None] = {MANIFEST: json.dumps(marks, indent=2).encode() + b"\n"}
    for case in fresh:
        changes |= {f"cases/{case.name}.in": case.given, f"cases/{case.name}.out": case.expected}
    changes |= {f"cases/{name}.{end}": None for name in removed for end in ("in", "out")}
    disk.write_together(folder, changes)
    return [case.name for case in fresh], removed
