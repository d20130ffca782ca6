"""Fuzzing a stdio task: tiny inputs through the primary solution and the brute force."""

import hashlib
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from canonset import disk, executors, rules
from canonset.errors import MalformedError
from canonset.kinds.stdio.compare import Printed
from canonset.kinds.stdio.harness import StdioHarness
from canonset.kinds.stdio.programs import TOOL_LIMITS, Call, failure_of
from canonset.model.base import Frozen
from canonset.model.findings import Code, Finding, errors_in, finding
from canonset.model.run import ProgramResult
from canonset.model.text import count
from canonset.operations.stdio import loading
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS

REPORT = "fuzz_report.txt"

_FIRST_CHUNK, _CHUNK = 25, 250
_MOST_TIMEOUTS = 2


class Fuzzed(Frozen):
    """A row of `fuzz`."""

    id: str
    compared: int = 0
    distinct: int = 0
    oversized: int = 0
    mismatches: int = 0
    findings: list[Finding] = []


class Mismatch(NamedTuple):
    """An input on which the primary solution and the brute force disagree."""

    number: int  # the index that the generator was given
    answer: Printed
    why: str


@dataclass
class FuzzStats:
    """What a range of inputs showed."""

    tried: int = 0
    oversized: int = 0
    compared: list[bytes] = field(default_factory=list)  # a hash of each input
    mismatches: list[Mismatch] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    timed_out: bool = False

    def add(self, other: "FuzzStats") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    @property
    def is_hopeless(self) -> bool:
        return self.timed_out or self.oversized > 0.9 * self.tried or bool(errors_in(self.findings))


def fuzz(
    folder: Path, indexes: range, runtime: Runtime, save: bool, advance: Callable[[int], None]
) -> Fuzzed:
    task = loading.load(folder)
    harness = loading.harness_with(task, ("generator", "brute"), runtime)
    if isinstance(harness, list):
        return Fuzzed(id=task.id, findings=harness)
    total = FuzzStats()
    try:
        for stats in _chunks(harness, indexes, runtime):
            total.add(stats)
            advance(stats.tried)
            if total.is_hopeless:
                break
    except MalformedError as error:
        total.findings.append(finding(Code.MALFORMED, str(error)))

    findings = [
        *rules.abridged(total.findings, most=1),
        *_conclusions(total, len(indexes), harness),
    ]
    if total.mismatches:
        findings.append(_report(total.mismatches, harness, folder, save))
    elif total.compared:
        with disk.errors("remove", folder / REPORT):
            (folder / REPORT).unlink(missing_ok=True)
    return Fuzzed(
        id=task.id,
        compared=len(total.compared),
        distinct=len(set(total.compared)),
        oversized=total.oversized,
        mismatches=len(total.mismatches),
        findings=findings,
    )


