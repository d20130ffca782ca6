"""Looking for a script on which a survivor and the reference differ."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from canonset.guest.probes import TIMEOUT
from canonset.kinds.function import values
from canonset.kinds.function.compare import equal
from canonset.kinds.harness import Difference, Example
from canonset.kinds.python_source import parse
from canonset.kinds.repo.evidence.python import scripts
from canonset.kinds.repo.evidence.python.equivalence import Module, edited_lines
from canonset.kinds.repo.evidence.python.recording import Recorded, record
from canonset.kinds.repo.evidence.python.running import (
    FOR_AN_ANSWER,
    FOR_THE_REFERENCE,
    Outcome,
    Result,
    ScriptRunner,
)
from canonset.kinds.repo.evidence.python.scripts import HOLE, Code, Script
from canonset.kinds.repo.evidence.python.varying import ScriptMaker
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.runners import Suite
from canonset.runtime.threads import OnceCache
from canonset.sandbox.pool import PreparedSandbox

_ROUNDS, _EACH_ROUND = 2, 500
_FEWEST_ALIKE = 50  # new scripts that reach the line. Agreement on fewer is no evidence.
_MOST_CONFIRMED = 4
_PARENTS_FOR_A_PART = 3
_LONGEST_SETUP = 400


class _Known(NamedTuple):
    """A script whose result on the reference is steady."""

    script: Script
    result: Result
    is_new: bool
    is_out_of_range: bool = False


class _Family(NamedTuple):
    """The scripts that were tried on some functions."""

    known: list[_Known]
    is_complete: bool  # Nothing that the tests do with those functions had to be left out.


class _Lead(NamedTuple):
    """A script whose last step differs."""

    script: Script
    form: str  # the way to look at its result that shows the difference
    right: Outcome
    wrong: Outcome | None  # None if it does not return


class PythonSearch:
    """Learns what the reference does as survivors need it, and only once."""

    def __init__(self, task: ParsedRepo, suite: Suite, sandbox: PreparedSandbox, seed: int) -> None:
        self._task, self._seed, self._reference = task, seed, task.reference.files
        self._recording = record(task, suite, sandbox)
        sources = (file.data for path, file in task.hidden.items() if path.endswith(".py"))
        self._tests = b"\n".join(sources).decode(errors="replace")
        # A fair test reads only an attribute that the tests already read.
        attributes = sorted(set(re.findall(r"\.([A-Za-z]\w*)\b(?!\()", self._tests)))
        self._runner = ScriptRunner(task, suite, sandbox, self._recording, attributes)
        self._made = OnceCache()

    def compare(self, answer: Tree, line: int) -> Difference:
        paths = list(tree.changed(self._reference, answer))
        if len(paths) != 1 or not paths[0].endswith(".py") or not self._recording.scripts:
            return Difference()
        [path] = paths
        before, after = (files.get(path, File(b"")).data for files in (self._reference, answer))
        module = self._made.get(path, partial(Module, before))
        lines = edited_lines(before, after)
        near, replayed = module.parts_near(lines), self._replayed(path, module)
        subjects = frozenset(
            _subject(one.script) for one, result in replayed if result.reached & near
        )
        family = self._made.get((path, subjects), partial(self._learn, path, module, subjects))
        known = [one for one in family.known if one.result.reached & near]
        given = self._runner.run(answer, [one.script for one in known], [path], FOR_AN_ANSWER)
        pairs = [(known[number], result) for number, result in sorted(given.items())]
        if difference := self._simplest(answer, path, pairs):
            return difference

        reached = frozenset[int]().union(*(one.result.reached for one in known))
        on_the_line = {n for n, part in enumerate(module.marked.parts) if lines.start in part}
        alike = sum(one.is_new and not on_the_line.isdisjoint(one.result.reached) for one in known)
        is_alike = (
            family.is_complete
            and alike >= _FEWEST_ALIKE
            and len(pairs) == len(known)
            and all(_agree(one.result, result) for one, result in pairs)
            and module.is_explored(lines, after, reached)
        )
        return Difference(agreements=len(known) if is_alike else 0)

    def _marked(self, path: str, module: Module) -> Tree:
        file = self._reference[path]._replace(data=module.marked.source.encode())
        return {**self._reference, path: file}

    def _replayed(self, path: str, module: Module) -> list[tuple[Recorded, Result]]:
        """The tests' own scripts, with what they do away from the tests."""

        def replay() -> list[tuple[Recorded, Result]]:
            # Those that call into the file come first, in case there is no time for all.
            some = sorted(
                self._recording.scripts, key=lambda r: all(s.path != path for s in r.script)
            )
            times = {**FOR_THE_REFERENCE, "seconds_in_all": 5}
            given = [one.script for one in some] if module.marked.parts else []
            results = self._runner.run(self._marked(path, module), given, [path], times)
            return [(some[number], result) for number, result in sorted(results.items())]

        return self._made.get((path, "replayed"), replay)

    def _learn(self, path: str, module: Module, subjects: frozenset[str]) -> _Family:
        """Vary the tests' scripts, and keep those whose results are steady."""
        own = [
            pair for pair in self._replayed(path, module) if _subject(pair[0].script) in subjects
        ]
        known = [_Known(one.script, got, is_new=False) for one, got in own if _is_true_to(one, got)]
        seeds = [one.script for one in known]
        source = module.source_of({part for one in known for part in one.result.reached})
        maker = ScriptMaker(seeds, source, self._task.statement, self._seed)
        parents = seeds
        for _ in range(_ROUNDS):
            new = [maker.with_reads(script) for script in maker.more(parents, _EACH_ROUND)]
            results = self._runner.run(self._marked(path, module), new, [path], FOR_THE_REFERENCE)
            known += (
                _Known(new[n][: len(got.steps)], got, True, maker.is_out_of_range(new[n]))
                for n, got in sorted(results.items())
                if got.steps and not got.stopped
            )
            parents = _on_rare_paths(known)
        steady, is_all_steady = self._steady(known, path)
        is_complete = (
            len(seeds) == len(own) and is_all_steady and self._is_all_varied(seeds, module)
        )
        return _Family(steady, is_complete)

    def _steady(self, known: Sequence[_Known], path: str) -> tuple[list[_Known], bool]:
        """Run the scripts again backwards, at another time and with another hash seed.

        A function that is unsteady on one input may agree on another by chance, so it is left out.
        """
        known = known[::-1]
        some = [one.script for one in known]
        again = self._runner.run(self._reference, some, [path], FOR_AN_ANSWER, elsewhen=True)
        unsteady = set[str]()
        for number, result in again.items():
            first = known[number].result
            for step, one, other in zip(some[number], first.steps, result.steps, strict=False):
                if (one.views, one.error) != (other.views, other.error):
                    unsteady.add(_name(step.code))
                    break
        steady = [
            known[number]
            for number, result in sorted(again.items(), reverse=True)
            if not (result.is_random or result.stopped)
            and unsteady.isdisjoint(_name(step.code) for step in some[number])
        ]
        return steady, not unsteady and not any(result.is_random for result in again.values())

    def _is_all_varied(self, seeds: Sequence[Script], module: Module) -> bool:
        """Whether every parameter of what the scripts call takes plain data that can be varied."""
        given = defaultdict[str, set[int | str]](set)
        for code in (code for script in seeds for code in scripts.calls(script)):
            keywords = re.findall(rf"(\w+)={HOLE}", code.form)
            places = [*range(len(code.arguments) - len(keywords)), *keywords]
            given[code.name].update(
                place
                for place, value in zip(places, code.arguments, strict=True)
                if value is not None
                and (type(value) is not Code or value.name or value.is_variable)
            )
        return self._recording.unspelled.isdisjoint(given) and not any(
            module.has_unused_defaults(name, places) for name, places in given.items()
        )

    def _simplest(
        self, answer: Tree, path: str, pairs: Sequence[tuple[_Known, Result]]
    ) -> Difference | None:
        """The simplest difference that is still there when its script runs alone on both trees."""
        ranked = []
        for known, result in pairs:
            if lead := self._lead(known.script, known.result, result):
                reads = [one.views.get("{}", "None") != "None" for one in known.result.steps]
                forms = list(_shortened(lead.script, reads))
                is_private = any(re.match(r"_(?!_)", code.name) for code in scripts.calls(forms[0]))
                doubts = is_private, not lead.wrong, _is_accident(lead.right), known.is_out_of_range
                ranked.append(((*doubts, len(str(scripts.source(forms[0])))), forms))
        ranked.sort(key=lambda pair: pair[0])
        distinct = {tuple(map(scripts.source, forms)): forms for _, forms in ranked}
        some = [script for forms in list(distinct.values())[:_MOST_CONFIRMED] for script in forms]
        alone = partial(self._runner.run, some=some, paths=[path], times=FOR_AN_ANSWER, alone=True)
        key = path, tuple(map(scripts.source, some))
        right, wrong = self._made.get(key, partial(alone, self._reference)), alone(answer)
        for number, script in enumerate(some):
            if number in right and number in wrong and not right[number].is_random:
                lead = self._lead(script, right[number], wrong[number])
                if lead and len(lead.script) == len(script):
                    return self._difference(lead, path)
        return None

    def _lead(self, script: Script, right: Result, wrong: Result) -> _Lead | None:
        """The first step at which the results differ, if a fair test could check that step."""
        for number, expected in enumerate(right.steps):
            lead = _Lead(script[: number + 1], expected.form, expected, None)
            if expected.error and not self._is_expected(lead.script, expected):
                return None
            if number >= len(wrong.steps):
                actual = None
                if wrong.stopped != TIMEOUT:
                    return None
            else:
                actual = wrong.steps[number]
            lead = lead._replace(wrong=actual)
            if expected.error:
                if not actual or actual.error != expected.error:
                    return lead
                return lead if self._message(expected) not in actual.message else None
            if not actual or actual.error:
                return lead._replace(form=next(iter(expected.views), "{}"))
            for form, value in expected.views.items():
                if form in actual.views and not _same(value, actual.views[form]):
                    return lead._replace(form=form)
                if form not in actual.views and actual.views.get("{}") == "None":
                    return lead._replace(form=form)
        return None

    def _is_expected(self, script: Script, outcome: Outcome) -> bool:
        expected = (_name(script[-1].code), outcome.error) in self._recording.errors
        return expected and bool(outcome.spelled)

    def _message(self, outcome: Outcome) -> str:
        """The exception's message, if a test already asks for those very words."""
        is_checked = re.search(rf"""["']{re.escape(outcome.message)}["']""", self._tests)
        return outcome.message if outcome.is_deliberate and is_checked else ""

    def _difference(self, lead: _Lead, path: str) -> Difference:
        right, wrong = lead.right, lead.wrong
        *setup, last = scripts.folded(lead.script, receivers=True).values()
        given = lead.form.replace("{}", str(last.code))
        message = self._message(right)
        expected = right.spelled if right.error else right.views.get(lead.form, "")
        if wrong and wrong.error == right.error != "":
            evidence = f"raises {wrong.error}({wrong.message!r}), not {right.error}({message!r})"
        elif right.error:
            evidence = f"{_described(wrong, lead.form)}, but should raise {right.error}"
        elif expected and expected != "None":
            evidence = f"{_described(wrong, lead.form)}, not {values.shown(expected)}"
        elif wrong and not wrong.error:
            evidence = f"{_described(wrong, lead.form)}, not None"
        else:
            evidence, expected = f"{_described(wrong, lead.form)}, but should succeed", ""
        steps = tuple(map(str, setup))
        after = f", after {_abridged(steps)}" if steps else ""
        code = parse("\n".join([*steps, given, expected]))
        names = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
        imports = tuple(line for name, line in self._runner.imports.items() if name in names)
        example = Example(
            given, expected, bool(right.error), steps, path, message, imports, last.home
        )
        return Difference(f"{values.shown(given)} {evidence}{after}", example=example)


