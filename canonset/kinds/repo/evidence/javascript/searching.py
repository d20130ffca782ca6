"""Looking for a script on which a survivor and the reference differ."""

import contextlib
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from canonset.kinds.function.compare import equal
from canonset.kinds.function.values import shown
from canonset.kinds.harness import Difference, Example
from canonset.kinds.repo.evidence.examples import on_one_line
from canonset.kinds.repo.evidence.javascript import scripts, sources
from canonset.kinds.repo.evidence.javascript.running import (
    FOR_AN_ANSWER,
    FOR_THE_REFERENCE,
    ScriptRunner,
)
from canonset.kinds.repo.evidence.javascript.scripts import Outcome, Script, Step
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.kinds.variants import FunctionCall, InputMaker
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.runners import Suite
from canonset.runtime.threads import OnceCache
from canonset.sandbox.pool import PreparedSandbox

_MOST_OWN, _WANTED, _TRIES = 600, 1200, 5000
_LONGEST_ARGUMENTS = 400
_MOST_CONFIRMED = 2
_REPEATS = 20  # Then a result that is a toss of a coin passes as steady once in a million times.


class JavaScriptSearch:
    """Learns once what the reference does. It never calls a survivor equivalent."""

    def __init__(self, task: ParsedRepo, suite: Suite, sandbox: PreparedSandbox, seed: int) -> None:
        self._task, self._reference, self._rng = task, task.reference.files, random.Random(seed)
        self._runner, self._made = ScriptRunner(task, suite, sandbox), OnceCache()
        changed = filter(sources.is_script, tree.changed(task.start.files, self._reference))
        self._changed = {p: self._reference[p].data for p in changed if p in self._reference}
        recorded = self._runner.record()
        self._errors = {(one.subject(), got.text) for one, got in recorded if got.kind == "error"}
        self._known = self._learn(recorded)

    def compare(self, answer: Tree, line: int) -> Difference:
        given = self._runner.run(answer, [script for script, _ in self._known], FOR_AN_ANSWER)
        leads = [n for n, wrong in given.items() if self._differs(*self._known[n], wrong)]
        leads.sort(key=lambda number: (given[number].kind == "hang", number))
        for script, right in (self._known[number] for number in leads[:_MOST_CONFIRMED]):
            if self._made.get(script, partial(self._holds_alone, script, right)):
                wrong = self._runner.run(answer, [script], FOR_AN_ANSWER).get(0)
                if wrong and self._differs(script, right, wrong):
                    return self._difference(script, right, wrong)
        return Difference()

    def _learn(self, recorded: Sequence[tuple[Script, Outcome]]) -> list[tuple[Script, Outcome]]:
        """The scripts that a fair test could run, best first, with their steady outcomes.

        They run twice, the second time backwards and at another date. A function that is unsteady
        on one input may agree on another by chance, so it is left out altogether.
        """
        words = set(re.findall(r"[\w$]+", b" ".join(self._changed.values()).decode("latin-1")))
        usable = dict.fromkeys(one for one, got in recorded if self._is_checkable(one, got))
        named = [one for one in usable if re.split("[ .]", one.subject()[2])[-1] in words]
        own = list(dict.fromkeys([*named, *usable]))[:_MOST_OWN]
        some = sorted(own, key=_length) + self._varied(own, named or own)
        first = self._runner.run(self._reference, some, FOR_THE_REFERENCE)
        known = [(some[n], got) for n, got in sorted(first.items()) if got.kind != "hang"]
        backwards = [script for script, _ in reversed(known)]
        again = self._runner.run(self._reference, backwards, FOR_AN_ANSWER, later=True)
        repeated = [(backwards[number], got) for number, got in again.items()]
        outcomes = dict(known)
        unsteady = {
            script.subject()
            for script, got in [*recorded, *repeated]
            if got.kind not in ("other", "hang") and outcomes.get(script, got) != got
        }
        steady = set(repeated)
        return [
            pair
            for pair in known
            if pair in steady and pair[0].subject() not in unsteady and self._is_checkable(*pair)
        ]

    def _varied(self, own: Sequence[Script], seeds: Sequence[Script]) -> list[Script]:
        """New scripts, each with one step changed or dropped. Short, ordinary ones come first."""
        calls = defaultdict[object, list[FunctionCall]](list)
        for script in own:
            for number, step in enumerate(script.steps):
                calls[script.subject(number)].append(FunctionCall(step.name, step.arguments))
        rng, statement, solution = self._rng, self._task.statement, self._as_python()
        makers = {key: InputMaker(some, solution, statement, rng) for key, some in calls.items()}
        is_unusual, parents = dict.fromkeys(own, False), list(seeds)
        for _ in range(_TRIES if seeds else 0):
            parent = rng.choice(rng.choice([seeds, parents]))
            steps, at = list(parent.steps), rng.randrange(len(parent.steps))
            maker, is_odd = makers[parent.subject(at)], is_unusual[parent]
            if 0 < at < len(steps) - 1 and rng.random() < 0.3:
                del steps[at]
            elif arguments := maker.varied(steps[at].arguments):
                given = json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))
                if len(given) > _LONGEST_ARGUMENTS or not maker.allows(arguments):
                    continue
                steps[at] = Step(steps[at].name, given)
                is_odd |= maker.is_out_of_range(arguments)
            if (child := Script(parent.home, tuple(steps))) not in is_unusual:
                is_unusual[child] = is_odd
                parents.append(child)
                if len(parents) == len(seeds) + _WANTED:
                    break
        return sorted(parents[len(seeds) :], key=lambda one: (is_unusual[one], _length(one)))

    def _as_python(self) -> str:
        """What `InputMaker` reads from a solution: its literals, and its text as a comment."""
        literals = [one for pair in self._changed.items() for one in _literals(*pair)]
        return f"{list(dict.fromkeys(literals))!a}  # {list(self._changed.values())!a}"

    def _is_checkable(self, script: Script, right: Outcome) -> bool:
        """An error counts only if the tests' own calls get one like it from the same function."""
        if right.kind == "error":
            return (script.subject(), right.text) in self._errors
        return right.kind in ("json", "literal") and right.text not in ("undefined", "NaN", "-0")

    def _holds_alone(self, script: Script, right: Outcome) -> bool:
        """Whether the reference gives this in a new process, and every time after that."""
        outcomes = self._runner.run(self._reference, [script] * _REPEATS, FOR_AN_ANSWER)
        return set(outcomes.values()) == {right}

    def _differs(self, script: Script, right: Outcome, wrong: Outcome) -> bool:
        if right.kind == wrong.kind == "json":
            return not equal(json.loads(wrong.text), json.loads(right.text))
        if right.kind == wrong.kind == "error":
            name, message = self._checked(script, right)
            return name not in ("", wrong.text) or message not in wrong.message
        if wrong.kind == "other" or wrong.text == "-0":
            # A test may well take an instance for a plain object, and -0 for 0.
            is_blurred = right.kind == "json" and right.text.startswith(("[", "{"))
            is_clear = re.search(r"\b(?:NaN|Infinity|undefined)\b", wrong.text)
            return bool(is_clear) if is_blurred else (right.text, wrong.text) != ("0", "-0")
        return right[:2] != wrong[:2]

    def _checked(self, script: Script, error: Outcome) -> tuple[str, str]:
        """The error's class and message, each only if the test file already asks for it."""
        source = self._runner.homes[script.home].source
        is_named = error.text != "Error" and re.search(rf"\b{re.escape(error.text)}\b", source)
        is_quoted = any(f"{mark}{error.message}{mark}" in source for mark in "\"'`/")
        return error.text if is_named else "", error.message if is_quoted else ""

    def _difference(self, script: Script, right: Outcome, wrong: Outcome) -> Difference:
        quote, is_error = self._runner.homes[script.home].quote, right.kind == "error"
        setup, call = script.spelled(quote)
        call = f"await {call}" if right.is_awaited else call
        name, message = self._checked(script, right) if is_error else (right.spelled(quote), "")
        if is_error and wrong.kind == "error":
            errors = (
                f"{one.text}({scripts.spelled(one.message, quote)})" for one in (wrong, right)
            )
            evidence = "throws {}, not {}".format(*map(shown, errors))
        else:
            gives = (
                f"{'throws' if wrong.kind == 'error' else 'gives'} {shown(wrong.spelled(quote))}"
            )
            should = f"but should throw {right.text}" if is_error else f"not {shown(name)}"
            evidence = f"{'does not return' if wrong.kind == 'hang' else gives}, {should}"
        after = f", after {shown(on_one_line(setup))}" if setup else ""
        example = Example(call, name, is_error, tuple(setup), message=message, home=script.home)
        return Difference(f"{shown(call)} {evidence}{after}", example=example)


def _length(script: Script) -> int:
    return sum(len(step.name) + len(step.given or "") for step in script.steps)


def _literals(path: str, data: bytes) -> Iterator[object]:
    for node in sources.walk(sources.parse(path, data)):
        if node.type == "string_fragment":
            yield sources.text(node)
        elif node.type == "number":
            with contextlib.suppress(ValueError):
                yield json.loads(sources.text(node).replace("_", ""))
