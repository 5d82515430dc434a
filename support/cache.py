"""Content digests, and a disk cache of tables that is keyed by them."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from gayau.support.errors import GayauError
from gayau.support.files.disk import read_parquet, write_parquet

Frames = dict[str, pd.DataFrame]

_DIGITS = 32


def digest(*parts: np.ndarray | bytes | str) -> str:
    """Return the first 32 hexadecimal digits of the SHA-256 of the parts."""
    sha = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            # NaN has many bit patterns.
            part = np.where(np.isnan(part), np.nan, part) if part.dtype.kind == "f" else part
            sha.update(np.ascontiguousarray(part).view(np.uint8).data)
        else:
            sha.update(part.encode() if isinstance(part, str) else part)
    return sha.hexdigest()[:_DIGITS]


def file_digest(path: str) -> str:
    """Return a digest of a file's content or of the names in a folder, or "" if the path is neither."""
    with suppress(OSError, ValueError):
        if Path(path).is_dir():
            names = {each.name for each in Path(path).iterdir()} - {"__pycache__"}
            return digest(repr(sorted(names)))
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
    return ""


def cached_frames(folder: Path, key: object, names: Iterable[str], compute: Callable[[], Frames]) -> Frames:
    """Return the named frames from the folder if they were cached under `repr(key)`, or else compute them.

    The folder holds only the latest entry, and need not be writable.
    """
    prefix = digest(repr(key))
    files = {name: folder / f"{prefix}.{name}.parquet" for name in names}
    with suppress(OSError, ValueError):
        return {name: read_parquet(file) for name, file in files.items()}
    frames = compute()
    with suppress(OSError, GayauError):
        for old in folder.glob("[0-9a-f]" * _DIGITS + ".*.parquet"):
            old.unlink(missing_ok=True)
        for name, file in files.items():
            write_parquet(frames[name], file)
    return frames
