"""Finding what a Java source's file must be called, and which of its classes to run."""

import re
from typing import NamedTuple

_NOT_CODE = re.compile(
    r'//.*|/\*[\s\S]*?(?:\*/|\Z)|"""(?:[^\\]|\\[\s\S]?)*?(?:"""|\Z)'
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
)
_TOKEN = re.compile(
    r"\bpackage\s++(?P<package>[\w$.\s]{1,500}+);"
    r"|(?<![\w$.])(?:class|interface|enum|record(?=\s++[\w$]++\s*+[(<]))\s++(?P<type>[\w$]+)"
    r"|(?P<main>\bvoid\s++main\s*+\(\s*+(?:final\s++)?(?:java\.lang\.)?String\s*+[\w$]*+\s*+[\[.])"
    r"|\bpublic\b|[{};]"
)


class EntryPoint(NamedTuple):
    """The names by which a program is compiled and run. Each is empty if it was not found."""

    name: str  # of its file, without the extension
    main: str  # the full name of the class that has `main`


def entry_point(source: str) -> EntryPoint:
    package = public = declared = ""
    is_public = False
    scopes: list[str] = []  # For each open brace, the type that it opens, if any.
    types, mains = [], []
    for token in _TOKEN.finditer(_NOT_CODE.sub(" ", source)):
        if token["package"]:
            package = "".join(token["package"].split()) + "."
        elif token["type"]:
            declared = token["type"]
            if not scopes:
                types.append(declared)
                public = declared if is_public else public
        elif token["main"]:
            if scopes and all(scopes):
                mains.append("$".join(scopes))
        elif token[0] == "public":
            is_public = True
        else:
            if token[0] == "{":
                scopes.append(declared)
            elif token[0] == "}" and scopes:
                scopes.pop()
            declared, is_public = "", False
    # If no class declares `main`, one may inherit it.
    candidates = mains or types
    main = next((one for one in (public, "Main", *candidates) if one in candidates), "")
    return EntryPoint(public or main.partition("$")[0], main and package + main)
