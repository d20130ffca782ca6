"""A script: a few statements that use a project, with their plain data kept apart to be varied."""

import ast
import builtins
import keyword
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from canonset.lazy import lazy

HOLE = "\0"  # No source text holds it.


@dataclass(frozen=True, eq=False)
class Code:
    """An expression or a statement that is not plain data. Its `repr` is its source."""

    form: str  # with a hole for the receiver, if it has one, and then one for each argument
    name: str = ""  # what it calls or reads
    arguments: tuple[Any, ...] = ()  # plain data, which may hold more code
    receiver: "Code | None" = None
    is_variable: bool = False

    @lazy
    def _source(self) -> str:
        fills = [*([self.receiver] if self.receiver else []), *self.arguments]
        first, *rest = self.form.split(HOLE)
        if self.name == "__contains__":
            fills.reverse()
        return first + "".join(f"{fill!r}{after}" for fill, after in zip(fills, rest, strict=True))

    def __repr__(self) -> str:
        return self._source

    @lazy
    def inner(self) -> "list[Code]":
        """All the code in it, itself included."""
        return [
            self,
            *(one for top in _codes((self.receiver, self.arguments)) for one in top.inner),
        ]

    @lazy
    def variables(self) -> list[str]:
        return [one.form for one in self.inner if one.is_variable]

    def mapped(self, change: "Callable[[Code], Code | None]") -> "Code":
        """A copy in which each piece of code is replaced with what `change` gives, if anything."""
        if changed := change(self):
            return changed
        receiver, arguments = _mapped((self.receiver, self.arguments), change)
        return replace(self, receiver=receiver, arguments=arguments)


def _codes(value: Any) -> Iterator[Code]:
    if isinstance(value, Code):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _codes(item)


def _mapped(value: Any, change: Callable[[Code], Code | None]) -> Any:
    if isinstance(value, dict):
        return dict(_mapped(list(value.items()), change))
    if isinstance(value, list | tuple):
        return type(value)(_mapped(item, change) for item in value)
    return value.mapped(change) if isinstance(value, Code) else value


class Step(NamedTuple):
    """One statement of a script."""

    code: Code
    variable: str = ""  # It gets the result.
    home: str = ""  # the file of tests that has such a step
    path: str = ""  # the project's file that defines what it calls

    def __str__(self) -> str:
        return f"{self.variable} = {self.code}" if self.variable else str(self.code)


Script = tuple[Step, ...]


def source(script: Script) -> tuple[str, ...]:
    return tuple(map(str, script))


def calls(script: Script) -> list[Code]:
    return [code for step in script for code in step.code.inner if code.name]


def is_whole(script: Script) -> bool:
    """Whether each variable is bound before it is used."""
    bound = set[str]()
    for step in script:
        if not bound.issuperset(step.code.variables):
            return False
        bound.add(step.variable)
    return bool(script)


def read(statement: str, name: str, is_variable: Callable[[str], object]) -> Code:
    """Parse a step that was recorded. Raises SyntaxError or ValueError if it is not one."""

    def value(node: ast.expr) -> Any:
        match node:
            case ast.List(items):
                return list(map(value, items))
            case ast.Tuple(items):
                return tuple(map(value, items))
            case ast.Dict(keys, items):
                return {value(k): value(item) for k, item in zip(keys, items, strict=True) if k}
            case ast.Set(items):  # As a list, it has the same order in every process.
                return Code(f"set({HOLE})", "set", (list(map(value, items)),))
            case ast.Call(ast.Name("range" | "frozenset" | "bytearray" as maker)):
                return code(node, maker)
            case ast.Name(variable) if is_variable(variable):
                return Code(variable, is_variable=True)
            case ast.Constant() | ast.UnaryOp():
                return ast.literal_eval(node)
        return Code(ast.unparse(node))

    def code(node: ast.AST, name: str) -> Code:
        match node:
            case ast.Call(callee, positional, named):
                holes = [HOLE] * len(positional) + [f"{one.arg}={HOLE}" for one in named]
                given = (*map(value, positional), *(value(one.value) for one in named))
                head = code(callee, name)
                return replace(head, form=f"{head.form}({', '.join(holes)})", arguments=given)
            case ast.Attribute(ast.Name(variable) as owner, attribute) if is_variable(variable):
                return Code(f"{HOLE}.{attribute}", name, receiver=value(owner))
            case ast.Name(variable) if is_variable(variable):
                return Code(HOLE, name, receiver=value(node))
            case ast.Name() | ast.Attribute():
                return Code(ast.unparse(node), name)
            case ast.Subscript(owner, key):
                return Code(f"{HOLE}[{HOLE}]", name, (value(key),), value(owner))
            case ast.Compare(key, [ast.In()], [owner]):
                return Code(f"{HOLE} in {HOLE}", name, (value(key),), value(owner))
            case ast.Assign([target], new):
                head = code(target, name)
                given = (*head.arguments, value(new))
                return replace(head, form=f"{head.form} = {HOLE}", arguments=given)
            case ast.Delete([target]):
                head = code(target, name)
                return replace(head, form=f"del {head.form}")
            case ast.Expr(inner) | ast.Module([inner]):
                return code(inner, name)
        raise ValueError(statement)

    return code(ast.parse(statement), name)


def folded(script: Script, receivers: bool = False) -> dict[int, Step]:
    """The steps by their numbers, without the variables that are used once or never.

    An object stays in its variable while it is a receiver, unless `receivers` is set and the use
    comes next.
    """
    uses = Counter(name for step in script for name in step.code.variables)
    waiting: dict[str, Step] = {}
    steps: dict[int, Step] = {}
    for number, step in enumerate(script):
        parts = [waiting[name] for name in step.code.variables if name in waiting]
        if parts:
            code = step.code.mapped(lambda c: waiting[c.form].code if c.form in waiting else None)
            step = step._replace(code=code, path=step.path or parts[0].path)
        if uses[step.variable] == 1:
            at = next(n for n, one in enumerate(script) if step.variable in one.code.variables)
            is_receiver = any(str(c.receiver) == step.variable for c in script[at].code.inner)
            is_next = at == number + 1
            # Code that depends on an object's state must not move past what may change that.
            if (is_next or not step.code.variables) and (
                not is_receiver or (receivers and is_next)
            ):
                waiting[step.variable] = step
                continue
        steps[number] = step if uses[step.variable] else step._replace(variable="")
    return steps


def renamed(script: Sequence[Step], kinds: Mapping[str, str], taken: Mapping[str, str]) -> Script:
    """Name each variable after its object's class, so that steps fit into other scripts too."""
    names: dict[str, str] = {}
    for variable in (step.variable for step in script if step.variable):
        stem = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W", "_", kinds[variable]).lower().strip("_")
        if stem in taken or keyword.iskeyword(stem) or hasattr(builtins, stem) or not stem:
            stem = f"the_{stem}"
        choices = (stem, *(f"{stem}_{n}" for n in range(2, len(script) + 2)))
        names[variable] = next(name for name in choices if name not in names.values())

    def change(code: Code) -> Code | None:
        return replace(code, form=names[code.form]) if code.is_variable else None

    return tuple(
        step._replace(code=step.code.mapped(change), variable=names.get(step.variable, ""))
        for step in script
    )


def name_of(code: Code) -> str:
    """What a step calls. A builtin such as `list` stands for the call that it is given."""
    inner = code.arguments[0] if code.arguments else None
    is_wrapper = (
        code.name in ("list", "tuple", "set", "dict", "sorted", "next") and not code.receiver
    )
    return name_of(inner) if is_wrapper and isinstance(inner, Code) and inner.name else code.name
