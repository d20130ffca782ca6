"""Grades as Inspect's scores."""

from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState
from inspect_ai.util import sandbox

import canonset
from canonset.adapters.inspect.sandbox import CanonsetSandbox


@scorer(metrics=[accuracy(), stderr()])
def resolved() -> Scorer:
    """Grades what the agent changed. What cannot be judged is a sample's error, and has no score.

    A grade's messages and test ids can quote the hidden tests, so none of them enters the log.
    """

    async def score(state: TaskState, target: Target) -> Score:
        episode = sandbox().as_type(CanonsetSandbox).episode
        grade = await episode.grade()
        try:
            diff = await episode.diff()
        except canonset.CanonsetError:
            if grade.outcome == "error":
                raise  # The episode itself is at fault, and this says how.
            diff = None
        if grade.outcome == "error":
            raise canonset.CanonsetError(
                f"{grade.id} could not be graded: {grade.cause}. To see why, run "
                f"`canonset verify --no-record` on {episode.task.origin.place}"
            )
        return Score(
            value=CORRECT if grade.resolved else INCORRECT,
            answer=diff,
            explanation=f"{grade.outcome}: {grade.cause}" if grade.cause else grade.outcome,
            metadata={
                "outcome": grade.outcome,
                "cause": grade.cause,
                "findings": [str(found.code) for found in grade.findings],
                "passed": sum(test.status == "pass" for test in grade.tests),
            },
        )

    return score
