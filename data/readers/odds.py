"""The current Win odds, as typed in a minute: race, number, odds."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gayau.data.cells import conditions, results
from gayau.data.cells.numbers import HORSE_NO, ODDS, RACE_NO
from gayau.data.cells.text import ordinary
from gayau.data.readers.keys import filled, require
from gayau.data.sheets.files import read_table
from gayau.data.sheets.headers import column_of, recognise
from gayau.data.sheets.sheet import Sheet
from gayau.support import limits
from gayau.support.errors import GayauError

_CURE = "Give one runner a line, as race, number, odds: 1, 7, 4.5. For a scratching write SCR as the odds."
_TYPED_ROW = re.compile(r"\s*(R?[\d.]+)[\s,;]+([\d.]+)(?:[\s,;]+(\S*?)[\s,;]*)?", re.IGNORECASE)
_LONGEST_TYPED = 2**20


def read_odds(source: str | Path | pd.DataFrame, runners: pd.DataFrame) -> pd.DataFrame:
    """A card's runners with the file's odds as `preoff_odds`, and its scratchings withdrawn."""
    sheet = _typed(source) or read_table(source)
    columns = recognise(sheet.headers)
    if "preoff_odds" in columns:
        columns["win_odds"] = columns["preoff_odds"]
    if "horse" in columns:
        columns.setdefault("number", columns["horse"])
    require(sheet, columns, ["race_no", "number", "win_odds"], _CURE)
    given = pd.DataFrame(
        {
            name: filled(sheet, columns[name], kind)
            for name, kind in (("race_no", RACE_NO), ("number", HORSE_NO))
        }
    ).astype("int64")
    if "date" in columns:
        given["date"] = sheet.dates(columns["date"])
    if "venue" in columns and (runners["venue"] != "").all():
        given["venue"] = sheet.text(columns["venue"], conditions.venue)
    card = pd.MultiIndex.from_frame(runners[list(given)])
    if card.has_duplicates:
        raise GayauError(f"The card has more than one meeting. Add date and venue columns to {sheet.name}.")
    row = card.get_indexer(pd.MultiIndex.from_frame(given))
    sheet.refuse(row < 0, None, "the card has no such runner")
    sheet.refuse(
        given.duplicated().to_numpy(), None, "an earlier row prices this runner too. Keep one of them"
    )

    odds = sheet.numbers(columns["win_odds"], ODDS)
    scratched = sheet.text(columns["win_odds"], results.scratching).notna().to_numpy()
    prices = runners["preoff_odds"].to_numpy(copy=True)
    prices[row] = odds
    out = np.isin(np.arange(len(runners)), row[scratched])
    return runners.assign(preoff_odds=prices, status=runners["status"].astype("str").mask(out, "WV"))


def _typed(source: str | Path | pd.DataFrame) -> Sheet | None:
    """The file, if it is three values a line, parted by anything, under the usual header or none."""
    if isinstance(source, pd.DataFrame):
        return None
    text = limits.read_file(Path(source).expanduser())[:_LONGEST_TYPED].decode("utf-8-sig", errors="replace")
    numbered = enumerate(ordinary(text).splitlines(), 1)
    lines = {n: line for n, line in numbered if line.strip(" \t,;") and line[0] != "#"}
    first = next(iter(lines), 0)
    headers = [column_of(header) for header in re.split(r"[\s,;]+", lines.get(first, "").strip())]
    if headers in (["race_no", "number", "win_odds"], ["race_no", "horse", "win_odds"]):
        del lines[first]
    elif not _TYPED_ROW.fullmatch(lines.get(first, "")):
        return None
    rows = {n: _TYPED_ROW.fullmatch(line.replace('"', "")) for n, line in lines.items()}
    if wrong := [n for n, row in rows.items() if not row]:
        raise GayauError(f"{source}, row {wrong[0]}: '{lines[wrong[0]][:40]}' cannot be read.\n{_CURE}")
    sheet = Sheet.of_records(
        str(source), ["race", "number", "odds"], [row.groups() for row in rows.values() if row]
    )
    return Sheet(sheet.cells, sheet.files, np.array(list(rows)), sheet.name)
