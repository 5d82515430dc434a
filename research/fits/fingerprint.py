"""Digests of what a model reads in a history, by which a fit knows that it is stale."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.history import History
from gayau.data.tables import COLUMNS
from gayau.research.races import Stored
from gayau.support.digests import digest
from gayau.support.files.cache import Frames, remembered

Fingerprint = dict[str, str]
"""A digest of each column that is not blank throughout."""

_WITH_BOARDS = {"preoff_odds", "off_time"}
_READ = {*COLUMNS["races"], *COLUMNS["runners"], "season", "state", "layout"} - _WITH_BOARDS


def fingerprint(history: History) -> Fingerprint:
    """Boards are left out, and so are races that are only a heading for them."""
    fields = history.fields
    run = fields.sizes > 0
    races = history.races[run].drop(columns="sound_preoff", errors="ignore")
    columns = {
        f"{table}.{name}": values
        for table, frame in (("races", races), ("runners", history.starters.drop(columns="race")))
        for name, values in frame.items()
        if values.notna().any()
    }
    layout = digest(fields.sizes[run], fields.offsets[history.known_from[run]], history.win_dividends)
    return {name: _column_digest(values) for name, values in columns.items()} | {"races.layout": layout}


def stored_fingerprint(stored: Stored, folder: Path) -> Fingerprint:
    """That of the stored races, which is worked out once for each state of the store."""
    return kept_fingerprint(stored.history, stored.generation, folder / ".fingerprint")


def kept_fingerprint(history: History, key: str, folder: Path) -> Fingerprint:
    """`key` changes whenever the history does."""

    def make() -> Frames:
        return {"digests": pd.DataFrame(fingerprint(history).items(), columns=["column", "digest"])}

    return dict(remembered(folder, key, ["digests"], make)["digests"].to_numpy().tolist())


def read_by(whole: Fingerprint, columns: list[str], everything: bool) -> list[tuple[str, str]]:
    """The part that matters to a fit with these columns of the user's. Their own code may read any."""
    read = _READ | {name.casefold() for name in columns}
    return sorted(
        each for each in whole.items() if everything or each[0].partition(".")[2].casefold() in read
    )


def _column_digest(values: pd.Series) -> str:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind != "O":
        return digest(values.to_numpy())
    text = pa.table({"text": values.astype("str")})["text"].cast(pa.large_string())
    whole = pc.fill_null(text, "\0").combine_chunks()
    ends = np.frombuffer(whole.buffers()[1], np.int64)[whole.offset :][: len(whole) + 1]
    return digest(ends - ends[0], np.frombuffer(whole.buffers()[2], np.uint8)[ends[0] : ends[-1]])