def _name(code: Code) -> str:
    """What a step calls. A builtin such as `list` stands for the call that it is given."""
    inner = code.arguments[0] if code.arguments else None
    is_wrapper = (
        code.name in ("list", "tuple", "set", "dict", "sorted", "next") and not code.receiver
    )
    return _name(inner) if is_wrapper and isinstance(inner, Code) and inner.name else code.name


def _subject(script: Script) -> str:
    """The function or the class that a script is about."""
    return _name(script[0].code)


def _is_true_to(recorded: Recorded, result: Result) -> bool:
    """Whether a script does the same without the tests' fixtures and mocks."""
    if result.stopped or len(result.steps) != len(recorded.script):
        return False
    pairs = zip(recorded.values, result.steps, strict=True)
    is_same = all(step.views.get("{}", value) == value for value, step in pairs if value)
    return is_same and result.steps[-1].error == recorded.error


def _is_accident(outcome: Outcome) -> bool:
    return bool(outcome.error) and not outcome.is_deliberate


def _agree(right: Result, wrong: Result) -> bool:
    """An input on which the reference crashes is not allowed, so what follows it does not count."""
    if _is_accident(right.steps[-1]) and not wrong.stopped:
        return list(right.steps[:-1]) == list(wrong.steps[: len(right.steps) - 1])
    return bool(right.traces) and (right.steps, right.traces) == (wrong.steps, wrong.traces)


