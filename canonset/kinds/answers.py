"""From an answer, in whichever form, to files or to a source."""

import re
from typing import NamedTuple

from canonset import patches
from canonset.model.answer import Answer
from canonset.model.findings import Code, Finding, finding
from canonset.model.run import Run
from canonset.model.text import decode
from canonset.model.tree import Tree

_FENCE = re.compile(r"^```([\w+#]*)[ \t]*\n(.*?)(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_CODE = re.compile(r"\"\"\"|'''|/\*|^\s*(?:def|import|return|#include)\b", re.MULTILINE)
_NOT_CODE = ("", "text", "txt", "plaintext", "input", "output", "console", "json")


class Attempt(NamedTuple):
    run: Run
    findings: list[Finding]


def files_of(answer: Answer, start: Tree) -> tuple[Tree, list[Finding]]:
    """Raises PatchError."""
    if answer.form == "tree":
        return answer.files, []
    files, repairs = patches.apply(answer.text, start, lenient=True)
    return files, [finding(Code.PATCH_REPAIRED, "; ".join(repairs))] if repairs else []


def source_of(answer: Answer) -> tuple[str, str, list[Finding]]:
    """Its text and its language, out of any Markdown fence that is not part of the code."""
    text = decode(answer.text, "replace")
    blocks = list(_FENCE.finditer(text))
    if not blocks or _CODE.search(text[: blocks[0].start()]):
        return text, answer.language, []
    # A reply may also quote the stub, or show a sample input.
    block = max(blocks, key=lambda one: (one[1].lower() not in _NOT_CODE, len(one[2]), one.start()))
    which = f"; block {blocks.index(block) + 1} of {len(blocks)} was taken" if blocks[1:] else ""
    repair = finding(Code.PATCH_REPAIRED, f"it stood in a Markdown fence{which}")
    tag = "" if block[1].lower() in _NOT_CODE else block[1]
    return block[2], answer.language or tag, [repair]
