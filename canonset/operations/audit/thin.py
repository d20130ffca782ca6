"""Fairness: does the statement say too little to work from, as a commit's subject does?

Length alone decides nothing, since "Return twice x." is complete. A statement is thin if it only
says that something is to be changed, and neither what is wrong nor what is wanted.
"""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from canonset.model.findings import Code, Finding, finding
from canonset.model.tree import Tree
from canonset.mutants import ChangedFile, syntax
from canonset.mutants.syntax import field, text, walk

_LONGEST = 1 << 14  # characters, with trailers and links
_SUBJECT_WORDS, _FRAGMENT_WORDS, _DOCSTRING_WORDS = 12, 3, 4
_SMALL_PROJECT = 8 << 10  # bytes of starting code, all of which an agent would read

_WORD = re.compile(r"\w+(?:['./-]\w+)*")
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_TRAILER = re.compile(
    r"^(?:[\w-]+-(?:by|id|to|on)|cc|branch|git-svn-id) ?:.*|^--HG--|<!--[\s\S]*?-->"
    r"|\(cherry picked from.*|^this reverts commit.*",
    re.IGNORECASE | re.MULTILINE,
)
_LINK = re.compile(
    r"(?:\b(?i:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see):? +)?"
    r"(?:https?://\S+|(?:\b[\w/-]{1,80})?#\d+\b|\b(?:(?i:gh|bpo)|(?!UTF|SHA|ISO|CRC|RFC)[A-Z]{3,})-\d+\b"
    r"|\b(?i:issue|ticket|bug|pr) \d+\b|\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,40}\b)"
)
_PREFIX = re.compile(r"\A(?:\[[\w .-]+\] *|(?:[a-z][\w./-]*|[A-Z]{3,5})(?:\([\w ./-]*\))?!?: +)")
_REPAIRS = (
    r"(?:bug|hot)?fix(?:e[sd]|ing)?|handl(?:e[sd]?|ing)|improve[sd]?|better|correct(?:s|ed)?"
    r"|repair(?:s|ed)?|refactor(?:s|ed)?|tweak(?:s|ed)?|clean(?:ed)? ?up|rework(?:ed)?|wip"
)
_REPAIR = re.compile(
    rf"(?:(?:small|minor|quick|potential|more|also|please|bug|properly) )?(?:{_REPAIRS})\b"
    r"|.* (?:fix|fixes|cleanup|improvements?)$",
    re.IGNORECASE,
)
_CHANGE = re.compile(
    r"(?:add(?! two| up)|implement|support|update|change|adjust|extend|revert|simplify"
    r"|address|resolve|patch"
    r"|finish|complete|introduce|merge|bump)(?:s|e?d|ing)?\b",
    re.IGNORECASE,
)
# These begin to say what happens, or what should.
_BEHAVIOUR = re.compile(
    r"\b(?:should|must|shall|so|that|which|when(?:ever)?|if|unless|instead|rather|because|than|it"
    r"|is|are|not|never|always|only|by|as|off-by-one|(?:return|rais|throw|print|ignor|yield|giv"
    r"|reject|accept|keep|skip|treat|respect|hono?u?r|crash|hang)(?:e|e?s|ed|ing)?)\b"
    r"|n't\b|[=<>→]|: +\S|(?<![\w.])\d+\b"
    r"|\bto (?!the |an? )[a-z]+ \w|\b(?:true|false|inclusive|exclusive)\b|(?<!\w)'\w+'",
    re.IGNORECASE,
)
# A few words are a whole sentence if they have an object, such as "the list" or "x".
_OBJECT = re.compile(r"\b(?:[a-z]|an|the|its|each|every|all|two)\b", re.IGNORECASE)
_VAGUE = re.compile(
    rf"{_REPAIRS}|an?|the|this|these|it|its|in|of|on|for|to|and|with|from|some|more|few|all|my|our"
    r"|please|here|there|is|are|be|not|does|doesn't|do|make|work(?:s|ing)?|properly|correctly"
    r"|bugs?|buggy|issues?|problems?|errors?|edge|corner|cases?|broken?|wrong|regression|minor"
    r"|small|various|misc|recent|change[sd]?|behaviou?r|code|project|function|method|logic|stuff"
    r"|things?|something|task|solve|solution|write|implement(?:ed|ation)?|update[sd]?|tests?|todo"
    r"|tbd|fixme|n/a|none|no|see|title|description|statement|placeholder|goes|provided|details"
    r"|above|below|following|initial|commit|[a-z]",
    re.IGNORECASE,
)
_POINTS_AT_CODE = re.compile(r"\b(?:doc ?strings?|jsdoc|comments?|documented|TODOs)\b", re.I)
_POINTS_AT_TESTS = re.compile(r"\bfailing tests?\b|\btests?\b.* pass\b|\bpass\b.* tests?\b", re.I)
_DOCUMENT = re.compile(r"([^/]+)\.(?:md|rst|txt|adoc)$")
_STUB = re.compile(
    r"(?i)not ?(?:yet )?implemented|unimplemented|\btodo\b|^\s*(?:pass|\.\.\.)$", re.M
)


