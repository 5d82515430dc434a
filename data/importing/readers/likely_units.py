"""The unit that a column is probably in, for the message that refuses it."""

import pandas as pd

from gayau.data.importing.cells import numbers
from gayau.data.importing.cells.units import Units
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import DIVIDEND_STAKE, RACE_KEY

_ODDS = {"probability": "probabilities", "percent": "percentages", "to-1": "odds to one, without the stake"}
_LEAST_BOOK, _MOST_BOOK = 0.97, 1.45
_STAKES = (5, 2, 1)
_LONGEST_IN_KM, _LONGEST_IN_FURLONGS = 4.5, 40


def cure(sheet: Sheet, header: str, kind: object, keys: pd.DataFrame) -> str | None:
    """The option that converts the column, if its figures as a whole fit another unit."""
    figures = _figures(sheet, header)
    if kind is numbers.DISTANCE and figures.max() < _LONGEST_IN_FURLONGS:
        unit = "km" if figures.median() < _LONGEST_IN_KM else "furlongs"
        return f"If these distances are in {unit}, import them with --distance-unit {unit}."
    if kind is not numbers.ODDS:
        return None
    figures, races = figures.where(figures > 0), [keys[name].to_numpy() for name in RACE_KEY]
    # In the right unit every race's chances sum to much the same. If that is decimal, the cell is a slip.
    spreads = {}
    for unit in ("decimal", *_ODDS):
        reader = Units(unit).reader(numbers.ODDS)
        assert isinstance(reader, numbers.Number)
        books = pd.Series(1 / reader.converted(figures.to_numpy())).groupby(races).sum()
        if _LEAST_BOOK < books.median() < _MOST_BOOK:
            spreads[unit] = (books - books.median()).abs().median()
    unit = min(spreads, key=spreads.__getitem__, default="decimal")
    return (
        f"These odds look like {_ODDS[unit]}. Import them with --odds-unit {unit}." if unit in _ODDS else None
    )


def stake(sheet: Sheet, header: str) -> int | None:
    """The stake that dividends are on, if many are below the usual one. The least is little above it."""
    figures = _figures(sheet, header)
    if (figures < DIVIDEND_STAKE).sum() < max(2, 0.02 * len(figures)):
        return None
    return next((stake for stake in _STAKES if stake <= figures[figures > 0].min()), None)


def _figures(sheet: Sheet, header: str) -> pd.Series:
    return pd.to_numeric(sheet.text(header).str.replace(",", "."), errors="coerce").astype(float)
