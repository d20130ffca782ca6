"""Running the candidates of a function problem."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, TypeVar, cast

from canonset.environments.base import Requirements
from canonset.errors import MachineError
from canonset.guest import OLDEST_WORKER
from canonset.guest.ordering import arranged
from canonset.kinds import answers
from canonset.kinds.function import differential, running, source, values
from canonset.kinds.function.completions import Stub
from canonset.kinds.function.differential import SuiteResults
from canonset.kinds.function.problem import (
    SOLUTION,
    Cases,
    Fields,
    Submission,
    Suites,
    Tests,
    needs_numpy,
)
from canonset.kinds.harness import Difference, Harness, PlannedRun, Workspace
from canonset.lazy import lazy
from canonset.model.answer import Answer
from canonset.model.candidate import Candidate, Feature, RunOptions
from canonset.model.config import Settings
from canonset.model.run import MISSING, Run
from canonset.model.text import decode, encodable
from canonset.model.tree import File, Tree
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS
from canonset.toolchains.python import Python, is_before

if TYPE_CHECKING:
    from canonset.kinds.function.probing import Probe

SomeTests = TypeVar("SomeTests", bound=Tests)

_FOR_EXPECTED_VALUES = RunOptions(SEEDS[0])
_TEST_FIELDS = ("testCases", "checks", "suites")
_NUMPY = re.compile(r"(?i)numpy(?![\w.-])")


class FunctionHarness(Harness):
    """A candidate is one Python file. Hundreds of problems can share a sandbox."""

    mutants_per_batch = 16
    grace_seconds = 0.4

    def __init__(self, fields: Fields, tests: Tests, settings: Settings, runtime: Runtime) -> None:
        super().__init__(settings, runtime)
        self.start = Candidate("start", _files(fields["starterCode"]))
        self.reference = Candidate("reference", _files(fields["solution"]))
        self.limits = settings.limits
        self._fields, self._tests = fields, tests
        self._bytecode = ""  # of the reference, from its first run in a batch

    @property
    def requirements(self) -> Requirements:
        return self._requirements(with_numpy=needs_numpy(self._tests))

    def _requirements(self, with_numpy: bool) -> Requirements:
        python, packages = self.settings.bank.python, tuple(self.settings.bank.packages)
        if is_before(python, OLDEST_WORKER):
            raise MachineError(
                f"Python {python} is too old for canonset's function banks. "
                'Set `python` under [bank] to "3.8" or later'
            )
        if with_numpy and not any(map(_NUMPY.match, packages)):
            packages += ("numpy",)
        return Requirements(Python(), python, packages)

    def candidate(self, answer: Answer) -> Candidate:
        if answer.form in ("patch", "tree"):
            files, repairs = answers.files_of(answer, self.start.files)
            code = decode(files.get(SOLUTION, File(b"")).data, "replace")
        else:
            code, repairs = self._stub.source_of(answer)
        return Candidate("answer", _files(code), repairs=repairs)

    def run(self, candidate: Candidate, options: RunOptions) -> Run:
        sandbox = self.sandbox.for_one_answer() if options.guarded else self.sandbox
        submission = self._submission(candidate, options)
        run = running.alone(submission, options, options.limits or self.limits, sandbox)
        return _with_load_failure(run) if options.fail_fast else run

    @classmethod
    def run_batch(cls, plan: Sequence[PlannedRun]) -> list[Run | None]:
        """Use one sandbox for each role and seed. Apart from the seed, all options are the same."""
        harnesses = cast(list[FunctionHarness], [step.harness for step in plan])
        first, runs = harnesses[0], list[Run | None]([None] * len(plan))
        seeds = sorted({step.options.seed for step in plan})
        by_role = defaultdict[str, dict[int, list[int]]](dict)
        for number, (_, candidate, options) in enumerate(plan):
            by_role[candidate.role].setdefault(options.seed, []).append(number)

        def run_together(numbers: list[int]) -> None:
            _, candidate, options = plan[numbers[0]]
            limits = options.limits or first.limits
            # Compiling is most of what a small problem costs, so the next seed reuses the result.
            compiles = candidate.role == "reference" and options.seed != seeds[-1]
            submissions = [harnesses[n]._submission(*plan[n][1:], reuse=True) for n in numbers]
            results = running.together(submissions, options, limits, first.sandbox, compiles)
            for number, (run, bytecode) in zip(numbers, results, strict=True):
                runs[number] = _with_load_failure(run) if run and options.fail_fast else run
                if compiles:
                    harnesses[number]._bytecode = bytecode

        def run_role(by_seed: dict[int, list[int]]) -> None:
            # The second seed takes the problems in reverse, in case one depends on its neighbour.
            for seed, direction in zip(seeds, (1, -1), strict=False):
                if seed in by_seed:
                    run_together(by_seed[seed][::direction])

        # A role's seeds are one piece of work, so that they never queue behind later batches.
        # Batches then end in turn, and the rows of one are made while the next one runs.
        first.runtime.map(run_role, by_role.values())
        return runs

    def workspace(self, start: Tree, reference: bool, tests: bool) -> Workspace:
        files = dict(self.reference.files if reference else start)
        if tests:
            files["tests.json"] = File(self._tests_as_json())
        return Workspace(files, self.limits, pythonpath=["."])

    def hidden_values(self) -> bytes:
        return self._tests_as_json() if "testCases" in self._fields else super().hidden_values()

    def _tests_as_json(self) -> bytes:
        hidden = {key: self._fields[key] for key in _TEST_FIELDS if key in self._fields}
        return values.encode(hidden).encode()

    @property
    def features(self) -> Collection[Feature]:
        has_order = len(self._tests.ids) > 1
        return ("hash-seed", "clock", "order") if has_order else ("hash-seed", "clock")

    @property
    def test_sources(self) -> Tree:
        return {"tests.py": File(self._tests.as_code().encode(errors="replace"))}

    @property
    def test_script(self) -> str:
        if not isinstance(tests := self._tests, Cases):
            return tests.as_code()
        pairs = zip(tests.inputs, tests.expected_json, strict=True)
        return "\n".join(f"assert {tests.function}(*{given}) == {value}" for given, value in pairs)

    def shortcuts(self) -> dict[str, Tree]:
        return {does: _files(code) for does, code in self._probe.shortcuts().items()}

    def compare(self, answer: Tree, line: int, seed: int) -> Difference:
        return self._probe.compare(_code(answer), line, seed)

    @lazy
    def _probe(self) -> "Probe":
        from canonset.kinds.function.probing import Probe  # Only an audit needs it.

        solution = self._submission(self.reference, RunOptions())
        return Probe(solution, self._fields["description"], self.limits, self.sandbox)

    def _submission(
        self, candidate: Candidate, options: RunOptions, reuse: bool = False
    ) -> Submission:
        tests = _selected(self._tests, options)
        if isinstance(tests, Suites):  # Only an audit's probe takes them in this form.
            tests = tests.as_checks()
        bytecode = self._bytecode if reuse and candidate is self.reference else ""
        exact_integers = self.settings.bank.exact_integers
        return Submission(_code(candidate.files), tests, exact_integers, bytecode)

    @property
    def _stub(self) -> Stub:
        starter, prompt = self._fields["starterCode"], self._fields.get("prompt")
        solution = self._fields["solution"]
        if not (name := source.entry_point(starter, solution)):  # MBPP has no starter code.
            tested = set(re.findall(r"\w+", self._tests.as_code()))
            name = next((one for one in source.functions(solution)[::-1] if one in tested), "")
        return Stub(name, encodable(starter), encodable(prompt) if isinstance(prompt, str) else "")


class DifferentialHarness(FunctionHarness):
    """For a problem whose expected values come from its solution. No runs share a sandbox."""

    def __init__(
        self, fields: Fields, tests: Suites, settings: Settings, runtime: Runtime, digest: str
    ) -> None:
        super().__init__(fields, tests, settings, runtime)
        self._suites, self._digest = tests, digest

    @classmethod
    def run_batch(cls, plan: Sequence[PlannedRun]) -> list[Run | None]:
        return [None] * len(plan)

    def run(self, candidate: Candidate, options: RunOptions) -> Run:
        def results_of(suite: str) -> SuiteResults:
            expected = self._expected(suite)
            if candidate is self.reference and options == _FOR_EXPECTED_VALUES:
                return expected
            # The solution is not held to its own times, which would make a sound task flaky.
            allowances = None if candidate is self.reference else expected.allowances
            return self._call(candidate, suite, allowances, options)

        suites = _selected(self._suites, options)
        for suite in suites.ids if candidate.role == "answer" else ():
            if failure := self._expected(suite).failure:
                raise MachineError(f'the solution fails its "{suite}" inputs here{failure.reason}')
        run = differential.run(suites, results_of, self._expected, options.fail_fast)
        return _with_load_failure(run) if options.fail_fast else run

    def _expected(self, suite: str) -> SuiteResults:
        return self.runtime.once(
            ("expected values", self._digest, self.settings.sandbox, suite),
            lambda: self._call(self.reference, suite, None, _FOR_EXPECTED_VALUES),
        )

    def _call(
        self, candidate: Candidate, suite: str, allowances: list[float] | None, options: RunOptions
    ) -> SuiteResults:
        code = _code(candidate.files)
        # EvalPlus itself needs NumPy, so the code that it grades can always import it.
        requirements = self._requirements(with_numpy=source.imports_numpy(code))
        sandbox = self.runtime.prepare(requirements, self.settings.sandbox)
        sandbox = sandbox.for_one_answer() if options.guarded else sandbox
        limits = options.limits or self.limits
        return differential.call(code, self._suites, suite, allowances, options, limits, sandbox)


def _selected(tests: SomeTests, options: RunOptions) -> SomeTests:
    if not options.only and not options.order:
        return tests
    return cast(SomeTests, tests.selected(arranged(options.only or tests.ids, options.order)))


def _with_load_failure(run: Run) -> Run:
    """Blame the file, and not its first test, if the candidate did not even load."""
    first = next(iter(run.tests.values()), MISSING)
    is_unloaded = first.status == "error" and first.cause in ("exception", "import")
    return run._replace(tests={}, scopes={SOLUTION: first}) if is_unloaded else run


def _files(code: str) -> Tree:
    return {SOLUTION: File(code.encode(errors="surrogatepass"))}


def _code(files: Tree) -> str:
    return files[SOLUTION].data.decode(errors="surrogatepass")
