"""Methods, attributes and keys whose names are common words, and so occur somewhere by chance.

Such a name counts as given only where it is presented as a name, in the statement or in code that
has to do with its class.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from canonset.model.tree import Tree
from canonset.mutants import ChangedFile, syntax
from canonset.mutants.syntax import ParsedSource, ancestors, field, text, walk
from canonset.operations.audit.unstated.given import STANDARD_NAMES, Given, has_as_code, has_word
from canonset.operations.audit.unstated.suspects import (
    ACCESSES,
    CLASSES,
    STRINGS,
    Edit,
    Suspect,
    edited,
    place_of,
)

_NAME = re.compile(r"[^\W\d]\w*")
_PLAIN_BASE = re.compile(
    r"object|ABC|Generic|NamedTuple|TypedDict|\w*(?:Enum|Flag|Error|Exception)"
)
_FACTORY = re.compile(r"(?:\w+\.)?(?:namedtuple|(?:Int|Str)?Enum)")
_STORES = re.compile(r".*\.(?:append|push|dumps|stringify|freeze)")
_FIELDS = ("field_definition", "public_field_definition", "method_definition")
_PASSES_ON = re.compile(
    r"list\w*|array|tuple|dictionary|object|pair|parenthesized_\w+|conditional_\w+|ternary_\w+"
)
# The language or its library looks these up, whatever a statement says.
_HOOKS = frozenset(
    "constructor toString toJSON valueOf then next done message stack cause args".split()  # noqa: SIM905
)
_IMITATES = re.compile(
    r"(?i)\b(?:(?:dict|list|set|file|map|array|deque|str(?:ing)?|path)[- ]like|drop-in|iterator"
    r"|like an? `?(?:\w+ )?(?:dict|list|set|file|map|array|deque|str|path)|same (?:api|interface))"
)
_KIND = r"(?:method|attribute|propert|field|key|member|getter|function|operation|accessor)\w*"
_ARTICLE = r"(?:(?:an?|the|its|their) )?"
_AND = rf"(?:,? (?:and|or) |, |/){_ARTICLE}"


class _Member(NamedTuple):
    """A name that the reference gives to part of a class, or to a key of a function's result."""

    name: str
    owner: str  # the class or the function
    scope: Node
    source: ParsedSource
    is_key: bool = False


def members(
    code: Sequence[ChangedFile], tests: Sequence[ParsedSource], given: Given, reference: Tree
) -> Iterator[Suspect]:
    defined = [member for change in code for member in _defined(change)]
    used = _used(tests, {member.name for member in defined})
    old = [one for change in code if (one := syntax.parse(change.path, change.old or b""))]
    wanted: dict[str, list[_Member]] = {}
    for member in defined:
        if (member.name, member.is_key) in used and member.name not in _HOOKS:
            wanted.setdefault(member.name, []).append(member)
    for name, some in wanted.items():
        siblings = {member.name for member in defined} - {name}
        if _is_in_prose(name, given.statement, siblings) or any(
            _is_in_start(member, old, given, siblings) for member in some
        ):
            continue
        first = some[0]
        what = f"the key `{name}`" if first.is_key else f"the name `{name}` of `{first.owner}`"
        # Types are not known, so one renaming may do too little and the other too much.
        narrow, wide = (edited(reference, _renamed(some, code, how)) for how in (False, True))
        variants = [narrow] if narrow == wide else [narrow, wide]
        yield Suspect(f"{what} from {first.source.path}", used[name, first.is_key], variants, name)


def _defined(change: ChangedFile) -> Iterator[_Member]:
    source = change.source
    assert source
    for node in walk(source.root, syntax.is_prose):
        is_leaf = node.type in STRINGS or (not node.child_count and "identifier" in node.type)
        if not is_leaf or source.line_at(node.start_byte) not in change.lines:
            continue
        if call := _factory(node):
            owner, *names = _NAME.findall(text(field(call, "arguments")))
            yield from (_Member(name, owner, call, source) for name in names)
        elif text(node).startswith("__") or not _NAME.fullmatch(text(node)):
            continue
        elif holder := _class_of(node):
            yield _Member(text(node), text(field(holder, "name")), holder, source)
        elif function := _function_that_returns(node):
            name = text(field(function, "name") or field(function.parent or function, "name"))
            yield _Member(text(node), name, function, source, is_key=True)


