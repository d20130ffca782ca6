"""Looking for an input on which an answer to a stdio task is wrong."""

import re
import threading
from collections.abc import Callable, Iterable, Sequence

from canonset.errors import MachineError, MalformedError
from canonset.kinds.harness import Difference, Example
from canonset.kinds.stdio.compare import Printed
from canonset.kinds.stdio.judge import Judge
from canonset.kinds.stdio.languages import Source
from canonset.kinds.stdio.parsed import ParsedStdio, as_saved_cleanly
from canonset.kinds.stdio.programs import TOOL_LIMITS, Call, Program, failure_of
from canonset.kinds.stdio.variants import variants
from canonset.lazy import lazy

_TINY_INPUTS, _FULL_INPUTS, _VARIANTS, _MOST_PLANNED = 60, 10, 120, 200
_LONGEST = 64 * 1024  # An author must be able to review a new case.
_SHOWN = 120

_Solved = dict[bytes, bytes]  # the primary's output for each input, with the simplest first


class Probe:
    """Runs answers on valid inputs that no case has. `build` compiles a program of the task."""

    def __init__(
        self, parsed: ParsedStdio, judge: Judge, build: Callable[[Source], Program]
    ) -> None:
        self._parsed, self._judge, self._build = parsed, judge, build
        self._known: dict[tuple[str, int], _Solved] = {}
        self._lock = threading.Lock()

    def compare(self, answer: Program, seed: int) -> Difference:
        for inputs in (self._tiny, self._full_sized, self._varied):
            # A tool that breaks here costs only evidence. It is for `fuzz` to report that.
            try:
                with self._lock:
                    if (key := (inputs.__name__, seed)) not in self._known:
                        self._known[key] = {}
                        self._known[key] = inputs(seed)
                if difference := self._first_wrong(answer, self._known[key]):
                    return difference
            except (MalformedError, MachineError):
                continue
        return Difference()

    def _tiny(self, seed: int) -> _Solved:
        first = 1 + seed * _TINY_INPUTS
        made = self._generated([str(n), "fuzz"] for n in range(first, first + _TINY_INPUTS))
        return self._confirmed(self._solved(made), must_finish=False)

    def _full_sized(self, seed: int) -> _Solved:
        first = 1 + self._parsed.spec.random_cases + seed * _FULL_INPUTS
        return self._solved(self._generated([str(n)] for n in range(first, first + _FULL_INPUTS)))

    def _varied(self, seed: int) -> _Solved:
        has_validator = bool(self._parsed.validators)
        if not has_validator and "brute" not in self._parsed.tools:
            return {}
        inputs = [case.given for case in self._parsed.cases]
        solved = self._solved(variants(inputs, has_validator, _VARIANTS, seed))
        return self._confirmed(solved, must_finish=not has_validator)

    @lazy
    def _planned(self) -> set[bytes]:
        """The inputs that `generate` writes. It would warn of a new case that repeats one."""
        spec = self._parsed.spec
        numbers = range(1, min(spec.random_cases, _MOST_PLANNED) + 1)
        words = [*(["0", name] for name in spec.edge_cases), *([str(n)] for n in numbers)]
        try:
            return set(self._generated(words))
        except (MalformedError, MachineError):
            return set()

    def _generated(self, arguments: Iterable[list[str]]) -> list[bytes]:
        if not (source := self._parsed.tools.get("generator")):
            return []
        calls = [Call(words=words) for words in arguments]
        made = self._build(source).call_many(
            calls, TOOL_LIMITS, most_output=_LONGEST, most_timeouts=1
        )
        return [as_saved_cleanly(one.output) for one in made if not failure_of(one, TOOL_LIMITS)]

    def _solved(self, inputs: Sequence[bytes]) -> _Solved:
        """The new and valid inputs that the primary solves, by its own checker."""
        old = {case.given.rstrip() for case in self._parsed.cases}
        new = {given for given in inputs if given.rstrip() not in old and _is_text(given)}
        ordered = sorted(filter(bytes.strip, new), key=_simplicity)
        reasons = self._judge.check_inputs(ordered)
        valid = [given for given, why in zip(ordered, reasons, strict=True) if not why]
        outputs = self._outputs(self._parsed.primary, valid)
        own = [Printed(given, out, out) for given, out in outputs.items() if _is_text(out)]
        reasons = self._judge.check_outputs(own)
        return {one.given: one.expected for one, why in zip(own, reasons, strict=True) if not why}

    def _confirmed(self, solved: _Solved, must_finish: bool) -> _Solved:
        """Drop the inputs on which the brute force, if there is one, gives another answer."""
        brute = self._parsed.tools.get("brute")
        truths = self._outputs(brute, list(solved)) if brute else {}
        pairs = [Printed(given, truth, solved[given]) for given, truth in truths.items()]
        reasons = dict(zip(truths, self._judge.check_both_ways(pairs), strict=True))
        return {
            given: output for given, output in solved.items() if not reasons.get(given, must_finish)
        }

    def _outputs(self, source: Source, inputs: Sequence[bytes]) -> _Solved:
        if not inputs:
            return {}
        limits, calls = self._parsed.limits, [Call(given) for given in inputs]
        done = self._build(source).call_many(calls, limits, most_output=_LONGEST, most_timeouts=1)
        pairs = zip(inputs, done, strict=False)
        return {given: one.output for given, one in pairs if not failure_of(one, limits)}

    def _first_wrong(self, answer: Program, solved: _Solved) -> Difference | None:
        limits = self._parsed.limits
        done = answer.call_many([Call(given) for given in solved], limits, most_timeouts=1)
        printed = [
            Printed(given, expected, one.output)
            for (given, expected), one in zip(solved.items(), done, strict=False)
            if not failure_of(one, limits)
        ]
        reasons = self._judge.check_outputs(printed)
        wrong = [one for one, why in zip(printed, reasons, strict=True) if why]
        for one in wrong:
            if one.given not in self._planned:
                example = Example(one.given.decode(), one.expected.decode())
                return Difference(self._described(one), example=example)
        if wrong:
            return Difference(f"{self._described(wrong[0])}. `canonset generate` adds that case")
        return None

    def _described(self, one: Printed) -> str:
        gives = f"the input {_shown(one.given)} gives {_shown(one.actual)}"
        if checker := self._judge.checker:
            return f"{gives}, which {checker.source.path} rejects. {_shown(one.expected)} is right"
        return f"{gives}, not {_shown(one.expected)}"


def _is_text(data: bytes) -> bool:
    return b"\0" not in data and data.decode(errors="ignore").encode() == data


def _simplicity(given: bytes) -> tuple[int, int, int, bytes]:
    return len(given.split()), len(given), sum(map(int, re.findall(rb"\d{1,18}", given))), given


def _shown(data: bytes) -> str:
    text = data.decode(errors="replace").rstrip()
    return repr(text[:_SHOWN] + "..." * (len(text) > _SHOWN)) if text else "nothing"
