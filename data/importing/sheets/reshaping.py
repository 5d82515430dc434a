"""Tables with one row a race and a set of columns for each horse: horse_1_name, horse_1_odds, ..."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.importing.sheets.headers import column_of, recognise
from gayau.data.importing.sheets.sheet import Sheet, as_text
from gayau.data.tables import RACE_KEY
from gayau.data.text import identifier

SET = "set"
"""The header of the column that says which set a runner came from."""

_NUMBERED = re.compile(r"(\D*?)(\d{1,2})(?:st|nd|rd|th)?(\D*)", re.IGNORECASE)
_OF_A_HORSE = re.compile(r"^(horse|runner|h|r|no)(?:[\W_]+|$)", re.IGNORECASE)


def sets_of(headers: list[str]) -> dict[str, dict[int, str]]:
    """What each set says of its horse, such as 'odds', and the header that says it in each set."""
    fields: dict[str, dict[int, str]] = defaultdict(dict)
    for header in headers:
        if (numbered := _NUMBERED.fullmatch(header)) and not column_of(header):
            field = "_".join(filter(None, (part.strip(" _.-#()[]") for part in numbered.group(1, 3))))
            fields[field if column_of(field) else _OF_A_HORSE.sub("", field) or "horse"][int(numbered[2])] = (
                header
            )
    most = max(map(len, fields.values()), default=0)
    # Others are the race's own, such as its three Place dividends.
    return {field: sets for field, sets in fields.items() if len(sets) > max(most / 2, 1)}


def unfolded(sheet: Sheet) -> Sheet:
    """One row a runner, with its race's columns, its set's and `SET`. Empty sets are passed over."""
    fields = sets_of(sheet.headers)
    numbers = sorted({number for sets in fields.values() for number in sets})
    blank = pa.chunked_array([pa.nulls(len(sheet), pa.string())])
    columns = {
        field: pa.chunked_array(
            [
                chunk
                for n in numbers
                for chunk in (as_text(sheet.cells[sets[n]]) if n in sets else blank).chunks
            ],
            pa.string(),
        )
        for field, sets in fields.items()
    }
    filled = np.zeros(len(numbers) * len(sheet), dtype=bool)
    for column in columns.values():
        filled |= pc.fill_null(pc.match_substring_regex(column, r"[^\s-]"), False).to_numpy()
    row, place = np.nonzero(filled.reshape(len(numbers), len(sheet)).T)
    folded = {header for sets in fields.values() for header in sets.values()}
    races = sheet.having({header: header for header in sheet.headers if header not in folded}).take(row)
    # A race has a name and a time as well as each of its horses.
    kept = {f"race {header}" if header in fields else header: header for header in races.headers}
    runners = {field: column.take(place * len(sheet) + row) for field, column in columns.items()}
    return races.having(kept | runners | {SET: np.array(numbers)[place]})


def with_races(sheets: list[Sheet], mapping: dict[str, str]) -> list[Sheet]:
    """The sheets, each that has only a race's id with that race's date, number and venue beside it."""
    if len(sheets) == 1:
        return sheets
    known = [(sheet, recognise(sheet.headers, mapping)) for sheet in sheets]
    for races, theirs in known:
        header = theirs.get("race_id") or next((h for h in races.headers if h.lower() == "id"), None)
        if header and {"date", "race_no"} <= theirs.keys() and races.text(header, identifier).is_unique:
            keys = {name: theirs[name] for name in RACE_KEY if name in theirs}
            return [
                _joined(sheet, columns["race_id"], races.having(keys | {"id": header}))
                if "race_id" in columns and "date" not in columns
                else sheet
                for sheet, columns in known
            ]
    return sheets


def _joined(sheet: Sheet, header: str, races: Sheet) -> Sheet:
    rows = pd.Index(races.text("id", identifier)).get_indexer(sheet.text(header, identifier))
    sheet.refuse(rows < 0, header, f"is not in {races.name}", "inconsistent_data")
    keys = {name: races.cells[name].take(rows) for name in races.headers if name != "id"}
    return sheet.having({name: name for name in sheet.headers if name != header} | keys)