def _factory(node: Node) -> Node | None:
    """The call that makes a class with this string's words as members, such as `namedtuple`."""
    calls = (outer for outer in ancestors(node) if outer.type == "call")
    call = next(calls, None) if node.type in STRINGS else None
    return call if call and _FACTORY.fullmatch(text(field(call, "function"))) else None


def _class_of(node: Node) -> Node | None:
    """The class of which this token defines a member, unless a base class may ask for it."""
    parent, outers = node.parent, list(ancestors(node))
    holder = next((outer for outer in outers if outer.type in CLASSES), None)
    if not parent or not holder or parent == holder or not has_plain_bases(holder):
        return None
    if parent.type in ACCESSES:
        target = outers[2] if outers[1].type == "pattern_list" else outers[1]
        left = field(target, "left") if "assignment" in target.type else None
        is_set = left in (parent, outers[1]) and node != field(parent, "object")
        return holder if is_set and text(field(parent, "object")) in ("self", "this") else None
    if node != field(parent, "name", "property", "left"):
        return None
    is_local = any(one.type in syntax.FUNCTIONS for one in outers[1 : outers.index(holder)])
    is_member = parent.type in (*_FIELDS, "function_definition", "assignment")
    return holder if is_member and not is_local else None


def has_plain_bases(holder: Node) -> bool:
    bases = (one for one in holder.children if one.type in ("argument_list", "class_heritage"))
    names = re.findall(r"(\w+)\b(?!\.)", re.sub(r"\[.*?\]|extends", "", "".join(map(text, bases))))
    return all(_PLAIN_BASE.fullmatch(name) or name in ("str", "int") for name in names)


def _function_that_returns(node: Node) -> Node | None:
    """The function whose result has this token as a key. A key that is passed on is another's."""
    key = node.parent if node.type in STRINGS else node
    if not key or not (holder := key.parent):
        return None
    function = next((one for one in ancestors(node) if one.type in syntax.FUNCTIONS), None)
    if holder.type == "keyword_argument" and key == field(holder, "name"):
        holder = list(ancestors(holder))[1]
        if text(field(holder, "function")) != "dict":
            return None
    elif holder.type == "subscript" and node.type in STRINGS and holder.parent:
        is_set = holder.parent.type == "assignment" and field(holder.parent, "left") == holder
        return function if is_set and _is_returned(field(holder, "value"), function) else None
    elif node.type != "shorthand_property_identifier" and (
        key != field(holder, "key") or node.type == "identifier"
    ):
        return None
    user = next(one for one in ancestors(holder) if not _PASSES_ON.fullmatch(one.type))
    if user.type in ("assignment", "variable_declarator"):
        return function if _is_returned(field(user, "left", "name"), function) else None
    is_stored = user.parent and _STORES.fullmatch(text(field(user.parent, "function")))
    is_result = user.type in ("return_statement", "yield", "arrow_function")
    return function if is_result or is_stored else None


def _is_returned(variable: Node | None, function: Node | None) -> bool:
    return bool(re.search(rf"(?m)\breturn {re.escape(text(variable))};?\s*$", text(function)))


def _used(tests: Sequence[ParsedSource], names: set[str]) -> dict[tuple[str, bool], str]:
    """Where the tests first use each of these names, as a member (False) or as a key (True)."""
    used: dict[tuple[str, bool], str] = {}
    for source in tests if names else ():
        imported = {
            word
            for node in source.root.children
            if node.type == "import_statement" and source.is_python
            for word in _NAME.findall(text(node))
        }
        for node in walk(source.root, syntax.is_prose):
            if node.child_count or text(node) not in names or not (parent := node.parent):
                continue
            roles: tuple[bool, ...] = ()
            if "property" in node.type:
                roles = (False, True)
            elif node.type in STRINGS:
                roles = (True,) if _is_a_key(parent) else ()
            elif node == field(parent, "attribute"):
                roles = () if text(field(parent, "object")) in {"self", *imported} else (False,)
            elif parent.type == "keyword_argument" and node == field(parent, "name"):
                roles = (False, True)
            for is_key in roles:
                used.setdefault((text(node), is_key), place_of(node, source))
    return used


def _is_a_key(string: Node) -> bool:
    holder = string.parent or string
    called = text(field(holder.parent or holder, "function"))
    is_looked_up = re.search(r"\.(?:get|assertIn|toHaveProperty)$", called)
    is_sought = holder.type in ("subscript", "subscript_expression", "comparison_operator", "set")
    return bool(is_looked_up) or is_sought or string == field(holder, "key")


