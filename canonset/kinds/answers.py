"""Reading an answer, in whichever form it comes, as a tree of files or as one source.

What counts as the answer in a reply is decided by reading alone. To try each block against the
tests would give a model several attempts for the price of one.
"""

import enum
import re
from collections.abc import Callable

from canonset import patches
from canonset.kinds import snippets
from canonset.kinds.replies import Block, blocks_of
from canonset.model.answer import Answer
from canonset.model.findings import Code, Finding, finding
from canonset.model.text import to_utf8
from canonset.model.tree import Tree
from canonset.patches import PatchError
from canonset.patches.parse import COMMIT, parse

_DIFF = re.compile(r"^(?:diff --git |--- .*\n\+\+\+ |@@ -\d)", re.MULTILINE)
_END_TOKEN = re.compile(
    r"(?:</s>|<eos>|<end_of_turn>|<\|(?:endoftext|end_of_text|im_end|eot_id|end|EOT)\|>)\s*+\Z"
)
_FENCED = "it stood in a Markdown fence"


class Fit(enum.IntEnum):
    """How much a block looks like a solution."""

    NONE = 0  # prose, a shell command, sample output or another language
    CODE = 1  # in the right language, but a usage example, a test, a stub or an excerpt
    SOLUTION = 2


def code_of(reply: str, fit: Callable[[Block, str], Fit]) -> tuple[Block, list[Finding]]:
    """The last of the blocks that fit best, and any repairs.

    `fit` is also given the last solution before the block, which the block may only be quoting.
    """
    blocks = blocks_of(_END_TOKEN.sub("", reply), lambda text: fit(Block(text), "") > Fit.NONE)
    blocks = [one if one.is_fenced else Block(snippets.without_prose(one.text)) for one in blocks]
    if blocks == [Block(reply)]:
        return blocks[0], []
    best, best_rank, solution = Block(""), (Fit.NONE, False), ""
    for block in blocks:
        how = fit(block, solution)
        # Text between fences may only mention code, unless it is a solution and nothing else.
        rank = how, block.is_fenced or (how is Fit.SOLUTION and bool(snippets.parsed(block.text)))
        if rank >= best_rank:
            best, best_rank = block, rank
            solution = block.text if how is Fit.SOLUTION else ""
    fenced = [block for block in blocks if block.is_fenced]
    repair = _FENCED if best.is_fenced else "thinking or other text around it was left out"
    if best.is_fenced and len(fenced) > 1:
        number = next(n for n, block in enumerate(fenced, 1) if block is best)
        repair += f"; block {number} of {len(fenced)} was taken"
    return best, [finding(Code.PATCH_REPAIRED, repair)]


def files_of(answer: Answer, start: Tree) -> tuple[Tree, list[Finding]]:
    """The tree that a patch or a working copy gives, and any repairs. Raises PatchError."""
    if answer.form == "tree":
        return answer.files, []
    patch, repairs = _patch_in(to_utf8(answer.text))
    files, mended = patches.apply(patch, start, lenient=True)
    repairs += mended
    return files, [finding(Code.PATCH_REPAIRED, "; ".join(repairs))] if repairs else []


def _patch_in(data: bytes) -> tuple[bytes, list[str]]:
    """The patch in a reply, and any repairs. It may be spread over several blocks."""
    if COMMIT.match(data) or data.startswith((b"diff ", b"Index: ", b"Only in ", b"\x1b[")):
        return data, []  # A tool wrote this, so any fence or tag in it is part of a file.
    reply = data.decode(errors="surrogateescape")
    blocks = blocks_of(reply, lambda text: bool(_DIFF.search(text)))
    if blocks == [Block(reply)] or (not _DIFF.search(reply) and not blocks[1:]):
        return data, []
    diffs = [block for block in blocks if _DIFF.search(block.text)]
    if not diffs:
        raise PatchError("it holds no diff outside its thinking; write it with `git diff --binary`")
    kept = _without_drafts([block.text.encode(errors="surrogateescape") for block in diffs])
    repairs = [_FENCED if diffs[-1].is_fenced else "thinking or other text around it was left out"]
    if len(kept) < len(diffs):
        repairs.append(f"only {len(kept)} of its {len(diffs)} diffs were taken as final")
    return b"".join(diff if diff.endswith(b"\n") else diff + b"\n" for diff in kept), repairs


def _without_drafts(diffs: list[bytes]) -> list[bytes]:
    """Leave out each diff that is broken, or that changes lines which a later one changes too."""
    kept, touched = list[bytes](), set[object]()
    for diff in reversed(diffs):
        try:
            places = _places_in(diff)
        except PatchError:
            # A hunk without its file's names, after the patch, is most likely a quotation of it.
            if not kept and (b"+++ " in diff or diff is diffs[0]):
                raise
            continue
        if touched.isdisjoint(places):
            kept.append(diff)
        touched |= places
    return kept[::-1]


def _places_in(diff: bytes) -> set[object]:
    """Where a diff changes files, both by number and by content, since models miscount lines."""
    places = set[object]()
    for change in parse(diff, [], lenient=True):
        places.update([(change.path, 0)] if change.old != change.new else [])
        for hunk in change.hunks:
            old = hunk.side(b"-")
            places.add((change.path, *old))
            places.update((change.path, hunk.start + n) for n in range(len(old)))
    return places
