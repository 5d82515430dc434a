"""Reading any sheet whose headers are known. Every format ends here, so each rule is written once."""

from dataclasses import replace

import pandas as pd

from gayau.data.importing.readers import prices
from gayau.data.importing.readers.attributes import own_columns, parse_attributes
from gayau.data.importing.readers.columns import (
    HORSE_COLUMNS,
    READ_TIME_COLUMNS,
    classify_table,
    disambiguate,
    race_keys,
)
from gayau.data.importing.readers.formats import OWN, Format
from gayau.data.importing.readers.hints import AT, Hints
from gayau.data.importing.readers.parts import Part, deduplicated_part
from gayau.data.importing.readers.placings import check_placings, disambiguate_rank, refuse_impossible_results
from gayau.data.importing.readers.runners import complete_fields, number_coupled_entries
from gayau.data.importing.sheets.headers import RUNNER_COLUMNS
from gayau.data.importing.sheets.sheet import Sheet, Tally
from gayau.data.tables import RACE_KEY, REFUND


def read_parts(sheet: Sheet, format: Format, hints: Hints) -> list[Part]:
    """Parse a sheet's rows. A table of runners may describe their races and their boards too."""
    sheet.tally.read += len(sheet)
    if format.by_horse:
        return [Part(format, "runners", format.by_horse(sheet), sheet)]
    table, columns = classify_table(sheet, hints)
    columns = disambiguate(sheet, table, columns, hints)
    advice = "Say which with --date-order dmy, mdy or ymd"
    keys = race_keys(sheet, columns, hints.date_order, advice, hints.circuit)
    if table == "dividends":
        paid = deduplicated_part(format, table, prices.dividends(sheet, columns, keys, hints), sheet)
        # A refund may be a source's only record of an abandoned race.
        races = paid.frame.loc[paid.frame["combination"] == REFUND, RACE_KEY].drop_duplicates()
        return [paid, Part(format, "races", races, sheet)] if len(races) else [paid]
    if table == "pool_sizes":
        return [deduplicated_part(format, table, prices.pool_sizes(sheet, columns, keys, hints), sheet)]
    has_boards = any(AT in name for name in columns)
    lists_runners = table == "runners" and (columns.keys() & RUNNER_COLUMNS - {"number"} or not has_boards)
    one_row_a_price = table == "odds" or (
        table == "runners" and (columns.keys() & READ_TIME_COLUMNS or not lists_runners)
    )
    # A row is counted once, however many tables it adds to.
    uncounted = replace(sheet, tally=Tally(remarks=sheet.tally.remarks))
    odds_sheet, runners_sheet = (sheet, uncounted) if one_row_a_price else (uncounted, sheet)
    parts = []
    if one_row_a_price or has_boards:
        odds = prices.boards(odds_sheet, columns, keys, hints)
        parts.append(deduplicated_part(format, "odds", odds, odds_sheet))
    if one_row_a_price and not lists_runners:
        columns = {name: header for name, header in columns.items() if name == "off_time"}
    keyed = keys["date"].notna() & keys["race_no"].notna()
    runners_sheet.tally.leave_out(int((~keyed).sum()), "without a date or race")
    race_attributes = parse_attributes(sheet, columns, "races", keys, hints)
    if table == "races":
        own = own_columns(sheet, columns, table, hints) if format is OWN else {}
        return [deduplicated_part(format, table, keys.assign(**race_attributes, **own)[keyed], sheet)]
    if lists_runners:
        disambiguate_rank(sheet, columns, keys, hints)
        runners = keys.assign(**parse_attributes(sheet, columns, table, keys, hints))
        runners = number_coupled_entries(sheet, columns, runners)
        if one_row_a_price:
            horse = next(name for name in HORSE_COLUMNS if name in runners)
            runners = runners[keyed].drop_duplicates([*RACE_KEY, horse], keep="last")
        else:
            own = own_columns(sheet, columns, table, hints) if format is OWN else {}
            runners = runners.assign(**own)[keyed]
        parts.insert(0, _runners_part(runners_sheet, columns, runners, format, hints))
    if race_attributes:
        rows = keys.assign(**race_attributes, row=keys.index, file=sheet.files[keys.index])[keyed]
        races = rows.groupby([*RACE_KEY, "file"], sort=False, as_index=False).first().drop(columns="file")
        parts.append(Part(format, "races", races.set_index("row"), parts[0].sheet))
    return parts


def _runners_part(
    sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame, format: Format, hints: Hints
) -> Part:
    runners = complete_fields(sheet, columns, runners)
    unconfirmed = None
    if format is OWN:
        unconfirmed = check_placings(sheet, columns, runners, hints)
        refuse_impossible_results(sheet, columns, runners)
    return replace(deduplicated_part(format, "runners", runners, sheet), unconfirmed_rank=unconfirmed)
