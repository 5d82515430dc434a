"""Which table a sheet is and what each column holds, where a header alone does not settle it."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from gayau.data.clock import resolve_hours, shifted_time_remark
from gayau.data.importing.cells import AmbiguousCell, BadCell, bets, conditions, times
from gayau.data.importing.readers.hints import AT, Hints, board_name
from gayau.data.importing.readers.keys import require
from gayau.data.importing.sheets.headers import column_of, recognise
from gayau.data.importing.sheets.reshaping import SET, sets_of, unfolded
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import COLUMNS
from gayau.data.text import name_key

HORSE = ("number", "horse", "horse_id")
OF_A_RUNNER = COLUMNS["runners"].keys() - COLUMNS["races"].keys()
WHEN_READ = ("read_at", "minutes_before")
_RESULT = {"position", "placed", "finish_time"}
_OF_A_BOARD = {"number", "win_odds", "preoff_odds", "place_odds", "position"}
"""Where there are no results, 'Place' is the pool."""
_STAMP = re.compile(r"(?i)^(ts|date.?time|.*(stamp|scrap|fetch|updat|captur|snapshot|record|collect).*)$")
_SAMPLE = 100
_CURE = "Say which header holds it with --map HEADER=COLUMN."


def which_table(sheet: Sheet, hints: Hints) -> tuple[str, dict[str, str]]:
    """Which table the sheet is, by its headers, and the header of each of its columns."""
    columns = recognise(sheet.headers, hints.mapping)
    require(sheet, columns, ["date", "race_no"], _CURE)
    if not columns.keys() & {*HORSE, "combination"}:
        columns = {name: header for name, header in columns.items() if name not in WHEN_READ}
    if "pool" in columns and "combination" not in columns and "size" in columns:
        return "pool_sizes", recognise(sheet.headers, hints.mapping)
    boards = any(AT in name for name in columns) or columns.keys() & WHEN_READ
    if "pool" in columns or ("combination" in columns and not boards):
        # A ledger has pools, combinations and odds too.
        priced = columns.keys() & {"win_odds", "preoff_odds"} and "stake" not in sheet.headers
        table = "odds" if priced and "dividend" not in columns else "dividends"
        if table == "odds" and "number" in columns:
            columns.setdefault("combination", columns["number"])
        needed = ["pool", "combination"] if table == "odds" else ["pool", "combination", "dividend"]
        require(sheet, columns, needed, _CURE)
        return table, columns
    if "combination" in columns:
        return "odds", columns
    if boards or columns.keys() & OF_A_RUNNER:
        require(sheet, columns, [] if columns.keys() & HORSE else ["horse"], _CURE)
        return "runners", columns
    return "races", columns


def one_row_a_runner(sheet: Sheet, hints: Hints) -> Sheet:
    """The sheet, unfolded if it has a set of columns for each horse."""
    sets = list(sets_of(sheet.headers))
    fields = recognise(sets, hints.mapping)
    if not (fields.keys() & HORSE and fields.keys() & OF_A_RUNNER - set(HORSE)):
        return sheet
    if recognise(sheet.headers, hints.mapping).keys() >= {"horse", "win_odds"}:
        return sheet
    sheet = unfolded(sheet)
    # What lies outside the sets is the race's, whatever it is called.
    kept = {
        f"race {header}" if header not in sets and column_of(header) in OF_A_RUNNER else header: header
        for header in sheet.headers
        if header != SET or hints.tells(header)
    }
    if SET not in kept and "number" not in fields and not _sets_are_sorted(sheet, fields):
        kept["number"] = SET
    return sheet.having(kept)


def _sets_are_sorted(sheet: Sheet, fields: dict[str, str]) -> bool:
    """Whether horse 1 is the winner, the favourite or the one drawn first, and so perhaps not no. 1."""
    same_race = (np.diff(sheet.rows) == 0) & (sheet.files[1:] == sheet.files[:-1])
    for name in fields.keys() & {"position", "win_odds", "draw", "finish_time"}:
        figures = pd.to_numeric(sheet.text(fields[name]).str.extract(r"([0-9]+(?:\.[0-9]+)?)")[0])
        steps = np.diff(figures.to_numpy(float))[same_race]
        if (steps > 0).sum() > 20 * (steps < 0).sum():
            return True
    return False


def disambiguate(sheet: Sheet, table: str, columns: dict[str, str], hints: Hints) -> dict[str, str]:
    """The columns, with those whose header has several meanings told by their cells."""
    columns = dict(columns)
    _disambiguate_course(sheet, columns, hints)
    _disambiguate_time(sheet, table, columns, hints)
    if table != "dividends" and "pool" not in columns:
        _disambiguate_boards(sheet, columns, hints)
    return columns


def _disambiguate_course(sheet: Sheet, columns: dict[str, str], hints: Hints) -> None:
    """'Course' and 'Track' hold Ascot in some tables and TURF - "A" in others."""
    either = [columns.pop(name) for name in ("course", "track") if name in columns]
    for header in either:
        cells = sheet.distinct(header)
        if 2 * sum(map(conditions.describes_track, cells)) >= max(len(cells), 1) or hints.tells(header):
            columns["track" if "course" in columns else "course"] = header
        elif cells:
            columns.setdefault("venue", header)


def _disambiguate_time(sheet: Sheet, table: str, columns: dict[str, str], hints: Hints) -> None:
    """'Time' is the off's, a board's, or a horse's. Beside nothing but prices, any time is a board's."""
    if table not in ("odds", "runners") or columns.keys() & WHEN_READ or _has_results(sheet, columns):
        return
    only_prices = not columns.keys() & OF_A_RUNNER - _OF_A_BOARD
    for header in sheet.headers:
        if hints.tells(header) or header == columns["race_no"]:
            continue
        off = name_key(header) == "time" and header == columns.get("off_time")
        stamp = off or (header not in columns.values() and _STAMP.search(header))
        if (
            stamp
            and _holds_times(sheet, header)
            and (only_prices or _varies_in_a_race(sheet, columns, header))
        ):
            if off:
                del columns["off_time"]
            columns["read_at"] = header
            return


def _holds_times(sheet: Sheet, header: str) -> bool:
    try:
        found = [times.moment(cell) for cell in sheet.distinct(header)[:_SAMPLE]]
    except AmbiguousCell:
        return True
    except BadCell:
        return False
    return any(found)


def _disambiguate_boards(sheet: Sheet, columns: dict[str, str], hints: Hints) -> None:
    """Name each column that is a board by its pool and time: 'win@12:00', or 'place@' for its row's time."""
    free = [header for header in sheet.headers if header not in columns.values() and not hints.tells(header)]
    for header in free:
        if AT in header or re.fullmatch(r"\d\d?:\d\d(:00)?", header):
            with suppress(BadCell):
                columns.setdefault(board_name(header if AT in header else f"win{AT}{header}"), header)
    _name_afternoon_boards(sheet, columns, hints)
    if when := [name for name in WHEN_READ if name in columns]:
        pools = _timed_pools(sheet, columns, columns[when[0]], free, hints)
        for pool, header in pools.items():
            columns.setdefault(pool + AT, header)
        if not (any(name.endswith(AT) for name in columns) or hints.tells(columns[when[0]])):
            for name in when:
                del columns[name]