def _chunks(harness: StdioHarness, indexes: range, runtime: Runtime) -> Iterator[FuzzStats]:
    """Fuzz in chunks. The first is small, so that a broken generator costs little."""
    first, rest = indexes[:_FIRST_CHUNK], indexes[_FIRST_CHUNK:]
    # One process may serve all calls of the generator only if that gives the same inputs.
    ways = [(SEEDS[0], False), (SEEDS[1], False), (SEEDS[0], True)]
    made = runtime.map(lambda way: _generate(harness, first, *way), ways)
    usual, again, repeated = ([result.output for result in calls] for calls in made)
    stats = _compare(harness, first, made[0])
    if unstable := [index for index, a, b in zip(first, usual, again, strict=True) if a != b]:
        why = (
            f"the generator gives two inputs for index {unstable[0]}, so no failure can be replayed"
        )
        stats.findings.append(finding(Code.GENERATOR_UNSTABLE, f"{why}. Seed it with its index"))
    yield stats

    def work(chunk: range) -> FuzzStats:
        return _compare(
            harness, chunk, _generate(harness, chunk, SEEDS[0], repeats=usual == repeated)
        )

    size = max(1, min(_CHUNK, -(-len(rest) // runtime.jobs)))
    chunks = (rest[at : at + size] for at in range(0, len(rest), size))
    yield from executors.in_order(work, chunks, runtime.jobs)


def _generate(
    harness: StdioHarness, indexes: range, seed: int, repeats: bool
) -> list[ProgramResult]:
    generator = harness.program(harness.parsed.tools["generator"])
    calls = [Call(words=[str(index), "fuzz"]) for index in indexes]
    most = harness.parsed.spec.fuzz_bytes
    made = generator.call_many(
        calls, TOOL_LIMITS, seed, "repeat" if repeats else "fork", most_output=most, most_timeouts=1
    )
    for index, result in zip(indexes, made, strict=False):
        if result.limit != "output_mb" and (failure := failure_of(result, TOOL_LIMITS)):
            raise MalformedError(f"`{generator.source.path} {index} fuzz` {failure.message}")
    return made


def _compare(harness: StdioHarness, indexes: range, generated: list[ProgramResult]) -> FuzzStats:
    parsed, brute = harness.parsed, harness.program(harness.parsed.tools["brute"])
    made = zip(indexes, generated, strict=True)
    inputs = {index: result.output for index, result in made if not result.limit}
    stats = FuzzStats(tried=len(indexes), oversized=len(indexes) - len(inputs))
    for index, why in zip(
        list(inputs), harness.case_judge.check_inputs(list(inputs.values())), strict=True
    ):
        if why:
            stats.findings.append(
                finding(Code.INVALID_INPUT, f"the input for index {index}: {why}")
            )
            del inputs[index]

    # Each has a sandbox of its own, so the primary can never see the brute force's answer.
    calls = [Call(given) for given in inputs.values()]
    truths, attempts = (
        program.call_many(calls, parsed.limits, most_timeouts=_MOST_TIMEOUTS)
        for program in (brute, harness.program(parsed.primary))
    )
    stats.timed_out = min(len(truths), len(attempts)) < len(calls)
    answers = {}
    for (index, given), truth, attempt in zip(inputs.items(), truths, attempts, strict=False):
        if failure := failure_of(truth, parsed.limits):
            why = f"{brute.source.path} {failure.message}, on the input for index {index}"
            stats.findings.append(finding(Code.BRUTE_FAILED, why))
            continue
        stats.compared.append(hashlib.sha256(given).digest()[:12])
        answer = Printed(given, truth.output, attempt.output)
        if failure := failure_of(attempt, parsed.limits):
            stats.mismatches.append(Mismatch(index, answer, f"it {failure.message}"))
        else:
            answers[index] = answer
    for (index, answer), why in zip(
        answers.items(), harness.case_judge.check_both_ways([*answers.values()]), strict=True
    ):
        if why:
            stats.mismatches.append(Mismatch(index, answer, why))
    return stats


def _conclusions(total: FuzzStats, wanted: int, harness: StdioHarness) -> Iterator[Finding]:
    compared, distinct = len(total.compared), len(set(total.compared))
    if total.oversized:
        why = f"{total.oversized:,} of {count(total.tried, 'input')} were over fuzz_bytes = "
        stopped = ", so fuzzing stopped early" if total.tried < wanted else ""
        cure = "Make `generator IDX fuzz` print a tiny input"
        yield finding(
            Code.GENERATOR_OVERSIZED, f"{why}{harness.parsed.spec.fuzz_bytes}{stopped}. {cure}"
        )
    if compared >= 10 and 2 * distinct < compared:
        why = f"only {distinct:,} of {count(compared, 'input')} were distinct"
        yield finding(
            Code.GENERATOR_REPEATS, f"{why}. Seed the generator with its index, or widen it"
        )
    if not compared:
        yield finding(Code.NOTHING_COMPARED, "no input reached both programs, so nothing was shown")


def _report(mismatches: list[Mismatch], harness: StdioHarness, folder: Path, save: bool) -> Finding:
    index, answer, why = min(mismatches, key=lambda one: (len(one.answer.given), one.number))
    primary, brute = harness.parsed.primary.path, harness.parsed.tools["brute"].path
    summary = f"{primary} and {brute} disagree on {count(len(mismatches), 'input')}"
    replay = shlex.join(["canonset", "fuzz", str(folder), "--first", str(index), "--cases", "1"])
    sections = {"input": answer.given, primary: answer.actual, brute: answer.expected}
    with disk.replacing(folder / REPORT) as file:
        head = f"{summary}. On the smallest, {why}.\n\nReplay: {replay}\n"
        file.write(head.encode(errors="backslashreplace"))
        for title, content in sections.items():
            file.write(f"\n== {title} ==\n".encode() + content.removesuffix(b"\n") + b"\n")
    message = f"{summary}. On the smallest, index {index}, {why}. See {REPORT}"
    if save:
        name = f"cases/hidden/fuzz-{hashlib.sha256(answer.given).hexdigest()[:8]}"
        if not (folder / f"{name}.in").exists():
            disk.write_together(
                folder, {f"{name}.out": answer.expected, f"{name}.in": answer.given}
            )
        message += f"\nKept as {name}.in, with the output of {brute}"
    return finding(Code.FUZZ_MISMATCH, message)
