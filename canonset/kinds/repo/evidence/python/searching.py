"""Looking for a script on which a survivor and the reference differ."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from canonset.kinds.harness import Difference
from canonset.kinds.repo.evidence.python import scripts
from canonset.kinds.repo.evidence.python.differences import Checks
from canonset.kinds.repo.evidence.python.equivalence import Module, edited_lines
from canonset.kinds.repo.evidence.python.learning import Family, Known, Subject
from canonset.kinds.repo.evidence.python.recording import record
from canonset.kinds.repo.evidence.python.running import (
    FOR_AN_ANSWER,
    Result,
    ScriptRunner,
)
from canonset.kinds.repo.evidence.python.scripts import Script
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model import tree
from canonset.model.tree import File, Tree
from canonset.runners import Suite
from canonset.runtime.threads import OnceCache
from canonset.sandbox.pool import PreparedSandbox

_FEWEST_ALIKE = 50  # new scripts that reach the line. Agreement on fewer is no evidence,
_FEWEST_OF_ALL = 10  # unless the further search finds no other that the reference accepts.
_MOST_CONFIRMED = 4

_Pair = tuple[Known, Result]  # a script with the reference's result, and the survivor's


class PythonSearch:
    """Learns what the reference does as survivors need it, and only once."""

    def __init__(self, task: ParsedRepo, suite: Suite, sandbox: PreparedSandbox, seed: int) -> None:
        self._task, self._seed, self._reference = task, seed, task.reference.files
        self._recording = record(task, suite, sandbox)
        sources = (file.data for path, file in task.hidden.items() if path.endswith(".py"))
        tests = b"\n".join(sources).decode(errors="replace")
        self._checks = Checks(tests, self._recording.errors)
        # A fair test reads only an attribute that the tests already read.
        attributes = sorted(set(re.findall(r"\.([A-Za-z]\w*)\b(?!\()", tests)))
        reads_json = "json.loads(" in tests
        self._runner = ScriptRunner(task, suite, sandbox, self._recording, attributes, reads_json)
        self._made = OnceCache()

    def compare(self, answer: Tree, line: int) -> Difference:
        paths = list(tree.changed(self._reference, answer))
        if len(paths) != 1 or not paths[0].endswith(".py") or not self._recording.scripts:
            return Difference()
        [path] = paths
        make = partial(Subject, self._task, path, self._recording, self._runner, self._seed)
        subject = self._made.get(path, make)
        before, after = (files.get(path, File(b"")).data for files in (self._reference, answer))
        lines = edited_lines(before, after)
        near = subject.module.parts_near(lines)
        family = subject.family(near)
        pairs: list[_Pair] = []
        is_unread = self._is_never_read(subject.module.attribute_set_at(lines))
        for is_final in (False, True):
            some = family.further() if is_final else family.first
            known = [one for one in some if one.result.reached & near]
            given = self._runner.run(answer, [one.script for one in known], [path], FOR_AN_ANSWER)
            new = [(known[number], result) for number, result in sorted(given.items())]
            if difference := self._simplest(answer, path, new):
                return difference
            pairs += new
            if is_unread:  # Then only the objects' own data can differ, and nothing looks at that.
                is_alike = all(
                    one.result.steps == got.steps for one, got in new if not one.is_refused
                )
            else:
                is_alike = _is_excused(pairs, family, subject.module, lines, after, is_final)
            # The further scripts cost more, so they serve only to put an excuse to the test.
            is_cut_short = any(n not in given and not one.is_wild for n, one in enumerate(known))
            if is_cut_short or not is_alike:
                return Difference()
        on_the_line = {n for n, part in enumerate(subject.module.marked.parts) if line in part}
        allowed = [one for one, _ in pairs if one.is_allowed]
        alike = sum(
            one.is_new and not on_the_line.isdisjoint(one.result.reached) for one in allowed
        )
        fewest = _FEWEST_OF_ALL if family.is_used_up else _FEWEST_ALIKE
        are_enough = alike >= fewest or family.is_exhaustive
        return Difference(agreements=len(allowed) if are_enough else 0)

    def _is_never_read(self, attribute: str) -> bool:
        """Whether the statement does not name it, and no file does anything but set it."""
        if not (word := attribute):
            return False
        use = re.compile(rf"\b{word}\b(?! *[-+*/|&]?=[^=])".encode())
        files = self._task.with_tests(self._reference).values()
        is_stated = re.search(
            word.strip("_").replace("_", "[_ ]"), self._task.statement, re.IGNORECASE
        )
        return not is_stated and not any(use.search(file.data) for file in files)

    def _simplest(self, answer: Tree, path: str, pairs: Sequence[_Pair]) -> Difference | None:
        """The simplest difference that is still there when its script runs alone on both trees."""
        ranked, is_order_open = [], False
        for known, result in pairs:
            lead = None if known.is_wild else self._checks.lead(known.script, known.result, result)
            is_last = lead and len(lead.script) == len(known.script)
            if lead and not (known.is_refused and is_last and not lead.right.error):
                reads = [one.views.get("{}", "None") != "None" for one in known.result.steps]
                forms = list(_shortened(lead.script, reads))
                is_private = any(re.match(r"_(?!_)", code.name) for code in scripts.calls(forms[0]))
                doubts = is_private, lead.is_of_order, not lead.wrong, lead.right.is_accident
                size = len(str(scripts.source(forms[0])))
                ranked.append(((*doubts, known.is_out_of_range, size), forms))
                is_order_open |= lead.is_of_order and not known.is_new
        ranked.sort(key=lambda pair: pair[0])
        distinct = {tuple(map(scripts.source, forms)): forms for _, forms in ranked}
        some = [script for forms in list(distinct.values())[:_MOST_CONFIRMED] for script in forms]
        alone = partial(self._runner.run, some=some, paths=[path], times=FOR_AN_ANSWER, alone=True)
        key = path, tuple(map(scripts.source, some))
        right, wrong = self._made.get(key, partial(alone, self._reference)), alone(answer)
        for number, script in enumerate(some):
            if number in right and number in wrong and not right[number].is_random:
                lead = self._checks.lead(script, right[number], wrong[number])
                if lead and len(lead.script) == len(script):
                    found = self._checks.difference(lead, path, self._runner.imports)
                    # The tests accept this survivor's order on their own inputs, maybe on purpose.
                    is_unfair = is_order_open and lead.expects_a_sequence
                    return found._replace(example=None) if is_unfair else found
        return None


def _is_excused(
    pairs: Sequence[_Pair],
    family: Family,
    module: Module,
    lines: range,
    answer: bytes,
    is_final: bool,
) -> bool:
    """A wild script counts only if it takes a turn in the changed statement that no other takes."""
    tame = frozenset[int]().union(*(one.result.reached for one, _ in pairs if not one.is_wild))
    missing = module.parts_of_statement(lines) - tame
    counted = [pair for pair in pairs if not pair[0].is_wild or pair[0].result.reached & missing]
    reached = frozenset[int]().union(*(one.result.reached for one, _ in counted))
    if module.asks_a_type(lines):  # None is the only other type that a wild script tries.
        reached = tame
    return (
        family.is_complete
        and all(_agree(known, result) for known, result in counted)
        and (not is_final or module.is_explored(lines, answer, reached, family.is_exhaustive))
    )


def _agree(known: Known, wrong: Result) -> bool:
    right = known.result
    if known.is_refused:  # What a survivor makes of the last step does not count.
        return list(right.steps[:-1]) == list(wrong.steps[: len(right.steps) - 1])
    # The digest covers the results themselves.
    return bool(right.traces) and right.traces == wrong.traces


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