def _name_afternoon_boards(sheet: Sheet, columns: dict[str, str], hints: Hints) -> None:
    """Rename 'win@01:20' as 'win@13:20' where the boards' times together show a 12-hour clock."""
    cells = {name: name.partition(AT)[2] for name in columns if re.search(rf"{AT}\d+:", name)}
    if not cells:
        return
    shown = [pd.Timedelta(times.moment(cell)) / pd.Timedelta(hours=1) for cell in cells.values()]
    rows = pd.DataFrame({"cell": list(cells.values()), "hours": shown, "order": range(len(cells))})
    rows = rows.assign(file="", venue="", date=pd.Timestamp(0))
    hours = resolve_hours(rows, boards=True, has_24_hour_offs=hints.has_24_hour_offs)
    moved = {
        name: after for name, before, after in zip(cells, shown, hours, strict=True) if before < after < 24
    }
    if first := next(iter(moved), None):
        cure = f"as in --map '{columns[first]}={first}am'"
        sheet.tally.remarks.append(
            f"{sheet.name}: '{columns[first]}' {shifted_time_remark(moved[first])}, {cure}."
        )
    for name, after in moved.items():
        clock = pd.Timestamp(round(after * 3600), unit="s")
        columns[f"{name.partition(AT)[0]}{AT}{clock:%H:%M:%S}"] = columns.pop(name)


def _timed_pools(
    sheet: Sheet, columns: dict[str, str], when: str, free: list[str], hints: Hints
) -> dict[str, str]:
    """The header of each pool whose odds were read at the row's time. They are taken out of `columns`."""
    pools = {}
    if _has_results(sheet, columns):
        # Results often say when they were collected, and their odds are final all the same.
        again = _varies_in_a_race(sheet, columns, when) and _lists_runners_again(sheet, columns)
        if not (again or "preoff_odds" in columns or hints.tells(when)):
            return {}
    else:
        pools = {pool: header for header in free if (pool := bets.pool_in_header(header))}
        for name in columns.keys() & {"position", "place_odds"}:
            pools["place"] = columns.pop(name)
    wins = [name for name in ("preoff_odds", "win_odds") if name in columns]
    if wins and f"win{AT}" not in columns:
        pools["win"] = columns.pop(wins[0])
    return pools


def _has_results(sheet: Sheet, columns: dict[str, str]) -> bool:
    return bool(columns.keys() & _RESULT) and not _place_is_a_pool(sheet, columns)


def _place_is_a_pool(sheet: Sheet, columns: dict[str, str]) -> bool:
    header = columns.get("position", "")
    cells = sheet.distinct(header) if name_key(header) == "place" else []
    return any(re.fullmatch(r"\d+[.,]\d*[1-9]\d*", cell) for cell in cells)


def _varies_in_a_race(sheet: Sheet, columns: dict[str, str], header: str) -> bool:
    return _kinds_of_row(sheet, columns, header) > _kinds_of_row(sheet, columns)


def _lists_runners_again(sheet: Sheet, columns: dict[str, str]) -> bool:
    horse = next(columns[name] for name in ("combination", *HORSE) if name in columns)
    return _kinds_of_row(sheet, columns, horse) < 0.9 * len(sheet)


def _kinds_of_row(sheet: Sheet, columns: dict[str, str], *more: str) -> int:
    """How many different rows there are, going by their race and these headers."""
    headers = [*(columns[name] for name in ("date", "race_no", "venue") if name in columns), *more]
    return len(pd.DataFrame({header: sheet.text(header) for header in headers}).drop_duplicates())
