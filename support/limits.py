"""How much gayau will read. Twenty years of one circuit's racing come to 0.05 GB."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from gayau.support.errors import GayauError

FILE_BYTES = 2**30
"""One file or download, before and after unpacking."""
UNEVEN_BYTES = 2**28
"""A CSV file that must be read row by row."""
ARCHIVE_BYTES = 8 * 2**30
"""All that one archive unpacks to."""
COLUMNS = 2000
FILES = 200_000
"""In one archive or folder."""


def check_size(name: str, size: int, limit: int | None = None) -> None:
    limit = limit or FILE_BYTES
    if size > limit:
        raise GayauError(f"{name} holds more than the limit of {limit / 2**30:g} GB. Split it into parts.")


def gather(name: str, chunks: Iterable[bytes]) -> bytes:
    """All of a stream that may not know, or may misstate, its length."""
    gathered, size = [], 0
    for chunk in chunks:
        size += len(chunk)
        check_size(name, size)
        gathered.append(chunk)
    return b"".join(gathered)


def read_stream(name: str, stream: io.BufferedIOBase | IO[bytes]) -> bytes:
    return gather(name, iter(lambda: stream.read(2**20), b""))


def read_file(path: Path) -> bytes:
    try:
        check_size(str(path), path.stat().st_size)
        with path.open("rb") as file:
            return file.read() if path.is_file() else read_stream(str(path), file)
    except OSError as error:
        raise GayauError(f"Cannot read {path}: {error.strerror}.") from error
