"""Mocks of a call that only the reference makes, where other calls would do the same job."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from canonset.model.tree import Tree
from canonset.mutants import ChangedFile, syntax
from canonset.mutants.syntax import ParsedSource, ancestors, field, parts, text, walk
from canonset.operations.audit.unstated.given import Given, has_as_code, has_word
from canonset.operations.audit.unstated.suspects import ACCESSES, Edit, Suspect, edited, place_of

_REPLACES = re.compile(
    r"(?:[\w.]+\.)?patch(?:\.object)?|\w+\.setattr|(?:jest|vi)\.(?:spyOn|stubGlobal)"
    r"|(?:\w+\.)?mock\.method|(?:sinon|sandbox)\.(?:stub|spy|replace)"
)
_REPLACES_MODULE = re.compile(r"(?:jest|vi)\.(?:mock|doMock)")
_DOTTED = re.compile(r"[\w$]+(?:\.[\w$]+)*")
# In prose, these are English words before they are the names of functions.
_ENGLISH = frozenset(
    "add call check close connect copy create date delete error exec execute exists exit fetch "  # noqa: SIM905
    "find get head info list load make move now open parse patch post put read remove rename "
    "replace request requests run sample save send start stat system time today update wait walk "
    "warning which write choice".split()
)
# There is hardly another way to do what these words ask for.
_IMPLIED = {
    "print": r"print|output|display|show|stdout",
    "input": r"input|prompt|ask|stdin",
    "console": r"console|print|\blog|warn",
    "Math": r"random",
}
_STREAMS = frozenset({"stdin", "stdout", "stderr", "argv", "environ", "env"})
_GLOBALS = frozenset(
    "open print input fetch setTimeout setInterval Date Math JSON console process performance "  # noqa: SIM905
    "crypto globalThis global window".split()
)
_UNMOCKED = "_unmocked"


class Mock(NamedTuple):
    """Something that a test replaces: an attribute of `owner`, or a whole module."""

    owner: str
    name: str
    place: str
    is_module: bool = False


class _Use(NamedTuple):
    """A call that a mock intercepts."""

    source: ParsedSource
    callee: Node
    mocked: Node  # the start of `callee`, up to the name that is mocked


def calls(
    code: Sequence[ChangedFile], tests: Sequence[ParsedSource], given: Given, reference: Tree
) -> Iterator[Suspect]:
    mocks = _distinct([mock for source in tests for mock in _mocks(source)])
    if not mocks:
        return
    old = [one for change in code if (one := syntax.parse(change.path, change.old or b""))]
    prose = (text(node) for source in old for node in walk(source.root) if syntax.is_prose(node))
    told = "\n".join([given.statement, *(" ".join(one.split()) for one in prose)])
    new = [change.source for change in code if change.source]
    uses = {mock: [use for source in new for use in _uses(mock, source)] for mock in mocks}
    for mock, found in uses.items():
        if not found or _is_in_start(mock, old, given) or _is_named(mock, found, told):
            continue
        if any(_is_an_alternative(other, mock, new) and not uses[other] for other in mocks):
            continue
        what = f"a call of `{text(found[0].callee)[:80]}` in {found[0].source.path}, which it mocks"
        if mock.is_module:  # No import gets past such a mock, so the call is left out instead.
            edits = (Edit(u.source.path, u.callee.byte_range, "Function.prototype") for u in found)
            yield Suspect(what, mock.place, [edited(reference, edits)], mock.name, "Without it")
        elif bypass := _bypass(mock, found):
            variant, control = (edited(reference, edits) for edits in bypass)
            how = "If the same work is done past the mock"
            yield Suspect(what, mock.place, [variant], mock.name, how, control)


def _distinct(mocks: Sequence[Mock]) -> list[Mock]:
    first: dict[tuple[str, str], Mock] = {}
    for mock in mocks:
        first.setdefault(mock[:2], mock)
    return [mock for mock in first.values() if mock.name not in _STREAMS]


def _mocks(source: ParsedSource) -> Iterator[Mock]:
    for node in walk(source.root):
        if node.type not in syntax.CALLS or not (listed := field(node, "arguments")):
            continue
        callee, place = text(field(node, "function")), place_of(node, source)
        match [(one.type == "string", text(one).strip("'\"")) for one in parts(listed)[:2]]:
            case [(True, module), *_] if _REPLACES_MODULE.fullmatch(callee):
                yield Mock("", _module_name(module), place, is_module=True)
            case [(True, path), *_] if _REPLACES.fullmatch(callee) and _DOTTED.fullmatch(path):
                owner, _, name = path.rpartition(".")
                yield Mock(owner.rpartition(".")[2], name, place)
            case [(False, owner), (True, name)] if _REPLACES.fullmatch(callee):
                yield Mock(owner.removesuffix(".prototype").rpartition(".")[2], name, place)


def _module_name(specifier: str) -> str:
    path = re.sub(r"^node:|\.[cm]?[jt]sx?$", "", specifier)
    return path.rpartition("/")[2] if path.startswith(".") else path


def _imports(source: ParsedSource) -> Iterator[tuple[Node, str, set[str]]]:
    """Each import, with the module that it names if it is in JavaScript, and the names in it."""
    for node in walk(source.root):
        is_require = node.type == "variable_declarator" and re.match(
            r"require\(", text(field(node, "value"))
        )
        if is_require or node.type in syntax.IMPORTS:
            module = next((text(one) for one in walk(node) if one.type == "string_fragment"), "")
            names = {text(one) for one in walk(node) if "identifier" in one.type}
            yield node, _module_name(module), names - {"require"}


def _uses(mock: Mock, source: ParsedSource) -> Iterator[_Use]:
    names = {mock.name}
    if mock.is_module:
        names = {n for _, module, some in _imports(source) if module == mock.name for n in some}
    if not any(name.encode() in source.data for name in names):
        return
    for node in walk(source.root):
        callee = part = field(node, "function") if node.type in syntax.CALLS else None
        while callee and part:
            is_access = part.type in ACCESSES
            name = text(field(part, "attribute", "property") if is_access else part)
            if name in names and _is_owned(part, mock, source):
                yield _Use(source, callee, part)
                break
            part = field(part, "object") if is_access else None


def _is_owned(part: Node, mock: Mock, source: ParsedSource) -> bool:
    """Whether this may be what is mocked, which `options.get` is not if that is `requests.get`."""
    if part.type not in ACCESSES:
        return True
    if mock.is_module:
        return False
    root = text(part).partition(".")[0]
    is_imported = root in _GLOBALS or any(root in names for _, _, names in _imports(source))
    return is_imported or (mock.owner[:1].isupper() and has_word(text(source.root), mock.owner))


def _is_in_start(mock: Mock, old: Sequence[ParsedSource], given: Given) -> bool:
    """Whether the code concerned already calls or imports it, or a visible test mocks it."""
    for source in old:
        for node, module, names in _imports(source):
            is_by_name = node.type != "import_statement" or not source.is_python
            if module == mock.name if mock.is_module else is_by_name and mock.name in names:
                return True
        if any(_uses(mock, source)):
            return True
    for path, content in given.files_with(mock.name):
        visible = re.search("test|spec", path) and syntax.parse(path, content.encode())
        if visible and any(other[:2] == mock[:2] for other in _mocks(visible)):
            return True
    return False


def _is_named(mock: Mock, uses: Sequence[_Use], told: str) -> bool:
    implied = _IMPLIED.get(mock.name) or _IMPLIED.get(mock.owner)
    if implied and re.search(implied, told, re.IGNORECASE):
        return True
    called = (re.findall(r"[\w$]+", text(use.callee))[-1] for use in uses)
    owners = {mock.owner or mock.name, *(text(use.mocked).partition(".")[0] for use in uses)}
    owner = "|".join(map(re.escape, owners))
    for name in {mock.name, *called}:
        word = re.escape(name)
        # "Write `run(words)`" names the task's own function, and not `subprocess.run`.
        own = re.compile(rf"\b(?:def|function|const) {word}\b(?! = require)")
        if any(use.mocked.type in ACCESSES and own.search(text(use.source.root)) for use in uses):
            if f".{name}" in told:
                return True
        elif has_as_code(told, name) or (
            name not in _ENGLISH and has_word(told.lower(), name.lower())
        ):
            return True
        phrases = (
            rf"{word} (?:library|module|package|api)|(?:{owner})(?:'s| module's| to)? {word}"
            rf"|{word} (?:function |method )?(?:from|of) (?:the )?(?:{owner})"
        )
        if re.search(rf"(?i)\b(?:{phrases})\b", " ".join(told.replace("`", "").split())):
            return True
    return False


def _is_an_alternative(other: Mock, mock: Mock, new: Sequence[ParsedSource]) -> bool:
    """Whether the tests allow another way too, as when they mock both `run` and `call`."""
    is_mentioned = any(has_word(text(source.root), other.name) for source in new)
    return bool(mock.owner) and other.owner == mock.owner and not is_mentioned


def _bypass(mock: Mock, uses: Sequence[_Use]) -> tuple[list[Edit], list[Edit]] | None:
    """Edits that look the function up on import, before a test replaces it; and their control.

    The result is as right as the reference, since `from subprocess import call` does the same.
    """
    bindings, calls = list[Edit](), list[Edit]()
    for number, (source, callee, mocked) in enumerate(uses):
        if not any(outer.type in syntax.FUNCTIONS for outer in ancestors(callee)):
            continue
        name, path = f"{_UNMOCKED}{number}", text(callee)
        receiver = text(field(callee, "object")) if callee.type in ACCESSES else ""
        lead = _import_of(path.partition(".")[0], source) if _DOTTED.fullmatch(path) else None
        call = name
        if lead is not None:
            value = path if source.is_python or not receiver else f"{path}.bind({receiver})"
        elif mocked == callee and (lead := _import_of(mock.owner, source)) is not None:
            value = f"{mock.owner}{'' if source.is_python else '.prototype'}.{mock.name}"
            call = f"{name}.{'__get__' if source.is_python else 'bind'}({receiver})"
        else:
            continue
        line = f"\n{lead}\n{'' if source.is_python else 'const '}{name} = {value}\n"
        bindings.append(Edit(source.path, (len(source.data), len(source.data)), line))
        calls.append(Edit(source.path, callee.byte_range, call))
    return (bindings + calls, bindings) if calls else None


def _import_of(name: str, source: ParsedSource) -> str | None:
    """What the end of the file must run to have this name, or None if it cannot have it."""
    found = [node for node, _, names in _imports(source) if name in names]
    if not found:
        is_defined = re.search(
            rf"(?m)^(?:(?:async )?def|class) {re.escape(name)}\b", text(source.root)
        )
        return "" if is_defined or name in _GLOBALS else None
    if not any(outer.type in syntax.FUNCTIONS for outer in ancestors(found[0])):
        return ""
    return text(found[0]) if source.is_python else f"const {text(found[0])};"
