"""Output of `grade`."""

from collections.abc import Callable, Iterable, Sequence

from canonset.cli import listing, terminal
from canonset.cli.terminal import Styled, one_line, say
from canonset.model.answer import Grade
from canonset.model.findings import Code
from canonset.model.text import count
from canonset.operations.grade.predictions import Grading
from canonset.operations.grade.scores import Score, scores

_MOST_LINES = 20  # With more answers than this, only those that could not be judged are listed.


def show(grades: Iterable[Grade], grading: Grading, total: int, as_json: bool, strict: bool) -> int:
    """Print each grade, then each model's score. Returns the exit status."""
    kept = []
    with terminal.progress(total) as advance:
        for grade in grades:
            kept.append(grade)
            if as_json:
                terminal.emit(grade)
            elif total <= _MOST_LINES or grade.outcome == "error":
                _show_grade(grade, in_full=total == 1)
            advance(1)

    write = terminal.note if as_json else say
    results = scores(kept, grading.tasks)
    if grading.unknown:
        write(f"No such task, so not graded: {_abridged(grading.unknown)}")
    for score in results if total > 1 or len(grading.tasks) > 1 else ():
        _show_score(score, write)
    causes = {grade.cause for grade in kept if grade.outcome == "error"}
    has_gaps = bool(grading.unknown) or any(score.unanswered for score in results)
    return 3 if Code.MACHINE_FAULT in causes else int(bool(causes) or (strict and has_gaps))


def _show_grade(grade: Grade, in_full: bool) -> None:
    outcome = Styled(grade.outcome.ljust(13), "green" if grade.resolved else "red")
    cause = f"  ({grade.cause})" if grade.cause else ""
    say(outcome, one_line(grade.id), f"  {one_line(grade.model)}" if grade.model else "", cause)
    listing.findings(grade.findings, depth=2)
    failed = [test for test in grade.tests if test.status != "pass"]
    for test in failed[: _MOST_LINES if in_full else 1]:
        message = f": {one_line(test.message)}" if test.message else ""
        say(f"  {test.status} {one_line(test.id)}{message}")
    if in_full and grade.tests:
        passed = f"{len(grade.tests) - len(failed)} of {count(len(grade.tests), 'required test')}"
        say(f"{passed} passed", "" if grade.resolved else f", for a score of {grade.score:.4g}")


def _show_score(score: Score, write: Callable[..., None]) -> None:
    share, (low, high) = "", score.interval
    if score.tasks:
        share = f" ({score.resolved / score.tasks:.1%}; 95% interval {low:.1%} to {high:.1%})"
    name = Styled(one_line(score.model or "answers"), bold=True)
    write("\n", name, f": {round(score.resolved, 2):g}/{score.tasks} resolved{share}")
    if score.pass_at:
        write("  ", ", ".join(f"pass@{k} {chance:.1%}" for k, chance in score.pass_at.items()))
    write("  ", ", ".join(f"{number:,} {cause}" for cause, number in score.causes.most_common()))
    if score.unanswered:
        write(
            f"  No answer for {count(len(score.unanswered), 'task')}: {_abridged(score.unanswered)}"
        )


def _abridged(names: Sequence[str]) -> str:
    more = f", and {len(names) - 10:,} more" if len(names) > 10 else ""
    return one_line(", ".join(names[:10])) + more
