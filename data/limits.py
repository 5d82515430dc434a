"""How much gayau will read. Each limit is several times what a century of one country's racing needs."""

from pathlib import Path
from typing import IO

from gayau.data.errors import GayauError

FILE_BYTES = 2**30
"""One file or download, before and after unpacking."""
ARCHIVE_BYTES = 8 * 2**30
"""All that one archive unpacks to."""
FILES = 200_000
"""In one archive or folder."""


def check_size(name: str, size: int, limit: int | None = None) -> None:
    limit = limit or FILE_BYTES
    if size > limit:
        raise GayauError(f"{name} holds more than the limit of {limit / 2**30:g} GB. Split it into parts.")


def read_stream(name: str, stream: IO[bytes]) -> bytes:
    """All of a stream that may not know, or may misstate, its length."""
    chunks, size = [], 0
    while chunk := stream.read(2**24):
        size += len(chunk)
        check_size(name, size)
        chunks.append(chunk)
    return b"".join(chunks)


def read_file(path: Path) -> bytes:
    try:
        check_size(str(path), path.stat().st_size)
        with path.open("rb") as file:
            return read_stream(str(path), file)
    except OSError as error:
        raise GayauError(f"Cannot read {path}: {error.strerror}.") from error
