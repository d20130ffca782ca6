"""An environment for mini-swe-agent, in which each command runs in an episode."""

import contextlib
from pathlib import Path
from typing import Any

from minisweagent.exceptions import Submitted
from pydantic import BaseModel, PositiveFloat

from canonset.api import Grader
from canonset.errors import CanonsetError, InputError
from canonset.operations.episodes.episode import CommandResult, Episode
from canonset.sources import Selection

_SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


class CanonsetEnvironmentConfig(BaseModel):
    """The keys under `environment` in mini's config. As in mini, other keys are ignored."""

    cwd: str = ""  # relative to the tree
    env: dict[str, str] = {}
    timeout: PositiveFloat | None = None  # By default, it is the task's `run_seconds`.

    # These say which episode to open, if none is given.
    task: Path | None = None
    id: str = ""  # chooses one task of a bank or a set
    sandbox: str | None = None


class CanonsetEnvironment(contextlib.AbstractContextManager["CanonsetEnvironment"]):
    """Lets mini-swe-agent work in `episode`, which stays the caller's to grade and to close.

    mini's own config can give `task`, a path, in place of an episode. The environment then opens
    one, and keeps it until `cleanup` or the end of the process. When the agent submits, its patch
    and its grade go into the trajectory, under `info.canonset`.
    """

    def __init__(self, episode: Episode | None = None, **config: Any) -> None:
        self.config = CanonsetEnvironmentConfig(**config)
        self._submitted: dict[str, Any] = {}
        with contextlib.ExitStack() as owned:
            if isinstance(episode, Episode) and not self.config.task:
                self.episode = episode
            elif episode is None and self.config.task:
                task = Selection([self.config.task]).only(self.config.id, "Choose one with `id`")
                grader = owned.enter_context(Grader(sandbox=self.config.sandbox))
                self.episode = grader.episode(task)
            else:
                raise InputError(
                    "CanonsetEnvironment needs either an episode from `Grader.episode`, or the "
                    "path of a task as `task`, which is `environment.task` in mini's config"
                )
            self._machine = self.episode.exec(["uname", "-m"]).stdout.strip()
            self._owned = owned.pop_all()

    def execute(
        self, action: dict[str, Any], cwd: str = "", *, timeout: float | None = None
    ) -> dict[str, Any]:
        """Run one command. Raises Submitted if it is the one that ends the agent's work.

        A fault of the machine is raised too, so that the model never takes it for output.
        """
        self._submitted = {}
        done = self.episode.exec(
            # mini expects both streams in the order of writing. No line is added, so that the
            # shell's messages have the right line numbers.
            f"exec 2>&1; {action.get('command', '')}",
            cwd=cwd or self.config.cwd,
            env=self.config.env,
            timeout=timeout or self.config.timeout,
        )
        output = _output_of(done)
        first, _, submission = output["output"].lstrip().partition("\n")
        if first.strip() == _SUBMIT and output["returncode"] == 0:
            if self.config.task:
                self._submitted = self._judged()
            extra = {"exit_status": "Submitted", "submission": submission}
            raise Submitted({"role": "exit", "content": submission, "extra": extra})
        return output

    def get_template_vars(self, **kwargs: Any) -> dict[str, Any]:
        """What a prompt may use. The host's variables, name, kernel and paths are left out."""
        uname = dict.fromkeys(("node", "release", "version", "processor"), "")
        return {
            **self.config.model_dump(include={"cwd", "env", "timeout"}),
            **uname,
            "system": "Linux",
            "machine": self._machine,
            "statement": self.episode.task.statement,
            **kwargs,
        }

    def serialize(self) -> dict[str, Any]:
        task = self.episode.task
        config = {
            "environment": self.config.model_dump(mode="json"),
            "environment_type": f"{type(self).__module__}.{type(self).__name__}",
        }
        about = {"id": task.id, "digest": task.digest, **self._submitted}
        return {"info": {"config": config, "canonset": about}}

    def cleanup(self) -> None:
        """Close the episode, if this environment opened it."""
        self._owned.close()

    def __exit__(self, *_: object) -> None:
        self.cleanup()

    def _judged(self) -> dict[str, Any]:
        judged: dict[str, Any] = {"grade": self.episode.grade().model_dump(mode="json")}
        with contextlib.suppress(CanonsetError):  # The grade then says what is wrong.
            judged["patch"] = self.episode.diff()
        return judged


def _output_of(done: CommandResult) -> dict[str, Any]:
    """The result as mini's own environments give it."""
    # A shell that cannot start, or cannot read its first line, still writes to stderr.
    output = {"output": done.stdout + done.stderr, "returncode": done.exit_code}
    if done.timed_out:
        why = "The command timed out, and was killed."
        extra = {"exception_type": "TimeoutExpired", "exception": why}
        return output | {"returncode": -1, "exception_info": why, "extra": extra}
    why = done.limit and f"A process was killed for exceeding the task's {done.limit} limit."
    return output | {"exception_info": why}
