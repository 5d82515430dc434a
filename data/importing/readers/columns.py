"""Deciding which table a sheet is, what each column holds, and which race each row is about."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from gayau.data.clock import resolve_hours, shifted_time_remark
from gayau.data.importing.cells import AmbiguousCell, BadCell, bets, conditions, dates
from gayau.data.importing.cells.dates import DateOrder
from gayau.data.importing.cells.numbers import RACE_NO, Number
from gayau.data.importing.readers.hints import AT, Hints, board_name
from gayau.data.importing.sheets.headers import RUNNER_COLUMNS, column_of, recognise
from gayau.data.importing.sheets.reshaping import SET, column_sets, wide_to_long
from gayau.data.importing.sheets.sheet import ISO_DATE_ADVICE, Sheet
from gayau.data.text import name_key
from gayau.support.errors import GayauError

HORSE_COLUMNS = ("number", "horse", "horse_id")
READ_TIME_COLUMNS = ("read_at", "minutes_before")
_RESULT_COLUMNS = {"position", "placed", "finish_time"}
_BOARD_COLUMNS = {"number", "win_odds", "preoff_odds", "place_odds", "position"}
"""A board's columns. They include `position`, since without results 'Place' is the pool."""
_TIMESTAMP_HEADER = re.compile(
    r"(?i)^(ts|date.?time|.*(stamp|scrap|fetch|updat|captur|snapshot|record|collect).*)$"
)
_SAMPLE_CELLS = 100
_MAP_ADVICE = "Say which header holds it with --map HEADER=COLUMN."
_CLOCK = re.compile(r"\d\d?:")


def classify_table(sheet: Sheet, hints: Hints) -> tuple[str, dict[str, str]]:
    """Return the name of the table that the headers fit, and the header of each of its columns."""
    columns = recognise(sheet.headers, hints.mapping)
    require(sheet, columns, ["date", "race_no"], _MAP_ADVICE)
    if not columns.keys() & {*HORSE_COLUMNS, "combination"}:
        columns = {name: header for name, header in columns.items() if name not in READ_TIME_COLUMNS}
    if "pool" in columns and "combination" not in columns and "size" in columns:
        return "pool_sizes", recognise(sheet.headers, hints.mapping)
    boards = any(AT in name for name in columns) or columns.keys() & READ_TIME_COLUMNS
    if "pool" in columns or ("combination" in columns and not boards):
        # A ledger has pools, combinations and odds too.
        priced = columns.keys() & {"win_odds", "preoff_odds"} and "stake" not in sheet.headers
        table = "odds" if priced and "dividend" not in columns else "dividends"
        if table == "odds" and "number" in columns:
            columns.setdefault("combination", columns["number"])
        needed = ["pool", "combination"] if table == "odds" else ["pool", "combination", "dividend"]
        require(sheet, columns, needed, _MAP_ADVICE)
        return table, columns
    if "combination" in columns:
        return "odds", columns
    if boards or columns.keys() & RUNNER_COLUMNS:
        require(sheet, columns, [] if columns.keys() & HORSE_COLUMNS else ["horse"], _MAP_ADVICE)
        return "runners", columns
    return "races", columns


def unpivot_runners(sheet: Sheet, hints: Hints) -> Sheet:
    """Return the sheet with one row a runner, if it has a set of columns for each horse."""
    sets = list(column_sets(sheet.headers))
    fields = recognise(sets, hints.mapping)
    if not (fields.keys() & HORSE_COLUMNS and fields.keys() & RUNNER_COLUMNS - set(HORSE_COLUMNS)):
        return sheet
    if recognise(sheet.headers, hints.mapping).keys() >= {"horse", "win_odds"}:
        return sheet
    sheet = wide_to_long(sheet)
    # A column outside the sets describes the race, even if its header is a runner's.
    headers = {
        f"race {header}" if header not in sets and column_of(header) in RUNNER_COLUMNS else header: header
        for header in sheet.headers
        if header != SET or hints.mapped_to(header)
    }
    if SET not in headers and "number" not in fields and not _sets_are_sorted(sheet, fields):
        headers["number"] = SET
    return sheet.with_only_columns(headers)


def _sets_are_sorted(sheet: Sheet, fields: dict[str, str]) -> bool:
    """Return whether the sets are in order of placing, odds or draw, and so not by horse number."""
    same_race = (np.diff(sheet.rows) == 0) & (sheet.files[1:] == sheet.files[:-1])
    for name in fields.keys() & {"position", "win_odds", "draw", "finish_time"}:
        values = pd.to_numeric(sheet.text(fields[name]).str.extract(r"([0-9]+(?:\.[0-9]+)?)")[0])
        steps = np.diff(values.to_numpy(float))[same_race]
        if (steps > 0).sum() > 20 * (steps < 0).sum():
            return True
    return False


