"""The one place that decodes users' files, and a few helpers for the text that we write.

A file is UTF-8, unless its byte order mark says that it is UTF-16.
"""

import codecs
from collections.abc import Collection

import webencodings

from canonset.errors import MalformedError


def decode_with_encoding(data: bytes, errors: str = "strict") -> tuple[str, str]:
    """The text without its byte order mark, and the name of the encoding that it was in."""
    text, encoding = webencodings.decode(data, "utf-8", errors)
    return text, encoding.name


def decode(data: bytes, errors: str = "strict") -> str:
    """The text with LF line ends. `errors` is as for `bytes.decode`. Raises MalformedError."""
    try:
        return decode_with_encoding(data, errors)[0].replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise MalformedError(f"line {line} is not UTF-8; save the file as UTF-8") from None


def to_utf8(data: bytes) -> bytes:
    """For patches and test data, which keep their line ends and any bytes that are not text."""
    return decode_with_encoding(data, "canonset.keep")[0].encode(errors="surrogateescape")


def _keep(error: UnicodeError) -> tuple[str | bytes, int]:
    """Python's "surrogateescape" can keep any stray byte of UTF-8, but not broken UTF-16."""
    assert isinstance(error, UnicodeDecodeError)
    return codecs.lookup_error("surrogateescape" if error.encoding == "utf-8" else "replace")(error)


codecs.register_error("canonset.keep", _keep)


def encodable(text: str) -> str:
    """Write lone surrogates as escapes, because no JSON writer or terminal accepts them."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def count(number: int, noun: str) -> str:
    """For example "1 task" or "1,200 tasks"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggestion(word: str, known: Collection[str]) -> str:
    """`; did you mean "x"?` if `word` is close to a known word, and otherwise an empty string."""
    from difflib import get_close_matches

    close = get_close_matches(word, known, n=1)
    return f'; did you mean "{close[0]}"?' if close else ""
