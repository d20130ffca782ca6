"""Train a toy policy on one task, with groups of rollouts as in GRPO.

    python examples/training_loop.py

The policy has one weight for each of four commands, which sets how likely it is to run that
command. Three of them fix the task together, and one spoils the fix. The policy finds out which
from the rewards alone. A real trainer has a language model in its place, and the same loop.
"""

import math
import random
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import canonset

TASK = Path(__file__).parents[1] / "tasks/code-03"
COMMANDS = {
    "narrow the except": r"sed -i 's/except Exception:/except retry_on:/' net/retry.py",
    "raise at last": r"sed -i 's/^\( *\)sleep(/\1if i == attempts - 1: raise\n&/' net/retry.py",
    "cap the pause": r"sed -i 's/base_delay \* 2\*\*i/min(&, max_delay)/' net/retry.py",
    "triple the pause": r"sed -i 's/2\*\*i/3**i/' net/retry.py",
}
STEPS, GROUP_SIZE, LEARNING_RATE = 12, 8, 4.0


class Policy:
    """Decides for each command, independently, whether to run it."""

    def __init__(self) -> None:
        self.weights = dict.fromkeys(COMMANDS, 0.0)
        self.random = random.Random(0)

    def chance(self, name: str) -> float:
        return 1 / (1 + math.exp(-self.weights[name]))

    def sample(self) -> list[str]:
        return [name for name in COMMANDS if self.random.random() < self.chance(name)]

    def learn(self, plans: list[list[str]], rewards: list[float]) -> None:
        """Make the choices that did better than the rest of their group more likely."""
        mean, spread = statistics.mean(rewards), statistics.pstdev(rewards) or 1
        advantages = [(reward - mean) / spread for reward in rewards]
        for name in COMMANDS:
            gradients = [(name in plan) - self.chance(name) for plan in plans]
            gains = [a * g for a, g in zip(advantages, gradients, strict=True)]
            self.weights[name] += LEARNING_RATE * statistics.mean(gains)


def rollout(start: canonset.Episode, plan: list[str]) -> float:
    """Act in a private copy of the episode, and return the reward."""
    with start.fork() as episode:
        for name in plan:
            episode.exec(COMMANDS[name])
        grade = episode.grade()
    if grade.outcome == "error":  # This says nothing about the policy, so it must not become a 0.
        raise SystemExit(grade.findings[0].message)
    return float(grade.resolved)


def main() -> None:
    policy = Policy()
    with canonset.Grader() as grader, grader.episode(TASK) as start, ThreadPoolExecutor() as pool:
        for step in range(1, STEPS + 1):
            plans = [policy.sample() for _ in range(GROUP_SIZE)]
            rewards = list(pool.map(partial(rollout, start), plans))
            policy.learn(plans, rewards)
            print(f"step {step}: mean reward {statistics.mean(rewards):.2f}")
    for name in COMMANDS:
        print(f"{policy.chance(name):4.0%}  {name}")


if __name__ == "__main__":
    main()