def disambiguate(sheet: Sheet, table: str, columns: dict[str, str], hints: Hints) -> dict[str, str]:
    """Return the columns, with each ambiguous header resolved by what its cells hold."""
    columns = dict(columns)
    _disambiguate_course(sheet, columns, hints)
    _disambiguate_time(sheet, table, columns, hints)
    if table != "dividends" and "pool" not in columns:
        _disambiguate_boards(sheet, columns, hints)
    return columns


def _disambiguate_course(sheet: Sheet, columns: dict[str, str], hints: Hints) -> None:
    """Resolve 'Course' and 'Track', which hold Ascot in some tables and TURF - "A" in others."""
    headers = [columns.pop(name) for name in ("course", "track") if name in columns]
    for header in headers:
        cells = sheet.distinct(header)
        if 2 * sum(map(conditions.describes_track, cells)) >= max(len(cells), 1) or hints.mapped_to(header):
            columns["track" if "course" in columns else "course"] = header
        elif cells:
            columns.setdefault("venue", header)


def _disambiguate_time(sheet: Sheet, table: str, columns: dict[str, str], hints: Hints) -> None:
    """Find the column of times at which odds were read: one beside only prices, or that varies in a race."""
    if table not in ("odds", "runners") or columns.keys() & READ_TIME_COLUMNS or _has_results(sheet, columns):
        return
    only_prices = not columns.keys() & RUNNER_COLUMNS - _BOARD_COLUMNS
    for header in sheet.headers:
        if hints.mapped_to(header) or header == columns["race_no"]:
            continue
        off = name_key(header) == "time" and header == columns.get("off_time")
        stamp = off or (header not in columns.values() and _TIMESTAMP_HEADER.search(header))
        if not (stamp and _holds_times(sheet, header)):
            continue
        if only_prices or _varies_in_a_race(sheet, columns, header):
            if off:
                del columns["off_time"]
            columns["read_at"] = header
            return


def _holds_times(sheet: Sheet, header: str) -> bool:
    try:
        found = [dates.parse_time(cell) for cell in sheet.distinct(header)[:_SAMPLE_CELLS]]
    except AmbiguousCell:
        return True
    except BadCell:
        return False
    return any(found)


def _disambiguate_boards(sheet: Sheet, columns: dict[str, str], hints: Hints) -> None:
    """Name each column of a board by its pool and time: 'win@12:00', or 'place@' for its row's time."""
    unused = [
        header for header in sheet.headers if header not in columns.values() and not hints.mapped_to(header)
    ]
    for header in unused:
        if AT in header or re.fullmatch(r"\d\d?:\d\d(:00)?", header):
            with suppress(BadCell):
                columns.setdefault(board_name(header if AT in header else f"win{AT}{header}"), header)
    _resolve_board_hours(sheet, columns, hints)
    if when := [name for name in READ_TIME_COLUMNS if name in columns]:
        pools = _pop_timed_pools(sheet, columns, columns[when[0]], unused, hints)
        for pool, header in pools.items():
            columns.setdefault(pool + AT, header)
        if not (any(name.endswith(AT) for name in columns) or hints.mapped_to(columns[when[0]])):
            for name in when:
                del columns[name]


def _resolve_board_hours(sheet: Sheet, columns: dict[str, str], hints: Hints) -> None:
    """Rename 'win@01:20' as 'win@13:20' where the boards' times together show a 12-hour clock."""
    cells = {name: name.partition(AT)[2] for name in columns if re.search(rf"{AT}\d+:", name)}
    if not cells:
        return
    written = [pd.Timedelta(dates.parse_time(cell)) / pd.Timedelta(hours=1) for cell in cells.values()]
    rows = pd.DataFrame({"cell": list(cells.values()), "hours": written, "order": range(len(cells))})
    rows = rows.assign(file="", venue="", date=pd.Timestamp(0))
    hours = resolve_hours(rows, boards=True, has_24_hour_offs=hints.has_24_hour_offs)
    shifted = {
        name: after for name, before, after in zip(cells, written, hours, strict=True) if before < after < 24
    }
    if first := next(iter(shifted), None):
        advice = f"as in --map '{columns[first]}={first}am'"
        sheet.tally.remarks.append(
            f"{sheet.name}: '{columns[first]}' {shifted_time_remark(shifted[first])}, {advice}."
        )
    for name, after in shifted.items():
        clock = pd.Timestamp(round(after * 3600), unit="s")
        columns[f"{name.partition(AT)[0]}{AT}{clock:%H:%M:%S}"] = columns.pop(name)


