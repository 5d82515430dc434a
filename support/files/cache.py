"""Tables that are slow to work out, kept on disk for the next command that wants the same ones."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from gayau.support.digests import digest
from gayau.support.errors import GayauError
from gayau.support.files.disk import read_parquet, write_parquet

Frames = dict[str, pd.DataFrame]


def remembered(folder: Path, made_from: object, names: Iterable[str], make: Callable[[], Frames]) -> Frames:
    """The folder keeps only the last frames that were made, and need not be writable."""
    stamp = digest(repr(made_from))
    files = {name: folder / f"{stamp}.{name}.parquet" for name in names}
    with suppress(OSError, ValueError):
        return {name: read_parquet(file) for name, file in files.items()}
    frames = make()
    with suppress(OSError, GayauError):
        for old in folder.glob("[0-9a-f]" * len(stamp) + ".*.parquet"):
            old.unlink(missing_ok=True)
        for name, file in files.items():
            write_parquet(frames[name], file)
    return frames