def _is_in_prose(name: str, prose: str, siblings: set[str]) -> bool:
    """Whether the text presents the word as a name, as "push and pop" or "has a size" do."""
    if has_as_code(prose.lower(), name.lower()) or (
        name in STANDARD_NAMES and _IMITATES.search(prose)
    ):
        return True
    plain, word = " ".join(prose.lower().split()), re.escape(name.lower()).replace("_", "[_ -]")
    if not re.search(rf"\b{word}\b", plain):
        return False
    # A name of several words is no accident, and a text that marks no code gives no hint.
    if not re.fullmatch("[a-z]+", name) or not re.search(r"`|\w\(", prose):
        return True
    other = "|".join(["`[^`]+`", *(re.escape(one.lower()) for one in siblings)])
    leads = rf"{_KIND}:?|named|called|ha(?:s|ve)|with|expos\w+|supports?|provides?|implements?|add"
    return bool(
        re.search(
            rf"\b(?:{leads}) {_ARTICLE}(?:\S+{_AND}){{0,9}}{word}\b"
            rf"|\b{word}(?:{_AND}\S+){{0,9}} {_KIND}"
            rf"|(?:[.,:;]|\band) {word} (?:\w+s|should|must)\b"
            rf"|(?<!\w)(?:{other}){_AND}{word}\b|\b{word}{_AND}(?:{other})(?!\w)",
            plain,
        )
        or re.search(rf"(?im)^\s*(?:[-*|]|\d+\.) *{word}\b|^\s*{word} *:", prose)
    )


def _is_in_start(
    member: _Member, old: Sequence[ParsedSource], given: Given, siblings: set[str]
) -> bool:
    name, word = member.name, re.escape(member.name)
    for source in old:
        for node in walk(source.root):
            is_owner = node.type in (*CLASSES, *syntax.FUNCTIONS)
            if (
                is_owner
                and text(field(node, "name")) == member.owner
                and has_word(text(node), name)
            ):
                return True
            if syntax.is_prose(node) and _is_in_prose(name, text(node), siblings):
                return True
    as_member = re.compile(rf"""\.{word}\b|["'`]{word}["'`]|\b{word}\??:|(?:def|get) {word}\b""")
    defines = re.compile(rf"(?m)(?:def|self\.|this\.) ?{word}\b|^\s+(?:get )?{word} ?[(:=]")
    paths, is_used, is_defined = {source.path for source in old}, False, False
    for path, content in given.files_with(name):
        if as_member.search(content) or defines.search(content):
            if has_word(content, member.owner) or (path in paths and name not in STANDARD_NAMES):
                return True
            is_used = is_used or f".{name}" in content
            is_defined = is_defined or bool(defines.search(content))
    # Code that uses a member which nothing defines is waiting for it.
    return is_used and not is_defined and name not in STANDARD_NAMES and not member.is_key


def _renamed(some: Sequence[_Member], code: Sequence[ChangedFile], widely: bool) -> Iterator[Edit]:
    """Rename a member where it surely is that member, or also wherever it may be."""
    name = some[0].name
    new, owners = f"{name}_renamed", {"self", "this", "cls", *(one.owner for one in some)}
    for change in code:
        assert change.source
        scopes = [one.scope for one in some if one.source is change.source]
        for node in walk(change.source.root, syntax.is_prose):
            if node.child_count or not (parent := node.parent) or not has_word(text(node), name):
                continue
            outers = list(ancestors(node))
            is_inside, spelled = any(scope in outers for scope in scopes), new
            if node.type in STRINGS:
                is_listed = _factory(node) or any(
                    text(o).startswith("__slots__") for o in outers[:3]
                )
                is_meant = bool(is_listed) or (text(node) == name and (widely or is_inside))
                spelled = re.sub(rf"\b{re.escape(name)}\b", new, text(node))
            elif node.type.startswith("shorthand_property"):
                is_meant, spelled = widely or is_inside, f"{new}: {name}"
            elif node == field(parent, "attribute", "property") and parent.type in ACCESSES:
                is_meant = widely or text(field(parent, "object")) in owners
            elif parent.type == "keyword_argument" and node == field(parent, "name"):
                is_meant = widely or text(field(outers[2], "function")) in {"dict", *owners}
            elif node == field(parent, "key"):
                is_meant = node.type != "identifier" and (widely or is_inside)
            else:
                is_decorator = any(outer.type == "decorator" for outer in outers[:2])
                is_meant = is_inside and (is_decorator or bool(_class_of(node)))
            if is_meant:
                yield Edit(change.path, node.byte_range, spelled)
