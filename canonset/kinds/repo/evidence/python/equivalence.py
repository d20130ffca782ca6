"""Where a survivor differs from the reference, and when agreement on new inputs excuses it.

Hiding a real survivor is worse than reporting a harmless one, so every doubt counts against it.
"""

import ast
import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from canonset.kinds.marking import TYPE_QUESTIONS, Marked, marked
from canonset.kinds.python_source import parse
from canonset.lazy import lazy

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_IDLE = ("pass", "return", "return None")
_LARGEST_REACHABLE = 4  # Small inputs may never show a larger limit, such as that of `text[:80]`.


def _lines(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _meet(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _shared(old: list[bytes], new: list[bytes]) -> int:
    return sum(takewhile(bool, map(bytes.__eq__, old, new)))


def edited_lines(reference: bytes, answer: bytes) -> range:
    """The reference's lines from the first that the answer changes to the last."""
    old, new = reference.splitlines(), answer.splitlines()
    same = _shared(old, new)
    same_at_end = _shared(old[same:][::-1], new[same:][::-1])
    return range(same + 1, max(len(old) - same_at_end, same + 1) + 1)


class Module:
    """A Python file of the reference."""

    def __init__(self, data: bytes) -> None:
        self._data, self._tree = data, parse(data)
        self._functions = [node for node in ast.walk(self._tree) if isinstance(node, _Function)]

    @lazy
    def marked(self) -> Marked:
        return marked(self._data, outcomes=True)

    def function_at(self, lines: range) -> _Function | None:
        """The outermost function that holds all of these lines."""
        around = (one for one in self._functions if {lines[0], lines[-1]} <= set(_lines(one)))
        return next(around, None)

    def parts_in(self, lines: range) -> set[int]:
        """The parts that begin on these lines."""
        return {number for number, part in enumerate(self.marked.parts) if part.start in lines}

    @lazy
    def early_nones(self) -> set[int]:
        """The parts at which a function returns None from within a branch."""
        inner = (s for f in self._functions for s in _statements(f) if s not in f.body)
        lines = {one.lineno for one in inner if isinstance(one, ast.Return) and _is_idle(one)}
        return {number for number, part in enumerate(self.marked.parts) if part.start in lines}

    def attribute_set_at(self, lines: range) -> str:
        """The attribute of `self` to which these lines give a value that calls nothing, if any."""
        match statement := self._statement_at(lines):
            case ast.Assign([target]) | ast.AugAssign(target):
                has_calls = any(isinstance(node, ast.Call) for node in ast.walk(statement))
                found = re.fullmatch(r"self\.(\w+)", ast.unparse(target))
                return found[1] if found and not has_calls else ""
        return ""

    def asks_a_type(self, lines: range) -> bool:
        text = b" ".join(self._data.splitlines()[lines.start - 1 : lines.stop - 1])
        return bool(re.search(rf"\b(?:{TYPE_QUESTIONS})\(", text.decode(errors="replace")))

    def parts_near(self, lines: range) -> set[int]:
        """An input that reaches none of these parts cannot depend on the lines."""
        function = self.function_at(lines)
        return self.parts_in(_lines(function)) if function else set(range(len(self.marked.parts)))

    def source_of(self, reached: Collection[int]) -> str:
        """The functions that these parts lie in, and the file's constants."""
        starts = {
            self.marked.parts[part].start for part in reached if part < len(self.marked.parts)
        }
        code: list[ast.stmt] = [f for f in self._functions if not starts.isdisjoint(_lines(f))]
        blocks = [self._tree.body, *(c.body for c in self._tree.body if type(c) is ast.ClassDef)]
        code += (n for block in blocks for n in block if isinstance(n, ast.Assign | ast.AnnAssign))
        return "\n".join(map(ast.unparse, code))

    def has_other_parameters(self, name: str, given: Collection[int | str]) -> bool:
        """Whether a function or a class has a parameter that is not among these."""
        classes = (n for n in self._tree.body if isinstance(n, ast.ClassDef) and n.name == name)
        functions = [one for one in self._functions if one.name == name]
        functions += (
            n for c in classes for n in self._functions if n in c.body and n.name == "__init__"
        )
        for signature in (function.args for function in functions):
            ordered = [one.arg for one in (*signature.posonlyargs, *signature.args)]
            ordered = ordered[ordered[:1] in (["self"], ["cls"]) :]
            if any(n not in given and one not in given for n, one in enumerate(ordered)):
                return True
            if signature.kwarg or any(one.arg not in given for one in signature.kwonlyargs):
                return True
        return False

    def _statement_at(self, lines: range) -> ast.stmt | None:
        """The innermost statement in a function's body that holds the first of these lines."""
        around = (one for one in _statements(self.function_at(lines)) if lines.start in _lines(one))
        return max(around, key=lambda one: one.lineno, default=None)

    def parts_of_statement(self, lines: range) -> set[int]:
        statement = self._statement_at(lines)
        return self.parts_in(_lines(statement)) if statement else set()

    def is_explored(
        self, lines: range, answer: bytes, reached: Collection[int], is_exhaustive: bool
    ) -> bool:
        """Whether inputs that reach these parts would show what a change to the lines does."""
        function, statement = self.function_at(lines), self._statement_at(lines)
        if not function or not statement or not self.marked.parts:
            return False
        uses = [
            node.lineno
            for other in self._functions
            for node in ast.walk(other)
            if isinstance(node, ast.Name | ast.Attribute) and _last_name(node) == function.name
        ]
        # What the statement leaves behind may matter only to a branch that comes later.
        later = [s for s in _statements(function) if s.lineno > lines.start and not _is_idle(s)]
        blocks = [one.lineno for one in ast.walk(statement) if isinstance(one, ast.stmt)][1:]
        end = max(min(blocks), lines.stop) if blocks else _lines(statement).stop
        wanted = self.parts_in(range(statement.lineno, end)) - self.marked.idle
        has_reached_all = wanted <= set(reached) and all(
            self._is_reached(one.lineno, reached) for one in later
        )
        return (
            (
                is_exhaustive
                or (has_reached_all and not self._changes_a_limit(statement, lines, answer))
            )
            and all(self._is_reached(line, reached) for line in uses)
            and not any(isinstance(one, ast.Global) for one in _statements(function))
            and self._imported.isdisjoint(_acted_on(statement))
        )

    def _is_reached(self, line: int, reached: Collection[int]) -> bool:
        around = [(len(part), n) for n, part in enumerate(self.marked.parts) if line in part]
        return any(n in reached for size, n in around if size == min(around)[0])

    @lazy
    def _imported(self) -> set[str]:
        aliases = (node for node in ast.walk(self._tree) if isinstance(node, ast.alias))
        return {alias.asname or alias.name.partition(".")[0] for alias in aliases}

    def _changes_a_limit(self, statement: ast.stmt, lines: range, answer: bytes) -> bool:
        """A number that is compared is not such a limit, since a tie with it has been seen."""
        old, new = (
            b" ".join(data.splitlines()[lines.start - 1 : lines.stop - 1])
            for data in (self._data, answer)
        )
        numbers = [re.findall(rb"(?<![\w.])\d+(?:\.\d*)?", text) for text in (old, new)]
        if len(numbers[0]) != len(numbers[1]):
            return False
        changed = {float(a) for a, b in zip(*numbers, strict=True) if a != b}
        compared = {
            side.value
            for node in ast.walk(statement)
            if isinstance(node, ast.Compare) and _meet(_lines(node), lines)
            for side in (node.left, *node.comparators)
            if isinstance(side, ast.Constant)
        }
        return any(number > _LARGEST_REACHABLE and number not in compared for number in changed)


def _statements(function: _Function | None) -> list[ast.stmt]:
    nodes = (node for one in (function.body if function else ()) for node in ast.walk(one))
    return [node for node in nodes if isinstance(node, ast.stmt)]


def _is_idle(statement: ast.stmt) -> bool:
    """Whether it does only what falling off the end of a function would."""
    return isinstance(statement, ast.Pass | ast.Return) and ast.unparse(statement) in _IDLE


def _last_name(node: ast.Name | ast.Attribute) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr


def _acted_on(statement: ast.stmt) -> Iterator[str]:
    """The names that it calls only for an effect, or stores into, such as `log` in `log.add(x)`."""
    for node in ast.walk(statement):
        is_store = isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(
            node.ctx, ast.Load
        )
        if is_store or (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Call | ast.Await)
        ):
            yield from re.findall(r"^(?:await )?(\w+)", ast.unparse(node))
