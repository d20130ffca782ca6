"""Output of `grade`."""

from collections.abc import Callable, Iterable, Sequence

from canonset.cli import listing, terminal
from canonset.cli.terminal import Styled, one_line, say
from canonset.model.answer import Grade
from canonset.model.findings import Code
from canonset.model.text import count
from canonset.operations.grade.predictions import Grading
from canonset.operations.grade.scores import Score, scores

_MOST_LINES = 20  # Past this many answers, only those that were not judged get a line.


def show(grades: Iterable[Grade], grading: Grading, total: int, as_json: bool, strict: bool) -> int:
    """Returns the exit status."""
    kept = []
    with terminal.progress(total) as advance:
        for grade in grades:
            kept.append(grade)
            if as_json:
                terminal.emit(grade.to_json())
            elif total <= _MOST_LINES or grade.outcome == "error":
                _one(grade, in_full=total == 1)
            advance(1)

    tell = terminal.note if as_json else say
    results = scores(kept, grading.tasks)
    if grading.unknown:
        tell(f"No such task, so not graded: {_some(grading.unknown)}")
    for score in results if total > 1 or len(grading.tasks) > 1 else ():
        _summary(score, tell)
    causes = {grade.cause for grade in kept if grade.outcome == "error"}
    has_gaps = bool(grading.unknown) or any(score.unanswered for score in results)
    return 3 if Code.MACHINE_FAULT in causes else int(bool(causes) or (strict and has_gaps))


def _one(grade: Grade, in_full: bool) -> None:
    outcome = Styled(grade.outcome.ljust(13), "green" if grade.resolved else "red")
    cause = f"  ({grade.cause})" if grade.cause else ""
    say(outcome, one_line(grade.id), f"  {one_line(grade.model)}" if grade.model else "", cause)
    listing.findings(grade.findings, depth=2)
    unmet = [test for test in grade.tests if test.status != "pass"]
    for test in unmet[: _MOST_LINES if in_full else 1]:
        say(
            f"  {test.status} {one_line(test.id)}",
            f": {one_line(test.message)}" if test.message else "",
        )
    if in_full and grade.tests:
        say(f"{len(grade.tests) - len(unmet)} of {count(len(grade.tests), 'required test')} passed")


def _summary(score: Score, tell: Callable[..., None]) -> None:
    low, high = score.interval
    share = (
        f" ({score.resolved / score.tasks:.1%}; 95% interval {low:.1%} to {high:.1%})"
        if score.tasks
        else ""
    )
    name = Styled(one_line(score.model or "answers"), bold=True)
    tell("\n", name, f": {round(score.resolved, 2):g}/{score.tasks} resolved{share}")
    if score.pass_at:
        tell("  ", ", ".join(f"pass@{k} {chance:.1%}" for k, chance in score.pass_at.items()))
    tell("  ", ", ".join(f"{number:,} {cause}" for cause, number in score.causes.most_common()))
    if score.unanswered:
        tell(f"  No answer for {count(len(score.unanswered), 'task')}: {_some(score.unanswered)}")


def _some(names: Sequence[str]) -> str:
    more = f", and {len(names) - 10:,} more" if len(names) > 10 else ""
    return one_line(", ".join(names[:10])) + more
