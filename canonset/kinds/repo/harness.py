"""Running the candidates of a repo task."""

import re
from collections.abc import Collection, Sequence

from canonset import patches, rules
from canonset.environments.base import Requirements
from canonset.errors import MachineError
from canonset.kinds import answers
from canonset.kinds.harness import Difference, Example, Harness, Workspace
from canonset.kinds.repo import bytecode, checks, evidence, notes, unbuilt
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.kinds.repo.protection import Protected, match_tests, protect, with_skipped_subtests
from canonset.kinds.repo.typescript import Transformer
from canonset.model.answer import Answer
from canonset.model.candidate import Candidate, Feature, RunOptions
from canonset.model.config import Settings
from canonset.model.findings import Code, Finding, errors_in, finding
from canonset.model.run import FAILING, Matrix, Run
from canonset.model.tree import Tree
from canonset.runners.node import has_typescript
from canonset.runtime import Runtime
from canonset.runtime.threads import OnceCache
from canonset.sandbox.base import SEEDS
from canonset.sandbox.pool import PreparedSandbox

_USES_HASHES = re.compile(
    rb"(?i:set\b|hash)|\.add\(|\{[^{}:]*(?:,|\bfor\b|\*)[^{}:]*\}"  # a set, however it is made
    rb"|\.(?:keys|items)\(\) *[-&|^]|[-&|^]=? *[\w.]+\.(?:keys|items)\(\)"
)
_OMISSIONS: dict[Feature, str] = {
    "order": 'Other orders were not tried: the runner "{}" cannot reorder tests',
    "clock": 'A later clock was not tried: the runner "{}" cannot shift it',
    "fail-fast": 'Each mutant ran every test: the runner "{}" cannot stop at the first failure',
}


