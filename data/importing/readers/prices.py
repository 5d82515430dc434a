"""Parsing odds, dividends, boards and the sizes of pools."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gayau.data.importing.cells import bets, dates, legs, numbers, results
from gayau.data.importing.cells.numbers import Number
from gayau.data.importing.cells.units import DIVIDEND_STAKES, Units
from gayau.data.importing.readers.columns import require
from gayau.data.importing.readers.hints import AT, Hints
from gayau.data.importing.readers.parts import BEFORE
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import ANY_RUNNERS, DIVIDEND_STAKE, MULTI_RACE_POOLS, REFUND, TEXT
from gayau.support.errors import GayauError

_SIGNED = re.compile(r"[+−-]\d{3,}([.,]\d+)?")
_NO_PRICE = "without a price"
_UNTIMED = np.datetime64("NaT", "us")


def odds_parser(sheet: Sheet, header: str, units: Units) -> Number:
    """Return the parser for a column of odds: in the user's unit, or American if the cells are signed."""
    cells = sheet.distinct(header)
    if not units.odds and any(map(_SIGNED.fullmatch, cells)):
        if any(re.fullmatch(r"[1-9]\d?([.,]\d+)?", cell) for cell in cells):
            signed = sheet.matching(header, _SIGNED.fullmatch).notna().to_numpy()
            sheet.refuse(signed, header, "is not decimal odds, as the others are")
        else:
            units = Units(odds="american")
    return units.applied_to(numbers.ODDS)


def parse_odds(sheet: Sheet, header: str, hints: Hints) -> np.ndarray:
    """Parse a column as decimal odds. Words in place of a price, such as 'No Odds', give NaN."""
    parser = odds_parser(sheet, header, hints.units)
    # A column that has nothing but words in it is not one of odds.
    if any(re.search("[0-9]", cell) for cell in sheet.distinct(header)):
        parser = replace(
            parser, special=lambda text: np.nan if is_non_price_text(text) else numbers.fractional_odds(text)
        )
    return sheet.numbers(header, parser)


def is_non_price_text(cell: str) -> bool:
    """Return whether a cell of odds holds words that are neither a price nor a scratching."""
    worded = not re.search("[0-9]", cell) and re.search(r"[^\W_]", cell)
    return bool(worded) and numbers.fractional_odds(cell.upper()) is None and not results.scratching(cell)


def dividends(sheet: Sheet, columns: dict[str, str], keys: pd.DataFrame, hints: Hints) -> pd.DataFrame:
    """Return rows of the dividends table. A refunded pool has the combination `REFUND`.

    A pool over several races that nobody won keeps its row, without a dividend.
    """

    def combination(cell: str, pool: str) -> str | None:
        rules = hints.multi_race.get(pool)
        return legs.paid_combination(cell, rules) if rules else bets.paid_combination(cell, pool)

    header = columns["dividend"]
    frame = keys.assign(**_pools_and_combinations(sheet, columns, combination, hints.multi_race))
    frame["combination"] = sheet.text(header, bets.refund).fillna(frame["combination"])
    unpaid = (frame["combination"] == REFUND).to_numpy(copy=True)
    if (several := frame["pool"].isin(hints.multi_race).to_numpy()).any():
        rows, named = sheet.where(several), frame["combination"][several]
        said = (rows.matching(columns[name], legs.not_won).notna() for name in ("combination", "dividend"))
        blank = rows.text(header).isna().to_numpy() & (named.fillna(REFUND) != REFUND).to_numpy()
        if blank.any():
            sheet.tally.remarks.append(rows.fault(int(blank.argmax()), header, "is read as a pool not won"))
        unwon = np.logical_or(*said).to_numpy() | blank
        unnamed = {name: "/".join(ANY_RUNNERS * pool.legs) for name, pool in hints.multi_race.items()}
        frame["combination"] = frame["combination"].fillna(frame["pool"][several][unwon].map(unnamed))
        unpaid[several] |= unwon
        if "legs" in columns:
            frame = _with_legs(sheet, columns["legs"], frame, hints)
    priced = frame["combination"].notna().to_numpy() & ~unpaid
    frame["dividend"] = np.nan
    paid = sheet.where(priced)
    try:
        frame.loc[priced, "dividend"] = paid.numbers(header, hints.units.applied_to(numbers.DIVIDEND))
    except GayauError as error:
        advice = _dividend_advice(paid.bare_numbers(header), hints)
        raise GayauError(f"{error}\n{advice}", error.kind) from None
    return _drop_unpriced(
        sheet, frame, "dividend", unpaid, "of pools without dividends in the circuit's rules"
    )


def _with_legs(sheet: Sheet, header: str, frame: pd.DataFrame, hints: Hints) -> pd.DataFrame:
    """Add the stated legs. A dividend that is listed under an earlier one is moved to the last."""

    def parse(cell: str, pool: str) -> str | None:
        return legs.races(cell, hints.multi_race[pool], hints.circuit)

    stated = _parse_by_pool(sheet, header, frame["pool"].where(frame["pool"].isin(hints.multi_race)), parse)
    races = stated.dropna().str.extractall(r"(?:(?P<venue>[^/]+) )?(?P<race_no>\d+)(?:/|$)").droplevel(1)
    races = races.astype({"race_no": float})
    listed = races.index[races["race_no"].to_numpy() == frame["race_no"][races.index].to_numpy()]
    sheet.refuse(stated.notna().to_numpy() & ~sheet.mask_of(listed), header, "does not have the row's race")
    frame = frame.assign(legs=stated)
    frame.update(races[~races.index.duplicated(keep="last")])
    return frame


