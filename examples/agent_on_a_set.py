"""Let mini-swe-agent work on a set of tasks, several at once, and print each outcome.

    pip install "canonset[mini-swe-agent]"
    python examples/agent_on_a_set.py tasks --model PROVIDER/MODEL
    python examples/agent_on_a_set.py tasks/code-01 tasks/code-03

Without --model, a script stands in for the model. It works offline, and can only solve code-03.
"""

import argparse
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed

from minisweagent import Model
from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.models import get_model
from minisweagent.models.test_models import make_output

import canonset
from canonset.adapters.mini_swe_agent import CanonsetEnvironment

CONFIG = get_config_from_spec("mini.yaml")  # mini's own prompts and settings
SCRIPT = [
    "git ls-files",
    r"sed -i 's/except Exception:/except retry_on:/' net/retry.py",
    r"sed -i 's/^\( *\)sleep(/\1if i == attempts - 1:\n\1    raise\n&/' net/retry.py",
    r"sed -i 's/base_delay \* 2\*\*i/min(&, max_delay)/' net/retry.py",
    "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",
]


def new_model(name: str | None) -> Model:
    if name:
        return get_model(name, CONFIG["model"])
    steps = [make_output("", [{"command": line}], cost=0) for line in SCRIPT]
    return get_model("script", {"model_class": "deterministic", "outputs": steps})


def attempt(grader: canonset.Grader, task: canonset.Task, model: str | None) -> canonset.Grade:
    with grader.episode(task) as episode:
        environment = CanonsetEnvironment(episode, **CONFIG["environment"])
        DefaultAgent(new_model(model), environment, **CONFIG["agent"]).run(task.statement)
        return episode.grade()


def main() -> None:
    parser = argparse.ArgumentParser(description="Run mini-swe-agent on a set of tasks.")
    parser.add_argument("paths", nargs="+", help="tasks, folders of tasks, or banks")
    parser.add_argument("--model", help="a model's name, as mini-swe-agent takes it")
    parser.add_argument("--agents", type=int, default=4, help="how many work at once")
    options = parser.parse_args()

    tasks = [task for path in options.paths for task in canonset.load_tasks(path)]
    outcomes = Counter[str]()
    # The grader closes first, so Ctrl-C ends the episodes and does not wait for the agents.
    with ThreadPoolExecutor(options.agents) as agents, canonset.Grader() as grader:
        attempts = {agents.submit(attempt, grader, task, options.model): task for task in tasks}
        for done in as_completed(attempts):
            if error := done.exception():  # One task's trouble should not stop the others.
                outcome, cause = "error", str(error)
            else:
                outcome, cause = done.result().outcome, done.result().cause
            outcomes[outcome] += 1
            print(f"{attempts[done].id:24} {outcome:12} {cause}".rstrip())
    print(f"{outcomes['resolved']} of {len(tasks)} resolved")
    if outcomes["error"]:
        raise SystemExit(f"{outcomes['error']} could not be judged")


if __name__ == "__main__":
    main()