def _pop_timed_pools(
    sheet: Sheet, columns: dict[str, str], when: str, unused: list[str], hints: Hints
) -> dict[str, str]:
    """Remove from `columns` the odds that were read at the row's time, and return each pool's header."""
    pools = {}
    if _has_results(sheet, columns):
        # Results often say when they were collected, and their odds are final all the same.
        repeated = _varies_in_a_race(sheet, columns, when) and _repeats_runners(sheet, columns)
        if not (repeated or "preoff_odds" in columns or hints.mapped_to(when)):
            return {}
    else:
        pools = {pool: header for header in unused if (pool := bets.pool_in_header(header))}
        for name in columns.keys() & {"position", "place_odds"}:
            pools["place"] = columns.pop(name)
    wins = [name for name in ("preoff_odds", "win_odds") if name in columns]
    if wins and f"win{AT}" not in columns:
        pools["win"] = columns.pop(wins[0])
    return pools


def _has_results(sheet: Sheet, columns: dict[str, str]) -> bool:
    return bool(columns.keys() & _RESULT_COLUMNS) and not _place_is_a_pool(sheet, columns)


def _place_is_a_pool(sheet: Sheet, columns: dict[str, str]) -> bool:
    header = columns.get("position", "")
    cells = sheet.distinct(header) if name_key(header) == "place" else []
    return any(re.fullmatch(r"\d+[.,]\d*[1-9]\d*", cell) for cell in cells)


def _varies_in_a_race(sheet: Sheet, columns: dict[str, str], header: str) -> bool:
    return _count_distinct_rows(sheet, columns, header) > _count_distinct_rows(sheet, columns)


def _repeats_runners(sheet: Sheet, columns: dict[str, str]) -> bool:
    horse = next(columns[name] for name in ("combination", *HORSE_COLUMNS) if name in columns)
    return _count_distinct_rows(sheet, columns, horse) < 0.9 * len(sheet)


def _count_distinct_rows(sheet: Sheet, columns: dict[str, str], *more: str) -> int:
    """Count the distinct combinations of race and these headers."""
    headers = [*(columns[name] for name in ("date", "race_no", "venue") if name in columns), *more]
    return len(pd.DataFrame({header: sheet.text(header) for header in headers}).drop_duplicates())


def require(sheet: Sheet, columns: dict[str, str], needed: Iterable[str], advice: str) -> None:
    """Refuse a table that lacks a needed column."""
    if missing := [name for name in needed if name not in columns]:
        found = ", ".join(sheet.headers[:12]) or "none"
        raise GayauError(
            f"{sheet.name} has no column for {' or '.join(missing)} (it has: {found}).\n{advice}",
            "missing_column",
        )


def required_numbers(sheet: Sheet, header: str, kind: Number) -> np.ndarray:
    values = sheet.numbers(header, kind)
    sheet.refuse(np.isnan(values), header, f"is not {kind.what}")
    return values


def race_keys(
    sheet: Sheet,
    columns: dict[str, str],
    order: DateOrder | None = None,
    advice: str = ISO_DATE_ADVICE,
    circuit: str | None = None,
) -> pd.DataFrame:
    """Return each row's date, race number and venue. `advice` is shown if the dates are ambiguous."""
    days = sheet.dates(columns["date"], order, advice)
    sheet.refuse(np.isnat(days), columns["date"], "is not a date")
    parse_venue = partial(conditions.venue, circuit=circuit)
    venue = sheet.text(columns["venue"], parse_venue).fillna("") if "venue" in columns else ""
    race_no = required_numbers(sheet, columns["race_no"], RACE_NO)
    keys = pd.DataFrame({"date": days, "race_no": race_no, "venue": venue}, copy=False)
    if any(map(_CLOCK.match, sheet.distinct(columns["race_no"]))):
        keys["race_no"] = _numbers_from_off_times(sheet, columns["race_no"], keys)
    return keys


def _numbers_from_off_times(sheet: Sheet, header: str, keys: pd.DataFrame) -> np.ndarray:
    """Return each row's race number, with times resolved by their meeting: 1325 for 1:25 pm."""
    clocks = sheet.with_only_columns({header: sheet.matching(header, _CLOCK.match)})
    days = keys["date"].to_numpy()
    offs = clocks.times(header, days, races=keys.assign(race_no=keys.index))
    minutes = (offs - days) / np.timedelta64(1, "m")
    return np.where(minutes > 0, 100 * (minutes // 60) + minutes % 60, keys["race_no"])