def examine(statement: str, start: Tree, changes: Sequence[ChangedFile]) -> Iterator[Finding]:
    if len(statement) > _LONGEST:
        return
    said = _said(statement)
    if _is_thin(statement, said, changes) and not _is_told_elsewhere(said, start, changes):
        quoted = " ".join(statement.split())
        yield finding(
            Code.THIN_STATEMENT,
            f'the statement says too little to work from: "{quoted[:120]}"\n'
            "Say what is wrong or missing, and what the code must do instead",
        )


def _said(statement: str) -> str:
    """The statement on one line, without trailers, links, headings' marks or repeated lines."""
    lines = _LINK.sub("", _TRAILER.sub("", statement)).replace("()", "").splitlines()
    stripped = (line.strip(" \t#*-,") for line in lines)
    return " ".join(dict.fromkeys(line for line in stripped if _WORD.search(line)))


def _is_thin(statement: str, said: str, changes: Sequence[ChangedFile]) -> bool:
    if len(_UNSPACED.findall(said)) > _FRAGMENT_WORDS or re.search(r"\w\)?`? *[-=]?[=>]", said):
        return False
    words = _WORD.findall(said)
    telling = [word for word in words if not _VAGUE.fullmatch(word)]
    if not telling:
        return not re.search(r"[a-z] ?[+*/^%] ?\w", said.replace("n/a", ""))
    subject = _PREFIX.sub("", said)
    if len(words) > _SUBJECT_WORDS:
        return False
    names = {name.casefold() for change in changes for name in _names(change)}
    topics = [word for word in telling if word.casefold() not in names]
    is_repair = bool(_REPAIR.match(said) or _REPAIR.match(subject))
    if not topics and (is_repair or re.search(r"(?i)broken|bug|wrong|(?:n't|not) work", said)):
        return True
    if _BEHAVIOUR.search(re.sub(r"\bin v?\d+(?:\.\d+)+", "", subject)):
        return False
    # A sentence that someone wrote for the task gets more credit than a commit's subject.
    is_from_commit = subject != said or bool(_LINK.search(statement) or _TRAILER.search(statement))
    is_sentence = said.endswith((".", "。")) and not is_from_commit
    if is_repair:
        return not is_sentence or len(topics) <= 1
    # "Add two numbers" and "Implement quicksort" are whole exercises, where nothing is changed.
    if not _is_a_project(changes):
        return False
    if change := _CHANGE.match(subject):
        return not is_sentence or all(word == change[0] for word in topics)
    is_fragment = len(words) <= (2 if is_from_commit else 1) * _FRAGMENT_WORDS
    return is_fragment and not is_sentence and not _OBJECT.search(subject)


def _is_a_project(changes: Sequence[ChangedFile]) -> bool:
    """Whether there is more to the task than one program or one function to write."""
    return not all(re.search(r"^solution\.py$|^solutions/", change.path) for change in changes)


def _names(change: ChangedFile) -> Iterator[str]:
    """The words that only say where the work is."""
    yield from (change.path, change.path.rpartition("/")[2], *re.split(r"[/.]", change.path))
    source = change.new.decode(errors="replace")
    yield from re.findall(r"\b(?:def|class|function|func|fn|const) +(\w+)", source)


def _is_told_elsewhere(said: str, start: Tree, changes: Sequence[ChangedFile]) -> bool:
    """Whether the starting code specifies the work: in a document, its tests or a docstring."""
    words = {part.casefold() for word in _WORD.findall(said) for part in re.split(r"[./]", word)}
    documents = {match[1].casefold() for path in start if (match := _DOCUMENT.search(path))}
    if words & documents and re.search(r"(?i)\.(?:md|rst|txt|adoc)\b|readme|spec", said):
        return True
    if _POINTS_AT_TESTS.search(said) and any(re.search("test|spec", path) for path in start):
        return True
    is_small = sum(len(file.data) for file in start.values()) <= _SMALL_PROJECT
    is_pointed_at = bool(_POINTS_AT_CODE.search(said))
    for change in changes:
        if not (old := change.old and syntax.parse(change.path, change.old)):
            continue
        if (is_pointed_at or _STUB.search(text(old.root))) and is_small and _has_prose(old.root):
            return True
        for function in walk(old.root):
            if function.type in syntax.FUNCTIONS and (function.text or b"") not in change.new:
                name = text(field(function, "name") or field(function.parent or function, "name"))
                is_found = is_small or is_pointed_at or name.casefold() in words
                if (is_found or _STUB.search(text(function))) and _is_documented(function):
                    return True
    return False


def _is_documented(function: Node) -> bool:
    whole = function
    while (
        whole.parent
        and whole.parent.parent
        and whole.parent.start_point[0] == (function.start_point[0])
    ):
        whole = whole.parent
    above = whole.prev_named_sibling
    return _has_prose(function) or bool(above and "comment" in above.type and _has_prose(above))


def _has_prose(root: Node) -> bool:
    prose = " ".join(text(node) for node in walk(root) if syntax.is_prose(node))
    if re.search(r"(?i)copyright|licen[sc]e", prose):
        return False
    telling = [word for word in _WORD.findall(prose) if not _VAGUE.fullmatch(word)]
    is_long = len(_WORD.findall(prose)) + len(_UNSPACED.findall(prose)) >= _DOCSTRING_WORDS
    return bool(_BEHAVIOUR.search(prose) and telling) or (is_long and len(telling) > 1)
