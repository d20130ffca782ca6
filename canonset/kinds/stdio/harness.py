"""Running the candidates of a stdio task."""

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Sequence

from canonset.environments.base import Requirements
from canonset.kinds.harness import Difference, Example, Harness, Transcript, Workspace
from canonset.kinds.stdio import checks
from canonset.kinds.stdio.judge import Judge
from canonset.kinds.stdio.languages import Source, language_of, source_at
from canonset.kinds.stdio.parsed import Case, ParsedStdio
from canonset.kinds.stdio.probing import Probe
from canonset.kinds.stdio.programs import (
    TOOL_LIMITS,
    Call,
    CompileError,
    Program,
    build,
    failure_of,
)
from canonset.kinds.stdio.submissions import candidate_of
from canonset.lazy import lazy
from canonset.model.answer import Answer
from canonset.model.candidate import Candidate, Feature, RunOptions
from canonset.model.config import Settings
from canonset.model.findings import Code, Finding, finding
from canonset.model.run import PASSED, Matrix, Outcome, ProgramResult, Run
from canonset.model.tree import File, Tree
from canonset.patches import PatchError
from canonset.runtime import Runtime

_MOST_ERRORS = 8 * 1024
_SHORTCUT = "main.py"
_MOST_CONSTANTS = 5
_LONGEST_CONSTANT = 64 * 1024
_LONGEST_LITERAL = 200


