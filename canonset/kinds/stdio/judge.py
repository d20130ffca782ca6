"""Judging a stdio task's inputs and outputs, with its own validators and checker if it has them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from canonset.errors import MalformedError
from canonset.kinds.stdio.compare import Printed
from canonset.kinds.stdio.layout import NEW_CASE
from canonset.kinds.stdio.programs import TOOL_LIMITS, Call, Program, failure_of
from canonset.kinds.stdio.spec import Convention, StdioSpec
from canonset.model.run import PASSED, Outcome, ProgramResult

_MOST_BYTES_IN_A_SANDBOX = 32 << 20
# Python exits with 1 on any exception. A tool may reject by failing an assert or an int(), but
# these exceptions always mean that the tool itself is broken.
_BROKEN = re.compile(
    r'(?s)File ".*\n(?:Name|Import|ModuleNotFound|Syntax|Indentation)Error: [^\n]*\s*$'
)


class Judge(NamedTuple):
    """Decides which inputs are valid and which outputs are right.

    Each `check_` method returns a reason for every item, which is empty for one that is accepted.
    They raise MalformedError if the checker or a validator breaks.
    """

    spec: StdioSpec
    checker: Program | None
    validators: Mapping[str, Program]

    def outcomes(self, outputs: Sequence[Printed]) -> list[Outcome]:
        reasons = self.check_outputs(outputs)
        return [Outcome("fail", "assertion", why) if why else PASSED for why in reasons]

    def compare(self, output: Printed) -> str:
        """Describe how an output differs from the expected one, without asking the checker."""
        return self.spec.comparison_for(output.case).difference(output.actual, output.expected)

    def check_outputs(self, outputs: Sequence[Printed]) -> list[str]:
        if not self.checker:
            return [self.compare(one) for one in outputs]
        files = [{"input": o.given, "expected": o.expected, "actual": o.actual} for o in outputs]
        words = ["{input}", "{expected}", "{actual}"]
        further = [self.spec.arguments_for("checker", one.case) for one in outputs]
        return _ask(self.checker, self.spec.checker, words, "", files, further)

    def check_both_ways(self, outputs: Sequence[Printed]) -> list[str]:
        """Check the expected output too, since a checker may never read it."""
        reasons = self.check_outputs(outputs)
        swapped = {
            number: Printed(given, actual, expected, case)
            for number, (given, expected, actual, case) in enumerate(outputs)
            if self.checker and not reasons[number] and actual != expected
        }
        for number, why in zip(swapped, self.check_outputs([*swapped.values()]), strict=True):
            reasons[number] = why and f"the second output is wrong: {why}"
        return reasons

    def check_inputs(self, inputs: Sequence[bytes], cases: Sequence[str] = ()) -> list[str]:
        """Every validator must accept an input. `cases` names the inputs, if they have names."""
        files = [{"input": given} for given in inputs]
        reasons = [""] * len(inputs)
        for name, validator in self.validators.items():
            further = [self.spec.arguments_for(name, c) for c in cases or [NEW_CASE] * len(inputs)]
            own = _ask(validator, self.spec.validator, [], "input", files, further)
            reasons = [earlier or why for earlier, why in zip(reasons, own, strict=True)]
        return reasons


def _ask(
    tool: Program,
    convention: Convention,
    words: list[str],
    stdin: str,
    files: list[dict[str, bytes]],
    further: list[list[str]],
) -> list[str]:
    """Call the tool on each set of files, with that set's `further` arguments after the others.

    `words` and `stdin` apply unless the task sets others.
    """
    words = words if convention.arguments is None else convention.arguments
    stdin = stdin if convention.stdin is None else convention.stdin
    reasons: list[str] = []
    group: list[Call] = []
    size = 0
    for number, (own, more) in enumerate(zip(files, further, strict=True), 1):
        group.append(Call(own.get(stdin, b""), [*words, *more], own if words else {}))
        size += sum(map(len, own.values()))
        if size > _MOST_BYTES_IN_A_SANDBOX or number == len(files):
            results = tool.call_many(group, TOOL_LIMITS, most_timeouts=1)
            reasons += [_reason(tool.source.path, convention, result) for result in results]
            group, size = [], 0
    return reasons


def _reason(name: str, convention: Convention, result: ProgramResult) -> str:
    if result.exit_code == convention.accept and not result.limit:
        return ""
    lines = (result.output.decode(errors="replace") + result.errors).strip().splitlines()
    detail = f": {lines[-1][:200]}" if lines else ""
    if _BROKEN.search(result.errors):
        raise MalformedError(f"{name} is broken{detail}")
    if convention.reject in (result.exit_code, "other") and not result.limit:
        return f"{name} rejects it{detail}"
    failure = failure_of(result, TOOL_LIMITS)
    how = failure.message.partition(":")[0] if failure else "exited with status 0"
    rule = f"It must exit {convention.accept} to accept and {convention.reject} to reject"
    raise MalformedError(f"{name} {how}{detail}\n{rule}")
