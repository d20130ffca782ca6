"""Reading an answer, in whichever form it comes, as a tree of files or as one source."""

import re

from canonset import patches
from canonset.model.answer import Answer
from canonset.model.findings import Code, Finding, finding
from canonset.model.text import decode
from canonset.model.tree import Tree

_FENCE = re.compile(r"^```([\w+#]*)[ \t]*\n(.*?)(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_CODE = re.compile(r"\"\"\"|'''|/\*|^\s*(?:def|import|return|#include)\b", re.MULTILINE)
_NOT_CODE = ("", "text", "txt", "plaintext", "input", "output", "console", "json")


def files_of(answer: Answer, start: Tree) -> tuple[Tree, list[Finding]]:
    """The tree that a patch or a working copy gives, and any repairs. Raises PatchError."""
    if answer.form == "tree":
        return answer.files, []
    files, repairs = patches.apply(answer.text, start, lenient=True)
    return files, [finding(Code.PATCH_REPAIRED, "; ".join(repairs))] if repairs else []


def source_of(answer: Answer) -> tuple[str, str, list[Finding]]:
    """The code, its language and any repairs. A Markdown fence around the code is removed."""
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
