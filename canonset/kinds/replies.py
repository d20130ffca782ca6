"""Splitting a model's reply into its blocks, and leaving out its thinking.

A Markdown parser would not do: models open fences in the middle of a line, leave them unclosed,
and put fences in their code's own strings.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_THINKING = r"(?:\w{1,9}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
_OPENS = (
    rf"<(?i:{_THINKING})>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel\|>analysis<\|message\|>"
)
_CLOSES = (
    rf"</(?i:{_THINKING})>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>"
    r"|<\|channel\|>final<\|message\|>"
)
_END_OF_THINKING = re.compile(rf"(?<![\"'`])(?:{_CLOSES})|(?:{_CLOSES})(?![\"'`])")
# What has no name is matched only to pass over it: hunks, escapes, comments and short strings.
_TOKEN = re.compile(
    rf"""
      ^(?P<margin>[ \t]*+)@@\ -.*\n(?:(?:(?P=margin)[ +\\-].*|\r)?\n)*+
    | (?P<fence>`{{3,}}+|~{{3,}}+)(?P<info>[^`\n<]*+)(?!`)
    | (?<!\w)(?P<opens>{_OPENS}) | (?P<closes>{_CLOSES})
    | (?P<wrapper></?(?:answer|solution)>|<\|(?:begin|end)_of_solution\|>
        | ^(?:</?code>|\[/?PYTHON\])(?=\r?$))
    | (?P<quote>\"\"\"|'''|(?<![\w*.])/\*|\bR"\w{{0,16}}\()
    | \\. | `[^`\n]++`(?!`) | `++ | ~++ | (?:\#|//)(?:(?!{_CLOSES}).)*+
    | "(?:[^"\\\n]|\\.)*+" | (?<!\w)[bfruBFRU]{{0,2}}'(?:[^'\\\n]|\\.){{0,400}}+'
    """,
    re.MULTILINE | re.VERBOSE,
)
_FENCE_LINE = re.compile(r"^[ \t]*+(?:`{3,}+|~{3,}+)[ \t]*+(\w?)", re.MULTILINE)
_LANGUAGE = re.compile(r"[ \t{.]*(?:lang(?:uage)?-)?(?:[\w/-]+\.(?=[a-z]))?([\w+#-]*)")
_QUOTE_MARK = re.compile(r"^( *+)>", re.MULTILINE)
_LONGEST_LEAD_IN = 500  # How far back to look for the start of a line.


class Block(NamedTuple):
    """The content of a fence, or a stretch of text between fences."""

    text: str
    is_fenced: bool = False
    language: str = ""  # as its fence names it, in lower case


def blocks_of(reply: str, is_code: Callable[[str], bool]) -> list[Block]:
    """The blocks that are not thinking, in order.

    If the text before the first fence `is_code`, the prompt opened that fence and it only closes.
    """
    return [block for block in _Reader(reply, is_code).blocks() if block.text.strip()]


class _Fence(NamedTuple):
    """An opening fence."""

    marks: str
    indent: int
    language: str
    is_quoted: bool = False  # It stands in a block quote, so each line begins with ">".


class _Reader:
    """Reads one reply from first to last."""

    def __init__(self, reply: str, is_code: Callable[[str], bool]) -> None:
        self._reply, self._is_code = reply, is_code
        self._blocks: list[Block] = []
        self._fence: _Fence | None = None
        self._start = 0  # of the block that is being read
        self._at = 0
        self._is_first = True  # No fence has been met, so this text may be code.
        self._quotes_pair_up = True

    def blocks(self) -> list[Block]:
        for token in self._tokens():
            if token["fence"]:
                self._read_fence(token)
            elif token["quote"]:
                self._skip_string(token["quote"])
            elif self._fence and self._before(token).strip():
                continue  # A tag in the middle of a line of code is part of that code.
            elif token["opens"]:
                self._skip_thinking(token)
            elif token["closes"]:  # The prompt opened the thinking, so all before this is in it.
                self._blocks, self._fence, self._start, self._is_first = [], None, self._at, True
            elif token["wrapper"]:
                self._end_block(token.start())
        self._end_block(len(self._reply))
        return self._blocks

    def _tokens(self) -> Iterator[re.Match[str]]:
        while token := _TOKEN.search(self._reply, self._at):
            self._at = token.end()
            if token.lastgroup not in (None, "margin"):
                yield token

    def _before(self, token: re.Match[str]) -> str:
        """What precedes the token on its line."""
        first = max(self._start, token.start() - _LONGEST_LEAD_IN)
        return self._reply[first : token.start()].rpartition("\n")[2]

    def _read_fence(self, token: re.Match[str]) -> None:
        marks, info, before = token["fence"], token["info"].strip(), self._before(token)
        is_inline, fence = bool(before.strip()), self._fence
        if is_inline and (marks[0] == "~" or " " in info):
            return
        language = match[1].lower() if (match := _LANGUAGE.match(info)) else ""
        end = token.start() if is_inline else token.start() - len(before)
        if fence:
            is_deeper = not is_inline and len(before) > fence.indent + 3
            if not marks.startswith(fence.marks) or is_deeper or (is_inline and info):
                return
            # A fence that names a language opens a block, even if the last was never closed.
            opens = bool(language) and token["info"].rstrip().isalnum()
            self._end_block(end, fence.indent if is_inline else min(fence.indent, len(before)))
        elif self._is_first and not info and self._is_code(self._reply[self._start : end]):
            opens, self._fence = False, _Fence(marks, 0, "")
            self._end_block(end)
        else:
            opens = True
            self._end_block(end)
        self._is_first = False
        if opens:
            self._fence = _Fence(marks, len(before), language, before.strip() == ">")
            self._start += self._reply.startswith("\n", self._start)

    def _end_block(self, end: int, indent: int | None = None) -> None:
        text, fence = self._reply[self._start : end], self._fence
        if fence:
            if fence.is_quoted:
                text = _QUOTE_MARK.sub(r"\1 ", text)
            text = _dedented(text, fence.indent if indent is None else indent)
        self._blocks.append(Block(text, bool(fence), fence.language if fence else ""))
        self._fence, self._start = None, self._at

    def _skip_thinking(self, token: re.Match[str]) -> None:
        if self._fence:
            return
        end = _END_OF_THINKING.search(self._reply, self._at)
        self._at = end.end() if end else len(self._reply)
        self._end_block(token.start())

    def _skip_string(self, quote: str) -> None:
        """Pass over a string or a comment of many lines, since a fence in it is only text."""
        if not self._quotes_pair_up or not (self._fence or self._is_first):
            return
        closer = f'){quote[2:-1]}"' if quote.startswith("R") else quote.replace("/*", "*/")
        end = self._reply.find(closer, self._at)
        inside = self._reply[self._at : max(end, 0)]
        # A quote that was never closed seems to end in the next block, just after its fence.
        named = _FENCE_LINE.findall(inside)
        ends_in_next_block = named and named[-1] and not (self._fence and named[0])
        leaves_thinking = _END_OF_THINKING.search(inside) and not re.search(_OPENS, inside)
        if end < 0 or ends_in_next_block or leaves_thinking:
            self._quotes_pair_up = False
        else:
            self._at = end + len(closer)


def _dedented(text: str, indent: int) -> str:
    """The content of an indented fence without that indentation, if all of its lines have it."""
    lines = text.split("\n")
    if any(line[:indent].strip() for line in lines):
        return text
    return "\n".join(line[indent:] for line in lines)
