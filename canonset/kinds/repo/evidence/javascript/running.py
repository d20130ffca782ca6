"""Running the rewritten test files under the task's runner, and reading what they report."""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from canonset.errors import MachineError
from canonset.kinds.repo.evidence.examples import LATER
from canonset.kinds.repo.evidence.javascript import sources
from canonset.kinds.repo.evidence.javascript.scripts import Outcome, Script, Step, is_name
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model.tree import File, Tree
from canonset.runners import Suite
from canonset.sandbox.base import Execution
from canonset.sandbox.pool import PreparedSandbox

# An answer gets far more time than the reference, so only an endless loop runs out.
FOR_THE_REFERENCE = {"skip_after_ms": 200, "seconds_each": 5, "seconds_in_all": 2}
FOR_AN_ANSWER = {"seconds_each": 2, "seconds_in_all": 5}
_NOTHING = Execution(1, "", 0, [], "")


class ScriptRunner:
    """Records the tests' scripts, and runs others. A run that goes wrong just reports less."""

    def __init__(self, task: ParsedRepo, suite: Suite, sandbox: PreparedSandbox) -> None:
        self.homes = sources.test_files(task)
        self._task, self._suite, self._sandbox = task, suite, sandbox

    def record(self) -> list[tuple[Script, Outcome]]:
        """What the hidden tests do with the reference."""
        rewritten = {
            path: home.recording(names)
            for path, home in self.homes.items()
            if (names := sources.project_names(self._task, home))
        }
        recorded = []
        for event in self._execute(self._task.reference.files, rewritten, {"scripts": []}).events:
            match event:
                case {"event": "recorded", "home": str(home), "steps": [[str(), _], *uses]}:
                    is_spelled = all(is_name(str(name)) for name, _ in uses)
                    if is_spelled and (outcome := _outcome(event)):
                        steps = tuple(Step(*step) for step in event["steps"])
                        recorded.append((Script(home, steps), outcome))
        return recorded

    def run(
        self, files: Tree, some: Sequence[Script], times: Mapping[str, float], later: bool = False
    ) -> dict[int, Outcome]:
        """The outcomes, by the scripts' numbers. Those after a script that hangs have none."""
        names = defaultdict[str, set[str]](set)
        for script in some:
            names[script.home].add(script.steps[0].name)
        rewritten = {path: self.homes[path].probing(sorted(names[path])) for path in names}
        plan = {"scripts": [script._asdict() for script in some], **times}
        done = self._execute(files, rewritten, plan, LATER if later else 0)
        outcomes, running = {}, None
        for event in done.events:
            if event.get("number") in range(len(some)):
                running = event["number"] if event.get("event") == "probing" else None
                if outcome := _outcome(event):
                    outcomes[event["number"]] = outcome
        if running is not None and done.limit in ("test_seconds", "memory_mb"):
            outcomes[running] = Outcome("hang")
        return outcomes

    def _execute(
        self, files: Tree, rewritten: Mapping[str, bytes], plan: object, seconds_ahead: int = 0
    ) -> Execution:
        files = {**self._task.with_tests(files), **{p: File(data) for p, data in rewritten.items()}}
        suite = self._suite._replace(tests=list(rewritten), seconds_ahead=seconds_ahead)
        if not rewritten or not (request := self._task.runner.first_request(files, suite)):
            return _NOTHING
        arguments = {**request.arguments, "evidence": plan, "patient": True}
        request = dataclasses.replace(request, arguments=arguments, cold=self._sandbox.cold)
        try:
            return self._sandbox.run(request)
        except MachineError:
            return _NOTHING


def _outcome(event: Mapping[str, Any]) -> Outcome | None:
    match event.get("outcome"):
        case {"kind": str(kind), "text": str(text), **rest}:
            try:
                text = json.dumps(json.loads(text)) if kind == "json" else text
            except (ValueError, RecursionError):
                return None
            return Outcome(kind, text, str(rest.get("message", "")), bool(rest.get("awaited")))
    return None
