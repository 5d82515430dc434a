"""Converting text files to UTF-8."""

import codecs
import re

import numpy as np
import pyarrow as pa

from gayau.support.errors import GayauError, NotATable

UTF8 = "utf-8"
_CANDIDATES = ["cp950", "big5hkscs", "gb18030", "cp932", "euc_jp", "cp1252"]
_UTF16 = ["utf_16", "utf_16_le", "utf_16_be"]
_SUPERSETS = {"big5": "big5hkscs", "gbk": "gb18030", "gb2312": "gb18030", "shift_jis": "cp932"}
"""What programs really write when they save under these names."""


def codec(encoding: str) -> str:
    """Return Python's name for the value of `--encoding`."""
    try:
        name = codecs.lookup(encoding).name
        "a".encode(name)
    except (LookupError, ValueError):
        raise GayauError(
            f"No encoding is called '{encoding}'.\n"
            "The usual ones are utf-8, big5, gbk, shift-jis, euc-jp, windows-1252 and utf-16.",
            "unknown_name",
        ) from None
    return _SUPERSETS.get(name, name)


def detect_encoding(name: str, content: bytes) -> str:
    """Return UTF-8 if the content is valid as that, or else charset-normalizer's choice."""
    if not is_utf16(content):
        if _is_utf8(content):
            return UTF8
        # Chinese and Japanese have runs of such bytes. The library would take the ½ of 1m2½f for katakana.
        if not re.search(rb"[\x80-\xff]{2}", content):
            return "cp1252"
    from charset_normalizer import from_bytes

    # A table is not prose, and at the default threshold the right encoding may be rejected as too messy.
    if (best := from_bytes(content, cp_isolation=_CANDIDATES + _UTF16, threshold=1).best()) is None:
        raise NotATable(f"{name} is not text in a known encoding. If it is text, name that with --encoding.")
    return best.encoding


def is_utf16(content: bytes) -> bool:
    return content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or content[:4].count(0) == 2


def as_utf8(name: str, content: bytes, encoding: str | None = None) -> bytes:
    """Return the content in UTF-8, without a byte-order mark."""
    encoding = encoding or detect_encoding(name, content)
    if not (encoding == UTF8 and _is_utf8(content)):
        try:
            content = content.decode(encoding).encode()
        except UnicodeError as error:
            line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise NotATable(
                f"{name}, line {line}: this is not {encoding}. Give another --encoding."
            ) from error
    return content.removeprefix(codecs.BOM_UTF8)


def _is_utf8(content: bytes) -> bool:
    # Arrow validates the bytes in place. `bytes.decode` would take up to four times their size in memory.
    offsets = pa.py_buffer(np.array([0, len(content)], dtype=np.int64))
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(content)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
