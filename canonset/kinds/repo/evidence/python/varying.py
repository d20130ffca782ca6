"""New scripts, made by small changes to the tests' own: to an argument, or to the steps."""

import contextlib
import json
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from canonset.kinds.repo.evidence.python import scripts
from canonset.kinds.repo.evidence.python.scripts import Code, Script
from canonset.kinds.variants import FunctionCall, InputMaker, Place

_TRIES_FOR_EACH = 4
_MOST_READS = 4
_MOST_SYMBOLS = 5  # Texts with no more than these are pictures, such as boards.
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?![\w.])")


class _Maker(InputMaker):
    """Also keeps the format that all of an argument's texts share, such as JSON or a grid."""

    def _text(self, value: str, seen: list[Any]) -> str:
        rng, texts = self.rng, list(dict.fromkeys(one for one in seen if type(one) is str))
        if texts and all(text.startswith(("{", "[")) for text in texts):
            with contextlib.suppress(ValueError, RecursionError):
                return self._json(value, texts)
        symbols = [char for text in texts for char in text if not char.isspace()]
        if 1 < len(set(symbols)) <= _MOST_SYMBOLS < len(symbols) // 4 and rng.random() < 0.8:
            return self._picture(value, rng.choice([symbols, sorted(set(symbols))]))
        if (numbers := list(_NUMBER.finditer(value))) and rng.random() < 0.3:
            found = rng.choice(numbers)
            other = rng.choice([int(found[0]) + rng.choice([-1, 1]), 0, 1, 2])
            other = other if any("-" in n for n in _NUMBER.findall(" ".join(texts))) else abs(other)
            return f"{value[: found.start()]}{other}{value[found.end() :]}"
        rows = [text.split(" ") for text in texts]
        words = [word for row in rows for word in row]
        if len(texts) >= 4 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 1:
            mine = value.split(" ")
            mine[rng.randrange(len(mine))] = rng.choice(words)
            is_distinct = all(len(set(row)) == len(row) for row in rows)
            return value if is_distinct and len(set(mine)) < len(mine) else " ".join(mine)
        if len(words) >= 3 * len(set(words)) and len(words) > 2 * len(texts):  # a small vocabulary
            return " ".join(self._rearranged(value.split(" "), words))
        return super()._text(value, seen)

    def _picture(self, value: str, symbols: Sequence[str]) -> str:
        """The same layout, or its top left corner, with other symbols."""
        rng, rows = self.rng, value.split("\n")
        if len(rows) > 1 and rng.random() < 0.3:
            corner = re.compile(rf"(?:\s*\S){{0,{rng.randint(1, len(rows[0]) + 1)}}}")
            rows = [corner.findall(row)[0] for row in rows[: rng.randint(1, len(rows))]]
        share = rng.choice([0.1, 0.3, 1])
        return "".join(
            char if char.isspace() or rng.random() > share else rng.choice(symbols)
            for char in "\n".join(rows)
        )

    def _json(self, value: str, texts: Sequence[str]) -> str:
        given = [FunctionCall("", (json.loads(text),)) for text in texts]
        return json.dumps(_Maker(given, "", "", self.rng).varied((json.loads(value),))[0])

    def _changed(self, value: Any, place: Place, nearby: list[float]) -> Any:
        if type(value) is bytes:
            seen = [
                one.decode("latin-1") for one in self._seen.get(place, []) if type(one) is bytes
            ]
            return super()._text(value.decode("latin-1"), seen).encode("latin-1", "replace")
        return super()._changed(value, place, nearby)


class ScriptMaker:
    """Varies scripts at random. Each call keeps to what the tests' calls like it suggest."""

    def __init__(self, given: Sequence[Script], source: str, statement: str, seed: int) -> None:
        self._rng = random.Random(seed)
        self._tried = set(map(scripts.source, given))
        by_form = defaultdict[str, list[FunctionCall]](list)
        for code in (code for script in given for code in scripts.calls(script) if code.arguments):
            by_form[code.form].append(FunctionCall(code.name, code.arguments))
        self._makers = {
            form: _Maker(some, source, statement, self._rng) for form, some in by_form.items()
        }
        steps = {str(step): step for script in given for step in script if step.code.variables}
        self._steps = list(steps.values())
        self._reads = [s for s in self._steps if not s.variable and not self._slots((s,))]

    def more(
        self, parents: Sequence[Script], wanted: int, changes: int, is_wild: bool
    ) -> list[Script]:
        """Up to this many new scripts. Wild ones need not keep to what the tests suggest."""
        rng = self._rng
        made: list[Script] = []
        for _ in range(_TRIES_FOR_EACH * wanted if parents else 0):
            child = rng.choice(rng.choice([parents, made or parents]))
            for _ in range(rng.choice([1, rng.randint(1, changes)])):
                is_sequence = self._steps and rng.random() < 0.4
                child = (
                    self._with_other_steps(child)
                    if is_sequence
                    else self._with_other_data(child, is_wild)
                )
            if (text := scripts.source(child)) not in self._tried:
                self._tried.add(text)
                made.append(child)
                if len(made) == wanted:
                    break
        return made

    def with_reads(self, script: Script) -> Script:
        """The script, and then steps that may show what it has done to its objects."""
        bound, last = {step.variable for step in script}, str(script[-1])
        fitting = [s for s in self._reads if bound.issuperset(s.code.variables) and str(s) != last]
        return (*script, *self._rng.sample(fitting, min(len(fitting), _MOST_READS)))

    def is_out_of_range(self, script: Script) -> bool:
        slots = self._slots(script)
        return any(self._makers[code.form].is_out_of_range(code.arguments) for code in slots)

    def _slots(self, script: Script) -> list[Code]:
        """The calls that have plain data among their arguments."""
        return [
            code
            for code in scripts.calls(script)
            if code.form in self._makers and not all(type(one) is Code for one in code.arguments)
        ]

    def _with_other_data(self, script: Script, is_wild: bool) -> Script:
        if not (slots := self._slots(script)):
            return script
        # Each function is as likely as any other, however often a script calls it.
        form = self._rng.choice(list(dict.fromkeys(code.form for code in slots)))
        old = self._rng.choice([code for code in slots if code.form == form])
        new = replace(old, arguments=self._makers[form].varied(old.arguments))
        if is_wild and self._rng.random() < 0.1:
            at = self._rng.randrange(len(old.arguments))
            new = replace(old, arguments=(*old.arguments[:at], None, *old.arguments[at + 1 :]))
        child = tuple(
            step._replace(code=step.code.mapped(lambda code: new if code is old else None))
            if old in step.code.inner
            else step
            for step in script
        )
        return (
            child
            if (is_wild or self._makers[form].allows(new.arguments)) and scripts.is_whole(child)
            else script
        )

    def _with_other_steps(self, script: Script) -> Script:
        rng = self._rng
        at, to = sorted(rng.randint(1, len(script)) for _ in range(2))
        spare = (rng.choice(self._steps),)
        child = rng.choice(
            [
                script[:at] + script[to:],
                script[:at] + script[at + 1 :],
                script[:at] + spare + script[at:],
                script[:at] + spare + script[at + 1 :],
                script[:to] + script[at:to][:3] + script[to:],
                script + spare,
            ]
        )
        return child if scripts.is_whole(child) else script
