"""Text in whichever encoding it was saved."""

import codecs
import io
import math
import re
from collections import Counter
from contextlib import suppress
from itertools import product

import numpy as np
import pyarrow as pa

from gayau.data.importing.cells.bets import pool_named
from gayau.data.importing.cells.conditions import is_venue
from gayau.data.importing.sheets.headers import column_of
from gayau.data.text import name_key
from gayau.support.errors import GayauError, NotATable

UTF8 = "utf-8"
_NARROW = ["cp950", "big5hkscs", "gb18030", "cp932", "euc_jp", "cp1252"]
_LIKELY = [*_NARROW, "utf_16", "utf_16_le", "utf_16_be"]
_SAMPLE, _MESS = 20_000, 0.2
_FIGURE = re.compile(r"[£€] ?[0-9.]+|[¼½¾]|[0-9][0-9m ]*[¼½¾] ?[fL]?")
# What programs save under these names is the larger set.
_LARGER = {"big5": "big5hkscs", "gbk": "gb18030", "gb2312": "gb18030", "shift_jis": "cp932"}
_MARKS_OF_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def codec(encoding: str) -> str:
    """Python's name for an encoding that the user names."""
    try:
        name = codecs.lookup(encoding).name
        "a".encode(name)
    except (LookupError, ValueError):
        raise GayauError(
            f"No encoding is called '{encoding}'.\n"
            "The usual ones are utf-8, big5, gbk, shift-jis, euc-jp, windows-1252 and utf-16."
        ) from None
    return _LARGER.get(name, name)


def encoding_of(name: str, content: bytes) -> str:
    """UTF-8 if the content is that, or else the likeliest of the encodings that racing data comes in."""
    utf16 = is_utf16(content)
    if not utf16 and _is_utf8(content):
        return UTF8
    from charset_normalizer import from_bytes

    telling = content if utf16 else b"".join(line for line in io.BytesIO(content) if not line.isascii())
    # A table is not prose, and may look a mess to the library in the right encoding too.
    fitting = [] if utf16 else _spelling_known_words(telling[:_SAMPLE])
    guesses = from_bytes(telling, cp_isolation=fitting or _LIKELY, threshold=math.inf if fitting else _MESS)
    if (best := guesses.best()) is None:
        raise NotATable(f"{name} is not text in a known encoding. If it is text, name that with --encoding.")
    return best.encoding


def _spelling_known_words(content: bytes) -> list[str]:
    """The encodings under which the most cells are headers, pools, venues or figures, if any are."""
    cells, known = {cell for cell in re.split(rb'[,;\t\r\n"]', content) if not cell.isascii()}, Counter[str]()
    for encoding, cell in product(_NARROW, cells):
        with suppress(UnicodeError):
            known[encoding] += _is_known(cell.decode(encoding))
    return [encoding for encoding, words in known.items() if 0 < words == max(known.values())]


def _is_known(cell: str) -> bool:
    worded = not name_key(cell).isascii() and (column_of(cell) or pool_named(cell) or is_venue(cell))
    return bool(worded or _FIGURE.fullmatch(cell))


def is_utf16(content: bytes) -> bool:
    return content.startswith(_MARKS_OF_UTF16) or content[:4].count(0) == 2


def as_utf8(name: str, content: bytes, encoding: str | None = None) -> bytes:
    """The content in UTF-8, without a byte-order mark."""
    encoding = encoding or encoding_of(name, content)
    if not (encoding == UTF8 and _is_utf8(content)):
        try:
            content = content.decode(encoding).encode()
        except UnicodeError as error:
            line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise NotATable(
                f"{name}, line {line}: this is not {encoding}. Give another --encoding."
            ) from error
    return content.removeprefix(codecs.BOM_UTF8)


def decoded(name: str, content: bytes, encoding: str | None = None) -> str:
    return as_utf8(name, content, encoding).decode()


def _is_utf8(content: bytes) -> bool:
    # Arrow checks the bytes where they lie, which `decode` would copy at up to four times their size.
    ends = pa.py_buffer(np.array([0, len(content)], dtype=np.int64))
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(content)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
