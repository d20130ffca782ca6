"""From an answer, in whichever form, to files or to a source."""

import re
from typing import NamedTuple

from canonset import patches
from canonset.model.answer import Answer
from canonset.model.row import Finding, finding
from canonset.model.run import Run
from canonset.model.tree import Tree

_FENCE = re.compile(r"^```([\w+#]*)[ \t]*\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Attempt(NamedTuple):
    run: Run
    findings: list[Finding]


def files_of(answer: Answer, start: Tree) -> tuple[Tree, list[Finding]]:
    """Raises PatchError."""
    if answer.form == "tree":
        return answer.files, []
    files, repairs = patches.apply(answer.text, start, may_end_early=True)
    return files, [finding("patch-repaired", "; ".join(repairs))] if repairs else []


def source_of(answer: Answer) -> tuple[str, str, list[Finding]]:
    """Its text and its language, out of any Markdown fence that is not part of the code."""
    text = answer.text.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    fenced = _FENCE.search(text)
    before = text[: fenced.start()] if fenced else ""
    if not fenced or re.search(
        r"\"\"\"|'''|/\*|^\s*(?:def|import|return|#include)\b", before, re.M
    ):
        return text, answer.language, []
    repair = finding("patch-repaired", "it stood in a Markdown fence")
    return fenced[2], answer.language or fenced[1], [repair]