class RepoHarness(Harness):
    """A candidate is a whole tree. The hidden tests are laid over it, and a runner runs them."""

    has_hunks = True
    compares_quickly = False
    grace_seconds = 2

    def __init__(
        self, parsed: ParsedRepo, settings: Settings, runtime: Runtime, digest: str
    ) -> None:
        super().__init__(settings, runtime)
        self.start, self.reference = parsed.start, parsed.reference
        self.solutions, self.limits = parsed.solutions, parsed.suite.limits
        self._parsed, self._digest = parsed, digest
        self._made = OnceCache()

    @property
    def requirements(self) -> Requirements:
        return self._parsed.requirements

    def candidate(self, answer: Answer) -> Candidate:
        files, repairs = answers.files_of(answer, self.start.files)
        return Candidate("answer", files, repairs=repairs)

    def run(self, candidate: Candidate, options: RunOptions) -> Run:
        if options.guarded:
            return self._run_guarded(candidate.files, options)
        parsed = self._parsed
        suite = parsed.suite._replace(
            limits=options.limits or self.limits,
            tests=options.only or parsed.suite.tests,
            order=options.order,
            seconds_ahead=options.seconds_ahead,
            fail_fast=options.fail_fast,
            brief=options.brief,
            bytecode=self._bytecode(),
            transformed=Transformer(parsed, self.sandbox).outputs,
            watched=options.watched,
            selected=options.selected,
        )
        files = parsed.with_tests(candidate.files)
        is_noted = candidate is self.reference and options == RunOptions(options.seed)
        if is_noted and suite.bytecode and options.seed == SEEDS[1]:
            # Beside a large project's run the guard costs nothing, and it saves grading a run.
            suite = suite._replace(sealed=list(parsed.whole_hidden))
        run = parsed.runner.run(files, suite, self.sandbox, options.seed)
        if is_noted:
            notes.keep(self._digest, self.sandbox, run)
        if candidate is self.reference:
            _check_programs(run, [*self.start.files, *files])
        failed = {test for test, outcome in run.tests.items() if outcome.status in FAILING}
        if options.fail_fast and failed and not run.broken and failed.isdisjoint(options.required):
            # The run stopped at a test that is not required, before those that are had their turn.
            return self.run(candidate, options._replace(fail_fast=False))
        return run

    def build(self) -> list[Finding]:
        self._bytecode()  # All cores can work on this now, before the runs take them.
        return []

    def shortfall_here(self, tests: Sequence[str]) -> str:
        has_passed = set(tests) <= set(notes.recall(self._digest, self.sandbox).passed)
        return "" if has_passed else super().shortfall_here(tests)

    def _bytecode(self) -> bytes:
        if not self._parsed.runner.takes_bytecode or self.sandbox.cold:
            return b""
        return bytecode.of(self._parsed, self._digest, self.sandbox, self.runtime.jobs)

    def _run_variant(self, files: Tree) -> Run:
        return self.run(Candidate("rejected", files), RunOptions())

    def _run_guarded(self, files: Tree, options: RunOptions) -> Run:
        parsed, requirements = self._parsed, self.requirements
        if parsed.runner.compiles_typescript and has_typescript(files):
            requirements = requirements._replace(typescript=True)
        shared = self.runtime.prepare(requirements, self.settings.sandbox)

        def run_protected(
            files: Tree, sandbox: PreparedSandbox, is_reference: bool = False
        ) -> tuple[Protected, Run]:
            safe = protect(parsed.parts, files, options.required, sandbox.environment.packages)
            suite = safe.guard(parsed.suite, is_reference)._replace(bytecode=self._bytecode())
            suite = suite._replace(transformed=Transformer(parsed, shared).outputs)
            return safe, parsed.runner.run(safe.files, suite, sandbox, options.seed)

        def reference_alarms() -> frozenset[str]:
            if requirements not in (known := parsed.reference_alarms):
                own = run_protected(self.reference.files, shared, is_reference=True)[1]
                notes.keep(self._digest, shared, own)
                known[requirements] = own.alarms
            return known[requirements]

        protected, run = run_protected(files, shared.for_one_answer())
        alarms = protected.alarms(run, lambda: notes.recall(self._digest, shared).alarms)
        alarms = protected.alarms(run._replace(alarms=alarms), reference_alarms)
        return with_skipped_subtests(run._replace(alarms=alarms, restored=protected.restored))

    def judge(self, matrix: Matrix, solutions: Sequence[tuple[Candidate, Run]]) -> list[Finding]:
        for run in matrix.references:
            if run.build_error and not run.limit:
                why = f"the reference does not build: {run.build_error}"
                return [finding(Code.COMPILE_FAILED, why)]
        findings = rules.judge(matrix) + rules.abridged([*checks.findings(self._parsed, matrix)])
        findings += rules.abridged(unbuilt.findings(self._parsed, matrix, self._run_variant))
        if not errors_in(findings):  # Unsound tests say nothing about other solutions.
            for solution, run in solutions:
                findings += rules.judge_solution(solution.role, solution.name, matrix.required, run)
        return findings

    def workspace(self, start: Tree, reference: bool, tests: bool) -> Workspace:
        parsed, toolchain = self._parsed, self.requirements.toolchain
        files = self.reference.files if reference else start
        files = parsed.with_tests(files) if tests else files
        roots = [".", *parsed.suite.pythonpath] if toolchain.has_python else []
        variables = {**toolchain.variables, **parsed.runner.variables(files)}
        return Workspace(files, self.limits, roots, variables, parsed.suite.build)

    @property
    def features(self) -> Collection[Feature]:
        return self._parsed.runner.supports

    @property
    def omissions(self) -> list[str]:
        runner = self._parsed.spec.runner
        return [why.format(runner) for name, why in _OMISSIONS.items() if name not in self.features]

    @property
    def may_depend_on_hashes(self) -> bool:
        parsed, trees = self._parsed, (self.start.files, self.reference.files, self.test_sources)
        sources = (f.data for files in trees for path, f in files.items() if path.endswith(".py"))
        has_libraries = parsed.spec.environment.model_fields_set - {"python", "pythonpath"}
        return bool(has_libraries or parsed.dockerfile) or any(map(_USES_HASHES.search, sources))

    @property
    def test_sources(self) -> Tree:
        return self._parsed.hidden

    def is_test(self, path: str) -> bool:
        hidden = self._parsed.whole_hidden
        return path in hidden or match_tests(hidden, self._parsed.runner)(path)

    def compare(self, answer: Tree, line: int, seed: int) -> Difference:
        if not (language := evidence.language_of(self._parsed)):
            return Difference()

        def prepare() -> evidence.Search:
            suite = self._parsed.suite._replace(bytecode=self._bytecode(), brief=True)
            return language.search(self._parsed, suite, self.sandbox, seed)

        return self._made.get(seed, prepare).compare(answer, line)

    def with_examples(self, examples: Sequence[Example]) -> Tree:
        language = evidence.language_of(self._parsed)
        return language.with_examples(self._parsed, examples) if language else {}

    def as_rejected(self, name: str, answer: Tree) -> tuple[str, bytes]:
        patch = patches.between(self.start.files, answer)
        return f"solutions/rejected/{name}.patch", patch.encode()


def _check_programs(run: Run, paths: Sequence[str]) -> None:
    """Blame the machine if the reference fails for want of a program.

    Only the reference is asked, since any other candidate may itself call for the wrong program.
    A program that has the name of one of the task's files is the task's to supply.
    """
    has_failed = any(outcome.status in FAILING for outcome in run.tests.values())
    if not run.absent or not (has_failed or run.broken or run.incomplete or not run.tests):
        return
    own = {path.rpartition("/")[2] for path in paths}
    if names := [f"`{name}`" for name in run.absent if name not in own]:
        who = "the build needs" if run.build_error else "the tests need"
        raise MachineError(
            f"{who} {', '.join(names[:5])}, which the sandbox does not have. "
            "Add it to the task's [environment], as with an `image` on Docker. "
            "The native sandbox also has what is installed under this machine's /usr"
        )
