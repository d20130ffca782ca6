"""From grades to a score for each model."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from canonset.model.answer import Grade

_KS = (1, 2, 5, 10, 25, 50, 100)
_Z = 1.959964  # for 95%


class Score(NamedTuple):
    """How one model did on a set of tasks."""

    model: str
    resolved: float  # With several samples, a task counts by the share that resolves it.
    tasks: int
    interval: tuple[float, float]
    pass_at: dict[int, float]  # empty with one sample for each task
    causes: Counter[str]
    unanswered: list[str]


def pass_at(k: int, samples: int, resolved: int) -> float:
    """The chance that k of the samples, drawn without replacement, hold one that is resolved."""
    return 1 - math.comb(samples - resolved, k) / math.comb(samples, k)


def wilson(share: float, number: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share that was observed among `number` tasks."""
    if not number:
        return 0.0, 1.0
    weight = _Z * _Z / number
    middle = (share + weight / 2) / (1 + weight)
    reach = _Z * math.sqrt(share * (1 - share) / number + weight / (4 * number)) / (1 + weight)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def scores(grades: Iterable[Grade], tasks: Collection[str]) -> list[Score]:
    by_model = defaultdict(list)
    for grade in grades:
        by_model[grade.model].append(grade)
    return [_score(model, own, tasks) for model, own in by_model.items()]


def _score(model: str, grades: list[Grade], tasks: Collection[str]) -> Score:
    """A task with no answer counts against the model. An answer that met an error does not."""
    samples = Counter(grade.id for grade in grades if grade.outcome != "error")
    wins = Counter(grade.id for grade in grades if grade.resolved)
    answered = {grade.id for grade in grades}
    unanswered = [name for name in tasks if name not in answered]
    total = len(samples) + len(unanswered)
    resolved = sum(wins[name] / number for name, number in samples.items())

    fewest, most = min(samples.values(), default=0), max(samples.values(), default=0)
    ks = sorted({k for k in (*_KS, fewest) if k <= fewest}) if most > 1 else []
    return Score(
        model,
        resolved,
        total,
        wilson(resolved / total if total else 0, total),
        {k: sum(pass_at(k, n, wins[name]) for name, n in samples.items()) / total for k in ks},
        Counter(grade.cause or "resolved" for grade in grades),
        unanswered,
    )
