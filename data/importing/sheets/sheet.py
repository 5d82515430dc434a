"""Sheets: tables of raw cells that know which file and row each came from."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.clock import resolve_hours, shifted_time_remark
from gayau.data.importing.cells import AmbiguousCell, BadCell, dates
from gayau.data.importing.cells.dates import DateOrder
from gayau.data.importing.cells.numbers import NUMBER, Number, decimal_mark
from gayau.data.tables import DATE
from gayau.data.text import clean, free_text
from gayau.support.errors import GayauError, Kind

ISO_DATE_ADVICE = "Write dates like 2018-09-02"
_LONGEST_QUOTE = 40
_HOUR = timedelta(hours=1)


@dataclass
class Tally:
    read: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """The number of rows left out for each reason. A reason follows '12 rows:'."""
    remarks: list[str] = field(default_factory=list)
    """Notes on cells that were not taken exactly as they were written."""

    def leave_out(self, rows: int, why: str) -> None:
        if rows:
            self.left_out[why] += rows


@dataclass(frozen=True, eq=False)
class Sheet:
    """Raw cells. Each distinct cell is parsed once, and a bad one is reported by file, row and column."""

    cells: pa.Table
    files: np.ndarray
    """The name of each row's file."""
    rows: np.ndarray
    """Each row's number in its file."""
    name: str
    tolerated_faults: list[str] | None = None
    """If this is a list, a bad cell is read as empty and its fault is appended, instead of raised."""
    tally: Tally = field(default_factory=Tally)
    preferred_order: DateOrder | None = None
    """The user's `--date-order`, which decides where neither the format nor the column shows the order."""
    _encoded: dict[str, tuple[list[str | None], np.ndarray]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, name: str, cells: pa.Table, first_row: int = 1) -> "Sheet":
        files = np.broadcast_to(np.array(name, dtype=object), len(cells))
        return cls(cells, files, np.arange(len(cells)) + first_row, name)

    @classmethod
    def of_records(cls, name: str, headers: Sequence[str], records: Sequence[Sequence[Any]]) -> "Sheet":
        """Build a sheet of text from rows that a reader has extracted from a page or other file."""
        columns = zip(*records, strict=True) if records else [()] * len(headers)
        texts = [pa.array([None if v is None else str(v) for v in column], pa.string()) for column in columns]
        return cls.of(name, pa.table(texts, names=list(headers)))

    @classmethod
    def stack(cls, sheets: Sequence["Sheet"]) -> "Sheet":
        """Concatenate sheets that have the same columns."""
        return replace(
            sheets[0],
            cells=pa.concat_tables([sheet.cells for sheet in sheets]),
            files=np.concatenate([sheet.files for sheet in sheets]),
            rows=np.concatenate([sheet.rows for sheet in sheets]),
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def headers(self) -> list[str]:
        return self.cells.column_names

    def where(self, keep: np.ndarray) -> "Sheet":
        if keep.all():
            return self
        return replace(self, cells=self.cells.filter(keep), files=self.files[keep], rows=self.rows[keep])

    def take(self, rows: np.ndarray) -> "Sheet":
        return replace(self, cells=self.cells.take(rows), files=self.files[rows], rows=self.rows[rows])

    def drop_rows(self, rows: np.ndarray, why: str) -> "Sheet":
        """Drop the rows of a mask and count them. `why` follows '12 rows', as in 'of races abroad'."""
        self.tally.read += int(rows.sum())
        self.tally.leave_out(int(rows.sum()), why)
        return self.where(~rows)

    def with_only_columns(self, columns: dict[str, Any]) -> "Sheet":
        """Return the sheet with exactly these columns, each an existing header or a value for every row."""
        cells = {name: self.cells[of] if isinstance(of, str) else _column(of) for name, of in columns.items()}
        return replace(self, cells=pa.table(cells))

    def distinct(self, header: str) -> list[str]:
        return list(filter(None, self._dictionary(header)[0]))

    def text(self, header: str, parser: Callable[[str], str | None] = free_text) -> pd.Series:
        cells, codes = self._dictionary(header)
        values = pa.array(self._parse(header, cells, codes, parser), pa.large_string())
        return pd.Series(values.take(codes), dtype="str")

    def matching(self, header: str, test: Callable[[str], object]) -> pd.Series:
        """Return the column's text, with only the cells that pass the test."""
        return self.text(header, lambda cell: cell if test(cell) else None)

    def numbers(self, header: str, parser: Callable[[str], float | None] = NUMBER) -> np.ndarray:
        """Parse the column as floats, with NaN where it is empty."""
        column = self.cells[header]
        # Arrow converts a column of plain numbers at once. A float32 is parsed from its text instead,
        # which keeps 3.7 from becoming 3.700000047.
        if isinstance(parser, Number) and not parser.grouped and column.type != pa.float32():
            with suppress(pa.ArrowException):
                values = column.cast(pa.int64() if parser.whole else pa.float64()).to_numpy()
                values = parser.converted(values)
                if (parser.allows(values) | np.isnan(values)).all():
                    return np.require(values, np.float64, "W")
        cells, codes = self._dictionary(header)
        if isinstance(parser, Number):
            parser = partial(parser, mark=decimal_mark(filter(None, cells)))
        return np.array(self._parse(header, cells, codes, parser), dtype=np.float64)[codes]

    def bare_numbers(self, header: str) -> pd.Series:
        """Return the cells that are plain numbers, and NaN for the others, without reporting any."""
        return pd.to_numeric(self.text(header).str.replace(",", "."), errors="coerce").astype(float)

    def dates(self, header: str, order: DateOrder | None = None, advice: str = ISO_DATE_ADVICE) -> np.ndarray:
        """Parse the column as dates. `advice` is added to the error if their order is ambiguous."""
        column = self.cells[header]
        # Arrow parses ISO dates itself, which saves 15 ms for each thousand distinct days.
        if column.type == pa.string():
            with suppress(pa.ArrowException, OverflowError):
                days = column.cast(pa.date32())
                if all(end.is_valid and end.as_py().year in dates.YEARS for end in pc.min_max(days).values()):
                    return np.require(days.cast(pa.timestamp("us")).to_numpy(), requirements="W")
        cells, codes = self._dictionary(header)
        orders = [order] if order else self._date_orders(header)

        def day(cell: str) -> Any:
            try:
                return dates.parse_date(cell, orders)
            except AmbiguousCell as error:
                # This is never tolerated, since a whole file would then be left out.
                row = int(np.argmax(codes == cells.index(cell)))
                raise GayauError(self.fault(row, header, f"{error}. {advice}"), error.kind) from None

        return np.array(self._parse(header, cells, codes, day), dtype="datetime64[D]").astype(DATE)[codes]

    def times(
        self,
        header: str,
        days: np.ndarray,
        order: DateOrder | None = None,
        zone: str | None = None,
        races: pd.DataFrame | None = None,
        has_24_hour_offs: bool = False,
    ) -> np.ndarray:
        """Parse the column as local datetimes. A time without a date is on its row's race day.

        For off times, `races` has each row's `venue` and `race_no`. Without it the times are those of boards.
        """
        column = self.cells[header]
        if pa.types.is_timestamp(column.type) and column.type.tz is None:
            return column.cast(pa.timestamp("s"), safe=False).to_numpy().astype(DATE)
        cells, codes = self._dictionary(header)
        orders = [order] if order else self._date_orders(header)
        parsed = self._parse(header, cells, codes, lambda cell: dates.parse_time(cell, orders, zone))
        dated = np.array([time if isinstance(time, datetime) else None for time in parsed], DATE)[codes]
        hours = np.array([time / _HOUR if isinstance(time, timedelta) else np.nan for time in parsed])[codes]
        # Scrapers write 00:00 for a time that they do not know.
        if (known := (hours > 0) & ~np.isnat(days)).any():
            rows = pd.DataFrame({"cell": np.array(cells, object)[codes], "hours": hours, "file": self.files})
            rows = rows.assign(date=days, venue="", order=rows.index)
            if races is not None:
                rows = rows.assign(venue=races["venue"].array, order=races["race_no"].array)
            hours[known] = resolve_hours(rows[known], races is None, has_24_hour_offs)
            if (shifted := np.flatnonzero(hours > rows["hours"])).size:
                remark = self.fault(shifted[0], header, shifted_time_remark(hours[shifted[0]]))
                if remark not in self.tally.remarks:
                    self.tally.remarks.append(remark)
        clocks = pd.to_timedelta(np.round(hours * _HOUR.seconds), "s").to_numpy("timedelta64[us]")
        return np.where(np.isnat(dated), days + clocks, dated)

    def mask_of(self, rows: pd.Index) -> np.ndarray:
        return np.isin(np.arange(len(self)), rows)

    def refuse(self, wrong: np.ndarray, header: str | None, cause: str, kind: Kind = "invalid_cell") -> None:
        """Report the cell under `header` in the first row of the mask, if there is one."""
        if wrong.any():
            fault = self.fault(int(np.argmax(wrong)), header, cause)
            if self.tolerated_faults is None:
                raise GayauError(fault, kind)
            self.tolerated_faults.append(fault)

    def refuse_row(self, wrong: np.ndarray, cause: str, kind: Kind = "inconsistent_data") -> None:
        """Report the first row of the mask, for a fault that is not in any one cell."""
        self.refuse(wrong, None, cause, kind)

    def fault(self, row: int, header: str | None, cause: str) -> str:
        """Describe a fault by its file and row. With a header, `cause` follows the text of the cell."""
        place = f"{self.files[row]}, row {self.rows[row]}"
        if not header:
            return f"{place}: {cause}."
        text = clean(str(self.cells[header][row].as_py())) or ""
        quote = f"'{text[:_LONGEST_QUOTE]}'" if text else "an empty cell"
        return f"{place}, column '{header}': {quote} {cause}."

    def _date_orders(self, header: str) -> list[DateOrder]:
        possible = dates.possible_orders(self.distinct(header))
        return [order for order in possible if order == self.preferred_order] or possible

    def _dictionary(self, header: str) -> tuple[list[str | None], np.ndarray]:
        """Return the column's distinct cleaned cells, and each row's index among them."""
        if header not in self._encoded:
            encoded = pc.dictionary_encode(as_text(self.cells[header]), "encode").combine_chunks()
            cells = encoded.dictionary.fill_null("").to_numpy(zero_copy_only=False).tolist()
            self._encoded[header] = list(map(clean, cells)), encoded.indices.to_numpy()
        return self._encoded[header]

    def _parse(
        self, header: str, cells: list[str | None], codes: np.ndarray, parser: Callable[[str], Any]
    ) -> list[Any]:
        values = []
        for code, cell in enumerate(cells):
            try:
                values.append(None if cell is None else parser(cell))
            except BadCell as error:
                self.refuse(codes == code, header, str(error), error.kind)
                values.append(None)
        return values


def _column(values: Any) -> pa.Array | pa.ChunkedArray:
    return values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        return pa.chunked_array([[str(cell or "") for cell in column.to_pylist()]], pa.string())
