"""A stdio task under audit."""

import time
from collections import Counter
from collections.abc import Collection, Sequence

from canonset.errors import MalformedError
from canonset.kinds.stdio.judge import Judge
from canonset.kinds.stdio.languages import source_at
from canonset.kinds.stdio.parsed import ParsedStdio
from canonset.kinds.stdio.programs import Program, build
from canonset.kinds.subject import Shortcut, Subject
from canonset.model.config import Settings
from canonset.model.run import PASSED, Run
from canonset.model.tree import File, Tree
from canonset.model.trial import Trial
from canonset.runtime import Runtime
from canonset.sandbox.base import SEEDS

_SHORTCUT = "main.py"
_MOST_CONSTANTS = 5
_LONGEST_CONSTANT = 64 * 1024


class StdioSubject(Subject):
    sides = ("reference",)
    is_mutable = False
    lacks = ("A later clock was not tried: it cannot be shifted for every language",)

    def __init__(self, parts: ParsedStdio, settings: Settings, runtime: Runtime) -> None:
        self._parts, self._settings, self._runtime = parts, settings, runtime
        self._judge = Judge(parts, [parts.primary], runtime, settings.sandbox)
        if self._judge.findings:
            raise MalformedError(self._judge.findings[0].message)
        right = (parts.primary, *parts.accepted)
        self.reference = {source.path: source.files[source.file_name] for source in right}
        self.start = self.tests = {}
        self.features = ["hash-seed"] if parts.primary.language_name == "python" else []

    def run(self, trial: Trial) -> Run:
        return self._on_cases(self._judge.programs[self._parts.primary.path], trial.seed)

    def try_all(
        self, answers: Sequence[Tree], required: Collection[str], usual: float
    ) -> list[Run]:
        return [self._on_cases(self._built(one), SEEDS[0], fail_fast=True) for one in answers]

    def shortcuts(self) -> list[Shortcut]:
        cases = [c for c in self._parts.cases if 0 < len(c.expected) <= _LONGEST_CONSTANT]
        first_with = {case.expected: case.name for case in reversed(cases)}
        usual = Counter(case.expected for case in cases).most_common(_MOST_CONSTANTS)
        outputs = {"prints nothing": 'b""', "prints its input": "sys.stdin.buffer.read()"}
        outputs |= {f"always prints cases/{first_with[one]}.out": repr(one) for one, _ in usual}
        program = "import sys\n\nsys.stdout.buffer.write({})\n"
        return [
            Shortcut(f"an answer that {does}", {_SHORTCUT: File(program.format(output).encode())})
            for does, output in outputs.items()
        ]

    def as_rejected(self, name: str, answer: Tree) -> tuple[str, bytes]:
        return f"solutions/rejected/{name}.py", answer[_SHORTCUT].data

    def _built(self, answer: Tree) -> Program:
        source = source_at(_SHORTCUT, answer, Settings())
        assert source, "Python needs no setting up"
        return build(
            source,
            self._runtime.prepare(self._parts.requirements([source]), self._settings.sandbox),
        )

    def _on_cases(self, program: Program, seed: int, fail_fast: bool = False) -> Run:
        started, fates = time.monotonic(), {}
        for case in self._parts.cases:
            fates[case.name] = self._judge.try_on(program, case, seed).outcome
            if fail_fast and fates[case.name] != PASSED:
                break
        return Run(fates, seconds=time.monotonic() - started)
