"""A real project's task, against plain pytest with its bytecode already written."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import canonset
from benchmarks.measure import Ratio, Setup, Step, run, side, timed
from benchmarks.repo import plain_pytest
from canonset import patches
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.kinds.repo.task import RepoTask
from canonset.model import tree
from canonset.model.tree import File


def project(setup: Setup, folder: Path, sandbox: str) -> Iterator[Ratio]:
    task = canonset.load_task(folder)
    assert isinstance(task, RepoTask)
    packages = task.parsed.requirements.packages
    steps = [_with_bytecode(one) for one in plain_pytest(setup, folder, *packages)]
    three_runs, one_run = side(steps), side(steps[-1:])
    three_runs()
    answers, name = _right_answers(task.parsed), f"{task.id}, {sandbox}"

    verify = setup.canonset("verify", folder, "--sandbox", sandbox)
    verify()
    own, base = setup.in_turns(5, verify, three_runs)
    yield Ratio(f"{name}: verify / three runs", own.seconds, base.seconds, at_most=0.9)

    def grade() -> Step:
        (setup.scratch / "answer.patch").write_text(next(answers))
        return setup.step("grade", folder, "--patch", "answer.patch", "--sandbox", sandbox)

    own, base = setup.in_turns(7, lambda: run(grade()), one_run)
    yield Ratio(f"{name}: grade / one run", own.seconds, base.seconds, at_most=1.7)

    with canonset.Grader(sandbox=sandbox, record=setup.scratch / "samples.jsonl") as grader:

        def further_answer() -> None:
            if not (graded := grader.grade(task, next(answers))).resolved:
                raise SystemExit(f"a right answer is {graded.outcome}: {graded.cause}")

        for _ in range(4):  # A worker finishes warming up after its third run.
            further_answer()
        own, base = setup.in_turns(9, timed(further_answer), one_run)
    yield Ratio(f"{name}: a further answer / one run", own.seconds, base.seconds, at_most=1)


def _with_bytecode(step: Step) -> Step:
    return step._replace(variables={**step.variables, "PYTHONDONTWRITEBYTECODE": ""})


def _right_answers(parsed: ParsedRepo) -> Iterator[str]:
    """The reference, each time with another comment in every module that it changes."""
    start, reference = parsed.start.files, parsed.reference.files
    paths = [p for p in tree.changed(start, reference) if p in reference]
    before = {path: start[path] for path in tree.changed(start, reference) if path in start}
    for number in itertools.count():
        comment = b"\n# %d\n" % number
        after = {
            path: File(reference[path].data + comment * path.endswith(".py"), reference[path].mode)
            for path in paths
        }
        yield patches.between(before, after)
