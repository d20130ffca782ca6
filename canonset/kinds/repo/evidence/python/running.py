"""Running scripts on a tree, in the task's environment, and reading what they did."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from canonset.guest import clock
from canonset.kinds.repo.evidence.examples import LATER
from canonset.kinds.repo.evidence.python import scripts
from canonset.kinds.repo.evidence.python.recording import Recording
from canonset.kinds.repo.evidence.python.scripts import Script
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model.tree import Tree
from canonset.runners import Suite, python_modules
from canonset.sandbox.base import SEEDS, Request
from canonset.sandbox.pool import PreparedSandbox

# These are CPU times. An answer gets far more than the reference, so only an endless loop runs out.
FOR_THE_REFERENCE = {"seconds_each": 0.05, "seconds_in_all": 0.7, "until_stuck": False}
FOR_AN_ANSWER = {"seconds_each": 1.5, "seconds_in_all": 5, "until_stuck": True}
_MOST_SECONDS = 60


class Outcome(NamedTuple):
    """What one step gave."""

    views: Mapping[str, str]  # the result as source, by each way to look at it, such as `list({})`
    error: str = ""  # the type of the exception, if it raised one
    spelled: str = ""  # that type, as a test can name it
    message: str = ""
    is_deliberate: bool = False  # The exception came from a `raise` in the project.
    form: str = "{}"  # the way to look at the result that raised it

    @property
    def is_accident(self) -> bool:
        return bool(self.error) and not self.is_deliberate


class Result(NamedTuple):
    """What one script did."""

    steps: Sequence[Outcome]
    traces: str  # a digest of its other effects; empty if some of them cannot be seen
    stopped: str  # why the step after these did not end, if one did not
    is_random: bool
    reached: frozenset[int]  # the marked parts


class ScriptRunner:
    """Sends scripts to `guest.drivers.python_probe`."""

    def __init__(
        self,
        task: ParsedRepo,
        suite: Suite,
        sandbox: PreparedSandbox,
        recording: Recording,
        attributes: Sequence[str],
        reads_json: bool,
    ) -> None:
        self.imports = dict(recording.imports)  # Results add the names of their classes.
        self._task, self._suite, self._sandbox = task, suite, sandbox
        self._given, self._attributes = recording.imports, attributes
        self._reads_json = reads_json
        self._roots = recording.roots or [".", *suite.pythonpath]
        found = python_modules.found_in(task.with_tests(task.reference.files))
        self._top_level = {name for folder, name in found if (folder or ".") in self._roots}

    def run(
        self,
        files: Tree,
        some: Sequence[Script],
        paths: Sequence[str],
        times: Mapping[str, float],
        alone: bool = False,
        elsewhen: bool = False,
    ) -> dict[int, Result]:
        """The results, by the scripts' numbers. A script has none if its turn did not come.

        The state of the modules at `paths` is watched. `elsewhen` changes the clock and hash seed.
        """
        if not some:
            return {}
        heads = {code.form for script in some for step in script for code in step.code.inner}
        names = set(re.findall(r"\w+", " ".join(heads)))
        arguments = {
            "scripts": list(map(scripts.source, some)),
            "imports": {name: line for name, line in self._given.items() if name in names},
            "modules": sorted({self._module(step.path) for one in some for step in one} - {""}),
            "roots": self._roots,
            "paths": paths,
            "attributes": self._attributes,
            "reads_json": self._reads_json,
            "alone": alone,
            "build_commands": self._suite.build,
            "build_sealed": (),
            **times,
        }
        limits = self._suite.limits
        request = Request(
            "python_probe",
            arguments,
            limits if self._suite.build else limits.within(_MOST_SECONDS),
            self._task.with_tests(files),
            seed=SEEDS[elsewhen],
            variables={clock.VARIABLE: str(LATER)} if elsewhen else {},
            cold=self._sandbox.cold,
            modules=self._top_level,
            attachment=self._suite.bytecode,
        )
        results = {}
        for event in self._sandbox.run(request).events:
            match event:
                case {"imports": dict(imports)}:
                    self.imports = _texts(imports) | self.imports
                case {"number": int(number), "steps": list(steps), "reached": list(reached)}:
                    if 0 <= number < len(some) and len(steps) <= len(some[number]):
                        results[number] = _result(event, steps, reached)
        return results

    def _module(self, path: str) -> str:
        inner = [path.removeprefix(f"{root}/") for root in self._roots] if path else [""]
        return re.sub(r"(?:/__init__)?\.py$", "", min(inner, key=len)).replace("/", ".")


def _texts(fields: object) -> dict[str, str]:
    pairs = fields.items() if isinstance(fields, dict) else ()
    return {key: value for key, value in pairs if isinstance(value, str)}


def _result(event: Mapping[str, Any], steps: list[Any], reached: list[Any]) -> Result:
    facts = _texts(event)
    return Result(
        [_outcome(step) for step in steps if isinstance(step, dict)],
        facts.get("traces", ""),
        facts.get("stopped", ""),
        bool(event.get("random")),
        frozenset(part for part in reached if isinstance(part, int)),
    )


def _outcome(step: dict[str, Any]) -> Outcome:
    facts = _texts(step)
    error, spelled, message = (facts.get(name, "") for name in ("error", "spelled", "message"))
    views, form = _texts(step.get("views")), facts.get("form", "{}")
    return Outcome(views, error, spelled, message, bool(step.get("deliberate")), form)
