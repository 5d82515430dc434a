"""Tables of one workbook or database that name their race only by the id that another table gives it."""

import pandas as pd

from gayau.data.importing.sheets.headers import recognise
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import RACE_KEY
from gayau.data.text import identifier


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
    sheet.refuse(rows < 0, header, f"is not in {races.name}")
    keys = {name: races.cells[name].take(rows) for name in races.headers if name != "id"}
    return sheet.having({name: name for name in sheet.headers if name != header} | keys)