def _same(one: str, other: str) -> bool:
    """Whether a test that expects one of these values would accept the other."""
    if one == other:
        return True
    try:
        a, b = ast.literal_eval(one), ast.literal_eval(other)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return False
    return bool(a == b) or ("." in one and equal(a, b))


def _on_rare_paths(known: Sequence[_Known]) -> list[Script]:
    """The shortest scripts that reach each part. Those for a rare part are listed more often."""
    usable = [one for one in known if not _is_accident(one.result.steps[-1])]
    totals = Counter(part for one in usable for part in one.result.reached)
    taken = Counter[int]()
    parents = []
    for one in sorted(usable, key=lambda one: len(str(scripts.source(one.script)))):
        if wanted := [part for part in one.result.reached if taken[part] < _PARENTS_FOR_A_PART]:
            taken.update(wanted)
            parents += [one.script] * min(
                8, len(usable) // (4 * min(map(totals.__getitem__, wanted))) + 1
            )
    return parents + [one.script for one in known if not one.is_new]


def _shortened(script: Script, reads: Sequence[bool]) -> Iterator[Script]:
    """The script without the steps that seem only to look, and then as it is."""
    short, needed = [script[-1]], set(script[-1].code.variables)
    for step, is_read in reversed(list(zip(script[:-1], reads, strict=False))):
        if step.variable in needed if step.variable else not is_read:
            short.insert(0, step)
            needed.update(step.code.variables)
    if len(short) < len(script):
        yield tuple(short)
    yield script


def _described(outcome: Outcome | None, form: str) -> str:
    if not outcome:
        return "does not return"
    if outcome.error:
        return f"raises {outcome.error}"
    if form in outcome.views:
        return f"gives {values.shown(outcome.views[form])}"
    return "fails on None" if outcome.views.get("{}") == "None" and form != "{}" else "succeeds"


def _abridged(steps: Sequence[str]) -> str:
    """The steps on one line, with a count in place of a run of the same step."""
    runs = [(step, len(list(same))) for step, same in groupby(steps)]
    text = "; ".join(f"{step} ({count} times)" if count > 1 else step for step, count in runs)
    return text if len(text) <= _LONGEST_SETUP else f"{text[:_LONGEST_SETUP]}..."
