"""Rendering a task's Markdown. HTML in it is escaped, and images are not loaded."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from canonset.model.wording import printable
from canonset.report import highlight

_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_TOP_HEADING = 3  # The page's title is h1, and the section's is h2.


def render(markdown: str, title: str = "") -> Markup:
    """A first heading that only repeats `title` is dropped."""
    tokens = _PARSER.parse(printable(markdown))
    if len(tokens) > 3 and tokens[0].type == "heading_open" and tokens[1].content == title:
        del tokens[:3]
    headings = [token for token in tokens if token.type.startswith("heading_")]
    top = min((int(token.tag[1]) for token in headings), default=0)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) - top + _TOP_HEADING, 6)}"
    for token in tokens:
        if style := token.attrs.pop("style", None):  # The pages' CSP forbids inline styles.
            token.attrs["class"] = str(style).removeprefix("text-align:")
        for link in token.children or ():
            if link.type == "link_open" and not _WEB.match(str(link.attrs["href"])):
                link.attrs = {}  # It would lead to a file that the site does not have.
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _fence(code: str, language: str, _: str) -> str:
    return "\n".join(highlight.lines(code, highlight.for_name(language)))


def _image(_: object, tokens: Sequence[Token], index: int, *__: Any) -> str:
    image = tokens[index]
    return f"[image: {escape(image.content or image.attrs['src'])}]"


_PARSER = MarkdownIt("js-default", {"html": False, "highlight": _fence})
_PARSER.add_render_rule("image", _image)
