"""Writing a stdio task's hidden cases, from its generator and its primary solution."""

import hashlib
import json
from pathlib import Path
from typing import cast

from canonset import disk, rules
from canonset.errors import MalformedError
from canonset.kinds.stdio.compare import Printed
from canonset.kinds.stdio.harness import StdioHarness
from canonset.kinds.stdio.layout import MANIFEST
from canonset.kinds.stdio.parsed import Case, as_saved_cleanly
from canonset.kinds.stdio.programs import TOOL_LIMITS, Call, failure_of
from canonset.kinds.stdio.spec import edge_file
from canonset.model.base import Frozen
from canonset.model.findings import Code, Finding, finding
from canonset.model.tree import Tree
from canonset.operations.stdio import loading
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS


class Generated(Frozen):
    """A row of `generate`. The lists hold the names of cases."""

    id: str
    written: list[str] = []
    unchanged: list[str] = []
    removed: list[str] = []
    findings: list[Finding] = []


def generate(folder: Path, runtime: Runtime) -> Generated:
    """Write the cases. If any of them has an error, nothing is written."""
    task = loading.load(folder)
    harness = loading.harness_with(task, ["generator"], runtime)
    if isinstance(harness, list):
        return Generated(id=task.id, findings=harness)
    spec = harness.parsed.spec
    plan = {edge_file(name): ["0", name] for name in spec.edge_cases}
    plan |= {f"hidden/random-{n:03}": [str(n)] for n in range(1, spec.random_cases + 1)}
    try:
        made = runtime.map(lambda name: _make(harness, name, plan[name]), plan)
    except MalformedError as error:
        made = [finding(Code.MALFORMED, str(error))]
    if errors := [one for one in made if isinstance(one, Finding)]:
        return Generated(id=task.id, findings=rules.abridged(errors, most=3))

    ours = _ours(task.files)
    cases, findings = _placeable(cast(list[Case], made), harness.parsed.cases, task.files, ours)
    written, removed = _write(cases, ours, task.files, folder)
    unchanged = [case.name for case in cases if case.name not in written]
    return Generated(
        id=task.id, written=written, unchanged=unchanged, removed=removed, findings=findings
    )


def _make(harness: StdioHarness, name: str, words: list[str]) -> Case | Finding:
    parsed, generator = harness.parsed, harness.program(harness.parsed.tools["generator"])
    command = f"`{generator.source.path} {' '.join(words)}`"
    one, other = (generator.call(Call(words=words), TOOL_LIMITS, seed) for seed in SEEDS)
    if failure := failure_of(one, TOOL_LIMITS):
        return finding(Code.MALFORMED, f"{command} {failure.message}")
    if one.output != other.output:
        why = f"{command} gives two inputs on two runs. Seed it with its index"
        return Finding(code=Code.GENERATOR_UNSTABLE.value, level="error", message=why)
    given = as_saved_cleanly(one.output)
    if why := harness.case_judge.check_inputs([given])[0]:
        return finding(Code.INVALID_INPUT, f"{command}: {why}")

    primary = harness.program(parsed.primary)
    first, second = (primary.call(Call(given), parsed.limits, seed) for seed in SEEDS)
    if failure := failure_of(first, parsed.limits) or failure_of(second, parsed.limits):
        code = Code.TOO_SLOW if failure.status == "timeout" else Code.WRONG_ANSWER
        return finding(code, f"{parsed.primary.path} on {command}: {failure.message}")
    if why := harness.case_judge.check_outputs([Printed(given, first.output, second.output)])[0]:
        return finding(Code.EXPECTED_DRIFT, f"{parsed.primary.path}, run again on {command}: {why}")
    return Case(name, given, first.output)


def _checksum(case: Case) -> str:
    """A hash for the manifest, which shows later whether somebody has edited the case."""
    given, expected = as_saved_cleanly(case.given), as_saved_cleanly(case.expected)
    return hashlib.sha256(b"%d\0%b%b" % (len(given), given, expected)).hexdigest()[:16]


def _checksum_on_disk(name: str, files: Tree) -> str | None:
    given, expected = (files.get(f"cases/{name}.{end}") for end in ("in", "out"))
    return _checksum(Case(name, given.data, expected.data)) if given and expected else None


def _ours(files: Tree) -> set[str]:
    """The cases that `generate` wrote and that nobody has edited since."""
    try:
        marks = dict(json.loads(files[MANIFEST].data))
    except (KeyError, TypeError, ValueError):
        return set()
    return {name for name, mark in marks.items() if mark and mark == _checksum_on_disk(name, files)}


def _placeable(
    made: list[Case], existing: list[Case], files: Tree, ours: set[str]
) -> tuple[list[Case], list[Finding]]:
    cases, findings = [], []
    seen = {case.given: case.name for case in existing if case.name not in ours}
    for case in made:
        is_taken = any(f"cases/{case.name}.{end}" in files for end in ("in", "out"))
        if (
            is_taken
            and case.name not in ours
            and _checksum_on_disk(case.name, files) != _checksum(case)
        ):
            why = f"cases/{case.name} was edited by hand, so it is kept. Delete it to replace it"
            findings.append(finding(Code.PROTECTED_PATH, why))
            continue
        first = seen.setdefault(case.given, case.name)
        # An edge case stays even if it repeats another, because task.toml asks for it by name.
        is_kept = first == case.name or case.name.startswith("hidden/edge-")
        if first != case.name:
            fate = "" if is_kept else ", so it is left out"
            findings.append(finding(Code.GENERATOR_REPEATS, f"{case.name} repeats {first}{fate}"))
        if is_kept:
            cases.append(case)
    return cases, findings


def _write(
    cases: list[Case], ours: set[str], files: Tree, folder: Path
) -> tuple[list[str], list[str]]:
    """Return the names of the cases that were written, and of those that were removed."""
    marks = {case.name: _checksum(case) for case in cases}
    fresh = [case for case in cases if marks[case.name] != _checksum_on_disk(case.name, files)]
    removed = sorted(ours - marks.keys())
    changes: dict[str, bytes | None] = {MANIFEST: json.dumps(marks, indent=2).encode() + b"\n"}
    for case in fresh:
        changes |= {f"cases/{case.name}.in": case.given, f"cases/{case.name}.out": case.expected}
    changes |= {f"cases/{name}.{end}": None for name in removed for end in ("in", "out")}
    disk.write_together(folder, changes)
    return [case.name for case in fresh], removed
