"""Reads text files as editors save them."""

import codecs
import re
from contextlib import suppress

_CODING_LINE = re.compile(r"\A((?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*)([-\w.]+)")
# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def decode_text(raw: bytes) -> str:
    """The file's text with LF line ends. A Python coding line is rewritten to say UTF-8."""
    text = raw.decode("latin-1")
    for encoding in _likely_encodings(raw):
        with suppress(UnicodeError, LookupError):
            text = raw.decode(encoding)
            break
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").removesuffix("\x1a")
    return _CODING_LINE.sub(r"\1utf-8", text)


def _likely_encodings(raw: bytes) -> list[str]:
    encodings = [name for mark, name in _MARKS if raw.startswith(mark)][:1]
    # Source code is mostly ASCII, so unmarked UTF-16 shows as a zero in every other byte.
    even_zeros, odd_zeros = raw[0::2].count(0), raw[1::2].count(0)
    if max(even_zeros, odd_zeros) > len(raw) / 8:
        encodings.append("utf-16-be" if even_zeros > odd_zeros else "utf-16-le")
    # UTF-8 goes before the coding line, which editors leave behind when they convert a file.
    encodings.append("utf-8")
    if declared := _CODING_LINE.match(raw[:1000].decode("latin-1")):
        encodings.append(declared[2])
    return [*encodings, "gb18030", "cp1252"]
