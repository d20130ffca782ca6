"""Text as people save it, and as we write it."""

import codecs
from collections.abc import Collection

from canonset.errors import MalformedError


def decode(data: bytes) -> str:
    """The same text whatever its byte order mark and line ends."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise MalformedError(f"line {line} is not UTF-8; save the file as UTF-8") from None


def encodable(text: str) -> str:
    """Spell out lone surrogates, which no JSON writer or terminal accepts."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggestion(word: str, known: Collection[str]) -> str:
    """`; did you mean "x"?`, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word, known, n=1)
    return f'; did you mean "{close[0]}"?' if close else ""