def _dividend_advice(amounts: pd.Series, hints: Hints) -> str:
    """Return the advice for a bad dividend. If many are too low, the least is just above their stake."""
    many_low = (amounts < DIVIDEND_STAKE).sum() >= max(2, 0.02 * len(amounts))
    least = amounts[amounts > 0].min()
    if many_low and 1 <= least < DIVIDEND_STAKE and not hints.units.dividend_stake:
        stake = DIVIDEND_STAKES[least >= DIVIDEND_STAKES].max()
        return f"If they are for a stake of {stake:g}, import them with --dividend-stake {stake:g}."
    return "Correct it or, if dividends are quoted on another stake, give that with --dividend-stake."


def boards(sheet: Sheet, columns: dict[str, str], keys: pd.DataFrame, hints: Hints) -> pd.DataFrame:
    """Return rows of the odds table, from one row a price or from a column for each pool or time."""
    days = keys["date"].to_numpy()
    when = _read_times(sheet, columns, days, hints)
    if "pool" in columns:
        frame = keys.assign(**when, **_pools_and_combinations(sheet, columns, bets.combination))
        priced = frame["combination"].notna().to_numpy()
        frame["odds"] = np.nan
        header = columns.get("preoff_odds") or columns["win_odds"]
        frame.loc[priced, "odds"] = parse_odds(sheet.where(priced), header, hints)
        return _drop_unpriced(sheet, frame, "odds")

    named = {name: header for name, header in columns.items() if AT in name}
    if not named:
        raise GayauError(
            f"{sheet.name} says when odds were read, but has no column of them.\n"
            "Name it with --map HEADER=win, or HEADER=place.",
            "missing_column",
        )
    if "combination" not in columns:
        require(sheet, columns, ["number"], "A board names horses by number. Add that column.")
    frames, picks_header = [], columns.get("combination") or columns["number"]
    for name, header in named.items():
        pool, _, time = name.partition(AT)
        odds = parse_odds(sheet, header, hints)
        priced = ~np.isnan(odds)
        read_at = _header_read_times(time, days) if time else when
        frame = keys.assign(**read_at, pool=pool, odds=odds)[priced]
        combination = sheet.where(priced).text(picks_header, partial(bets.combination, pool=pool))
        frames.append(frame.assign(combination=combination.array).astype({"pool": TEXT}))
    frame = pd.concat(frames).dropna(subset=["date", "race_no", "combination"])
    sheet.tally.leave_out(len(sheet) - frame.index.nunique(), _NO_PRICE)
    return frame


def pool_sizes(sheet: Sheet, columns: dict[str, str], keys: pd.DataFrame, hints: Hints) -> pd.DataFrame:
    when = _read_times(sheet, columns, keys["date"].to_numpy(), hints)
    pool, size = (
        sheet.text(columns["pool"], partial(bets.pool, multi_race=MULTI_RACE_POOLS)),
        sheet.numbers(columns["size"], numbers.VOLUME),
    )
    return _drop_unpriced(sheet, keys.assign(**when, pool=pool, size=size), "size")


def _read_times(sheet: Sheet, columns: dict[str, str], days: np.ndarray, hints: Hints) -> dict[str, object]:
    """Return each row's `read_at`, and its minutes before the off if the sheet gives those instead."""
    if header := columns.get("read_at"):
        read = sheet.times(header, days, hints.date_order, hints.time_zone, None, hints.has_24_hour_offs)
        return {"read_at": read}
    if header := columns.get(BEFORE):
        return {"read_at": _UNTIMED, BEFORE: sheet.numbers(header, numbers.MINUTES)}
    return {"read_at": _UNTIMED}


def _header_read_times(time: str, days: np.ndarray) -> dict[str, object]:
    if (minutes := dates.minutes_before(time)) is not None:
        return {"read_at": _UNTIMED, BEFORE: minutes}
    return {"read_at": days + np.timedelta64(dates.parse_time(time))}  # type: ignore[arg-type]


def _pools_and_combinations(
    sheet: Sheet, columns: dict[str, str], parse: Callable[..., str | None], multi_race: Iterable[str] = ()
) -> dict[str, pd.Series]:
    pools = sheet.text(columns["pool"], partial(bets.pool, multi_race=multi_race))
    sheet.refuse(sheet.text(columns["pool"]).isna().to_numpy(), columns["pool"], "is not a pool")
    return {"pool": pools, "combination": _parse_by_pool(sheet, columns["combination"], pools, parse)}


def _parse_by_pool(
    sheet: Sheet, header: str, pools: pd.Series, parse: Callable[..., str | None]
) -> pd.Series:
    """Parse a column as each row's pool requires. Rows without a pool are not read."""
    codes, named = pools.factorize()
    written, by_pool = sheet.with_only_columns({header: header}), [pools[codes < 0]]
    for code, pool in enumerate(named):
        read = written.where(codes == code).text(header, partial(parse, pool=pool))
        by_pool.append(read.set_axis(np.flatnonzero(codes == code)))
    return pd.concat(by_pool).sort_index()


def _drop_unpriced(
    sheet: Sheet,
    frame: pd.DataFrame,
    price: str,
    unpaid: np.ndarray | bool = False,
    other_pools: str = "of pools that span races or group horses",
) -> pd.DataFrame:
    unsupported = frame["pool"].isna()
    blank = ~(frame[["date", "race_no"]].notna().all(axis=1) & (frame[price].notna() | unpaid))
    sheet.tally.leave_out(int(unsupported.sum()), other_pools)
    sheet.tally.leave_out(int((blank & ~unsupported).sum()), _NO_PRICE)
    return frame[~blank & ~unsupported]
