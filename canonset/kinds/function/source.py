"""Reading a problem's Python source without running it."""

import ast
import re
from collections.abc import Iterator

from canonset.kinds.python_source import parse

# Strings and comments are matched so as to pass over them. This is many times quicker than
# parsing, and also reads syntax that is newer than the host's Python.
_DEFINITIONS = re.compile(
    r"""\#.*|\"\"\"(?:[^\\]|\\[\s\S])*?\"\"\"|'''(?:[^\\]|\\[\s\S])*?'''"""
    r"""|^(?:async[ \t]+)?def[ \t]+(\w+)""",
    re.MULTILINE,
)
# Most problems that use `random` seed it in just this way, so they need not be parsed.
_PLAINLY_SEEDED = re.compile(r"import random\r?\n|random\.Random\((?!None)\w|rng\.random\(")
_NUMPY_IMPORT = re.compile(
    r"^[ \t]*(?:from[ \t]+|import[ \t]+(?:[\w. ]+,[ \t]*)*)numpy\b", re.MULTILINE
)
_STUBS = (ast.Pass, ast.Raise, ast.Expr, ast.Return)
_SEEDS = frozenset({"seed", "setstate", "set_state"})
_GENERATORS = frozenset({"Random", "RandomState", "default_rng"})


def functions(source: str) -> list[str]:
    """The names of the functions that are defined at the top level."""
    return [name for name in _DEFINITIONS.findall(source) if name]


def imports_numpy(source: str) -> bool:
    return "numpy" in source and bool(_NUMPY_IMPORT.search(source))


def entry_point(starter: str, solution: str = "") -> str:
    """The function to be written: one that the solution changes, and that the rest do not call."""
    names = functions(starter)
    if len(names) < 2:
        return "".join(names)
    before, after = (
        {node.name: node for node in parse(code).body if isinstance(node, ast.FunctionDef)}
        for code in (starter, solution)
    )

    def likelihood(name: str) -> tuple[bool, bool, bool]:
        node, others = before[name], (one for one in after.values() if one.name != name)
        is_changed = name in after and _statements(after[name]) != _statements(node)
        users = (one for one in others if one.name in before and name in _used(one))
        return is_changed, not any(users), all(map(_is_stub, node.body))

    return max(before, key=likelihood, default=names[0])


def _statements(function: ast.FunctionDef) -> list[str]:
    """The function's statements, without any docstring, in a form that can be compared."""
    return list(map(ast.dump, function.body[ast.get_docstring(function) is not None :]))


def _used(function: ast.FunctionDef) -> set[str]:
    return {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}


def _is_stub(node: ast.stmt) -> bool:
    value = getattr(node, "value", None)
    is_literal = all(not isinstance(part, ast.Name) for part in ast.walk(value)) if value else True
    return isinstance(node, _STUBS) and is_literal


def with_body(starter: str, name: str, body: str) -> str:
    """The starter, with `body` in place of the stub of this function."""
    lines = re.split(r"\r\n|\r|\n", starter)
    for node in parse(starter).body:
        if isinstance(node, ast.FunctionDef) and node.name == name:
            first = node.body[0]
            head = [
                *lines[: first.lineno - 1],
                lines[first.lineno - 1].encode()[: first.col_offset].decode(),
            ]
            return "\n".join([*head, body, *lines[node.end_lineno :]])
    return f"{starter}\n{body}"


def is_body(code: str) -> bool:
    first = re.search(r"^([ \t]*)[^#\s]", code, re.MULTILINE)
    return bool(first and first[1])


def defines(source: str, name: str) -> bool:
    return name in functions(source) or name in top_level_names(source)


def top_level_names(source: str) -> set[str]:
    names, nodes = set(), list[ast.AST](parse(source).body)
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        else:
            nodes += ast.iter_child_nodes(node)
    return names


def unseeded_random(source: str) -> str:
    """The first draw from `random` that nothing seeds, as "line N: name", or nothing."""
    if "random" not in source or "random" not in _PLAINLY_SEEDED.sub("", source):
        return ""
    calls = sorted(_calls_into_random(parse(source)), key=lambda call: call[1].lineno)
    seeded = {
        module
        for name, call in calls
        for module, _, last in [name.rpartition(".")]
        if last in _SEEDS and _has_seed(call)
    }
    # A generator that is made without a seed may be given one later.
    reseeds = bool(re.search(r"\.seed\([^)]", source))
    for name, call in calls:
        module, _, last = name.rpartition(".")
        if last in _GENERATORS:
            is_seeded = _has_seed(call) or reseeds
        else:
            is_seeded = last != "SystemRandom" and (module in seeded or last[0].isupper())
        if not is_seeded:
            return f"line {call.lineno}: {name}"
    return ""


def _has_seed(call: ast.Call) -> bool:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    return bool(given) and not (isinstance(given[0], ast.Constant) and given[0].value is None)


def _calls_into_random(module: ast.Module) -> Iterator[tuple[str, ast.Call]]:
    """The calls of `random` and `numpy.random`, each with its full name, however imported."""
    imported, calls = {}, []
    for node in ast.walk(module):
        if isinstance(node, ast.Call):
            calls.append(node)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                imported[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                names = _public(node.module) if alias.name == "*" else [alias.name]
                imported |= {alias.asname or name: f"{node.module}.{name}" for name in names}
    for call in calls:
        parts, target = [], call.func
        while isinstance(target, ast.Attribute):
            parts.append(target.attr)
            target = target.value
        if isinstance(target, ast.Name) and target.id in imported:
            name = ".".join([imported[target.id], *reversed(parts)])
            if name.startswith(("random.", "numpy.random.")):
                yield name, call


def _public(module: str | None) -> list[str]:
    import random

    return list(random.__all__) if module == "random" else []