class StdioHarness(Harness):
    """A candidate is one program, and a test is one case. There is no starting code, so a program
    that prints nothing stands in for it.

    `sources` are the task's programs that will be used, beside its checker and its validator.
    """

    sides = ("reference",)
    is_mutable = False
    grace_seconds = math.inf  # The time limit is part of the problem, so it is never lowered.

    def __init__(
        self, parsed: ParsedStdio, sources: Sequence[Source], settings: Settings, runtime: Runtime
    ) -> None:
        super().__init__(settings, runtime)
        self.parsed, self.limits = parsed, parsed.limits
        self._sources = {source.path: source for source in (*sources, *parsed.judges)}
        self._programs: dict[str, Program] = {}
        accepted = {s.path: s.files[s.file_name] for s in (parsed.primary, *parsed.accepted)}
        self.start = Candidate("start", {})
        self.reference = Candidate("reference", accepted, parsed.primary.path)
        self.solutions = [
            *(Candidate("accepted", source.files, source.path) for source in parsed.accepted),
            *(Candidate("rejected", source.files, source.path) for source in parsed.rejected),
        ]

    @property
    def requirements(self) -> Requirements:
        return self.parsed.requirements([*self._sources.values()])

    def program(self, source: Source) -> Program:
        """One of the task's own programs, compiled on first use. Raises CompileError."""
        if source.path not in self._programs:
            self._programs[source.path] = build(source, self.sandbox)
        return self._programs[source.path]

    @lazy
    def case_judge(self) -> Judge:
        checker = self.parsed.tools.get("checker")
        validators = {name: self.program(one) for name, one in self.parsed.validators.items()}
        return Judge(self.parsed.spec, self.program(checker) if checker else None, validators)

    def build(self) -> list[Finding]:
        def compile_failure(source: Source) -> Finding | None:
            try:
                self.program(source)
            except CompileError as error:
                return finding(Code.COMPILE_FAILED, str(error))
            return None

        return list(filter(None, self.runtime.map(compile_failure, self._sources.values())))

    def candidate(self, answer: Answer) -> Candidate:
        candidate = candidate_of(answer, self.parsed.visible_files, self.settings)
        source = source_at(candidate.name, candidate.files, self.settings)
        assert source, "`candidate_of` accepts only a known language"
        allowed, most = self.parsed.spec.answer_languages, self.parsed.spec.answer_kb
        if allowed and source.language_name not in allowed:
            raise PatchError(f"it is in {source.language_name}, not in {' or '.join(allowed)}")
        if most and sum(len(file.data) for file in source.files.values()) > most * 1024:
            raise PatchError(f"its source is longer than the {most} KiB that the task allows")
        return candidate

    def run(self, candidate: Candidate, options: RunOptions) -> Run:
        cases, judge = self.parsed.cases, self.case_judge
        if candidate.role == "start":
            outcomes = judge.outcomes([case.printed(b"") for case in cases])
            return Run({case.name: one for case, one in zip(cases, outcomes, strict=True)})
        try:
            program = self._program_of(candidate, options.guarded)
        except CompileError as error:
            return Run({}, build_error=str(error))

        def run_case(case: Case) -> tuple[Outcome, ProgramResult]:
            result = program.call(Call(case.given), self.limits, options.seed)
            printed = case.printed(result.output)
            return failure_of(result, self.limits) or judge.outcomes([printed])[0], result

        # One failure shows that a program is wrong, but a graded answer's score needs every case.
        may_stop = candidate.role in ("answer", "rejected")
        done = map(run_case, cases) if may_stop else self.runtime.map(run_case, cases)
        tests, results = {}, {}
        for case, (outcome, result) in zip(cases, done, strict=True):
            tests[case.name], results[case.name] = outcome, result
            if may_stop and (outcome.status == "timeout" if options.guarded else outcome != PASSED):
                break
        errors = (f"[{name}]\n{one.errors}\n" for name, one in results.items() if one.errors)
        return Run(
            tests,
            exit_code=next((one.exit_code for one in results.values() if one.exit_code), 0),
            seconds=sum(one.seconds for one in results.values()),
            output="".join(errors)[:_MOST_ERRORS],
            cases=results,
        )

    def judge(self, matrix: Matrix, solutions: Sequence[tuple[Candidate, Run]]) -> list[Finding]:
        runs = [(self._sources[candidate.name], run) for candidate, run in solutions]
        return checks.findings(self.parsed, self.case_judge, matrix, runs)

    def hidden_values(self) -> bytes:
        """Only short inputs and outputs count, since a long one has almost any number in it."""
        visible = {file.data for file in self.parsed.visible_files.values()}
        texts = {text for case in self.parsed.cases for text in (case.given, case.expected)}
        short = (text.strip() for text in texts - visible if len(text) <= _LONGEST_LITERAL)
        return b"\n".join(b'"%s"\n%s' % (text.replace(b"\n", rb"\n"), text) for text in short)

    def workspace(self, start: Tree, reference: bool, tests: bool) -> Workspace:
        files = {**start, **(self.parsed.primary.files if reference else {})}
        for name, given, expected in self.parsed.cases if tests else ():
            files |= {f"cases/{name}.in": File(given), f"cases/{name}.out": File(expected)}
        # The problem's own limit is meant for the program, and a compiler needs more.
        memory_mb = max(self.limits.memory_mb, TOOL_LIMITS.memory_mb)
        return Workspace(files, self.limits.model_copy(update={"memory_mb": memory_mb}))

    @property
    def features(self) -> Collection[Feature]:
        return ["hash-seed"] if self.parsed.primary.language_name == "python" else []

    @property
    def omissions(self) -> list[str]:
        return ["A later clock was not tried: it cannot be shifted for every language"]

    @property
    def transcripts(self) -> Sequence[Transcript]:
        return [Transcript(one.given, one.expected, one.is_visible) for one in self.parsed.cases]

    def shortcuts(self) -> dict[str, Tree]:
        if not language_of(_SHORTCUT, self.settings):  # The set has given Python other extensions.
            return {}
        cases = [c for c in self.parsed.cases if 0 < len(c.expected) <= _LONGEST_CONSTANT]
        first_with = {case.expected: case.name for case in reversed(cases)}
        usual = Counter(case.expected for case in cases).most_common(_MOST_CONSTANTS)
        outputs = {"prints nothing": 'b""', "prints its input": "sys.stdin.buffer.read()"}
        outputs |= {f"always prints cases/{first_with[one]}.out": repr(one) for one, _ in usual}
        code = "import sys\n\nsys.stdout.buffer.write({})\n"
        return {does: {_SHORTCUT: File(code.format(out).encode())} for does, out in outputs.items()}

    def compare(self, answer: Tree, line: int, seed: int) -> Difference:
        program = self._program_of(self.candidate(Answer("tree", files=answer)), guarded=False)
        return self._probe.compare(program, seed)

    @lazy
    def _probe(self) -> Probe:
        return Probe(self.parsed, self.case_judge, self._any_program)

    def _any_program(self, source: Source) -> Program:
        """A generator or a brute force may be in a language that no solution needs."""
        if source.path not in self._sources and source.path not in self._programs:
            needs = self.parsed.requirements([source])
            sandbox = self.runtime.prepare(needs, self.settings.sandbox)
            self._programs[source.path] = build(source, sandbox)
        return self.program(source)

    def with_examples(self, examples: Sequence[Example]) -> Tree:
        files: dict[str, File] = {}
        for example in examples:
            given = example.given.encode()
            name = f"cases/hidden/audit-{hashlib.sha256(given).hexdigest()[:8]}"
            # A plain diff cannot make an empty file.
            expected = example.expected.encode() or b"\n"
            files |= {f"{name}.in": File(given), f"{name}.out": File(expected)}
        return files

    def as_rejected(self, name: str, answer: Tree) -> tuple[str, bytes]:
        return f"solutions/rejected/{name}.py", answer[_SHORTCUT].data

    def _program_of(self, candidate: Candidate, guarded: bool) -> Program:
        if candidate.role != "answer":
            return self.program(self._sources[candidate.name])
        source = source_at(candidate.name, candidate.files, self.settings)
        assert source, "`candidate` accepts only a known language"
        sandbox = self.runtime.prepare(self.parsed.requirements([source]), self.settings.sandbox)
        return build(source, sandbox.for_one_answer() if guarded else sandbox)
