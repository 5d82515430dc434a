"""Reshaping sheets to one row a runner with its race: unpivoting wide tables, and joining by race id."""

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
"""The header of the column that says which numbered set of columns a runner came from."""

_NUMBERED = re.compile(r"(\D*?)(\d{1,2})(?:st|nd|rd|th)?(\D*)", re.IGNORECASE)
_HORSE_PREFIX = re.compile(r"^(horse|runner|h|r|no)(?:[\W_]+|$)", re.IGNORECASE)


def column_sets(headers: list[str]) -> dict[str, dict[int, str]]:
    """Group headers such as horse_1_odds by their field ('odds'), and then by their set's number."""
    fields: dict[str, dict[int, str]] = defaultdict(dict)
    for header in headers:
        if (numbered := _NUMBERED.fullmatch(header)) and not column_of(header):
            field = "_".join(filter(None, (part.strip(" _.-#()[]") for part in numbered.group(1, 3))))
            if not column_of(field):
                field = _HORSE_PREFIX.sub("", field) or "horse"
            fields[field][int(numbered[2])] = header
    most = max(map(len, fields.values()), default=0)
    # A field in few sets belongs to the race, as its three Place dividends do.
    return {field: sets for field, sets in fields.items() if len(sets) > max(most / 2, 1)}


def wide_to_long(sheet: Sheet) -> Sheet:
    """Return one row a runner, with its race's columns, its set's and `SET`. Empty sets are dropped."""
    fields = column_sets(sheet.headers)
    numbers = sorted({number for sets in fields.values() for number in sets})
    blank = pa.chunked_array([pa.nulls(len(sheet), pa.string())])
    columns = {}
    for field, sets in fields.items():
        by_set = [as_text(sheet.cells[sets[n]]) if n in sets else blank for n in numbers]
        columns[field] = pa.chunked_array([chunk for cells in by_set for chunk in cells.chunks], pa.string())
    occupied = np.zeros(len(numbers) * len(sheet), dtype=bool)
    for column in columns.values():
        occupied |= pc.fill_null(pc.match_substring_regex(column, r"[^\s-]"), False).to_numpy()
    row, set_index = np.nonzero(occupied.reshape(len(numbers), len(sheet)).T)
    in_sets = {header for sets in fields.values() for header in sets.values()}
    races = sheet.with_only_columns({header: header for header in sheet.headers if header not in in_sets})
    # A race has a name and a time as well as each of its horses.
    race_columns = {f"race {header}" if header in fields else header: header for header in races.headers}
    runners = {field: column.take(set_index * len(sheet) + row) for field, column in columns.items()}
    return races.take(row).with_only_columns(race_columns | runners | {SET: np.array(numbers)[set_index]})


def join_by_race_id(sheets: list[Sheet], mapping: dict[str, str]) -> list[Sheet]:
    """Add the date, race number and venue to the sheets of one file that have only a race id."""
    if len(sheets) == 1:
        return sheets
    recognised = [(sheet, recognise(sheet.headers, mapping)) for sheet in sheets]
    for races, race_columns in recognised:
        header = race_columns.get("race_id") or next((h for h in races.headers if h.lower() == "id"), None)
        if header and {"date", "race_no"} <= race_columns.keys() and races.text(header, identifier).is_unique:
            keys = {name: race_columns[name] for name in RACE_KEY if name in race_columns}
            return [
                _join(sheet, columns["race_id"], races.with_only_columns(keys | {"id": header}))
                if "race_id" in columns and "date" not in columns
                else sheet
                for sheet, columns in recognised
            ]
    return sheets


def _join(sheet: Sheet, header: str, races: Sheet) -> Sheet:
    rows = pd.Index(races.text("id", identifier)).get_indexer(sheet.text(header, identifier))
    sheet.refuse(rows < 0, header, f"is not in {races.name}", "inconsistent_data")
    keys = {name: races.cells[name].take(rows) for name in races.headers if name != "id"}
    return sheet.with_only_columns({name: name for name in sheet.headers if name != header} | keys)
