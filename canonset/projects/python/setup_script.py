"""Reading those arguments of `setup()` that are certain without running setup.py."""

import ast
import warnings
from collections import Counter
from typing import Any

_FILE = "<canonset setup.py>"
warnings.filterwarnings("ignore", module=_FILE)  # A project's odd escapes are not worth a warning.


def arguments(source: str) -> dict[str, Any]:
    """The keyword arguments by name. Whatever is computed is None, or is left out of its list."""
    nodes = list(ast.walk(ast.parse(source, _FILE)))
    stores = Counter(n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
    variables = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }

    def value(node: ast.AST | None, within: frozenset[str] = frozenset()) -> Any:
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Name(id=name) if name not in within:
                found = value(variables.get(name), within | {name})
                # A list may be added to, but a string that is assigned twice could be either.
                return None if isinstance(found, str) and stores[name] > 1 else found
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [one for item in items if isinstance(one := value(item, within), str)]
            case ast.BinOp(op=ast.Add()):
                sides = value(node.left, within), value(node.right, within)
                return [one for side in sides if isinstance(side, list) for one in side] or None
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                named = ((value(key, within), value(item, within)) for key, item in pairs)
                return {key: item for key, item in named if isinstance(key, str)}
        return None

    calls = (node for node in nodes if isinstance(node, ast.Call))
    return {
        keyword.arg: value(keyword.value)
        for call in calls
        if getattr(call.func, "id", getattr(call.func, "attr", "")) in ("setup", "dict")
        for keyword in call.keywords
        if keyword.arg
    }
