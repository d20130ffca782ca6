"""Guesses which of a tree's modules its tests will import. A wrong guess only costs time."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from canonset.model import tree
from canonset.model.tree import Tree

# A line that starts a statement at the top level, or an import at any depth.
_LINE = re.compile(
    rb"^(?:(?P<opening>def|class|async|if|try|with)\b"
    rb"|(?P<indent>[ \t]*)(?:from +(?P<origin>[.\w]+) +)?"
    rb"import +(?P<names>\([^)]*\)|(?:.*\\\n)*.*))",
    re.MULTILINE,
)
_COMMENT = re.compile(rb"#.*")
_NAME = re.compile(rb"(?:^|[(,])[\s\\]*([.\w]+)")


def reached(files: Tree, first: Iterable[str], roots: Sequence[str]) -> list[str]:
    """These files, and the modules that they import as they load, at any remove."""
    found = dict.fromkeys(first)
    named = set(found)
    waiting, resolved = list(found), set[str]()
    while waiting:
        path = waiting.pop()
        folder = posixpath.dirname(path)
        # pytest puts a test's folder on the path, or the folder above its package.
        above = next((up for up in tree.parents(path) if f"{up}/__init__.py" not in files), "")
        stems = [folder]
        for name in _imports(files[path].data, in_functions=path in named):
            dots = len(name) - len(name.lstrip("."))
            bases = [folder + "/.." * (dots - 1)] if dots else dict.fromkeys([*roots, above])
            stems += (f"{base or '.'}/{name[dots:].replace('.', '/')}" for base in bases)
        for stem in set(stems) - resolved:
            resolved.add(stem)
            stem = posixpath.normpath(stem)
            packages = (f"{up}/__init__.py" for up in (stem, *tree.parents(stem)))
            for module in (f"{stem}.py", *packages):
                if module in files and module not in found:
                    found[module] = None
                    waiting.append(module)
    return sorted(path for path in found if files[path].mode != "link")


def _imports(source: bytes, in_functions: bool) -> Iterator[str]:
    """Yield dotted names. Some are not modules, but what `from` takes out of one."""
    is_in_a_function = False
    for line in _LINE.finditer(source):
        if line["opening"]:
            is_in_a_function = line["opening"] in (b"def", b"class", b"async")
        elif in_functions or not (is_in_a_function and line["indent"]):
            origin = (line["origin"] or b"").decode()
            prefix = origin if not origin or origin.endswith(".") else f"{origin}."
            yield from [origin] if origin else []
            names = _NAME.findall(_COMMENT.sub(b"", line["names"]))
            yield from (prefix + name.decode() for name in names)
