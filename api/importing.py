"""`data import` and `data fetch`."""

from pathlib import Path

from gayau.api.parameters import with_shared_keywords
from gayau.data.importing.cells.units import Units
from gayau.data.importing.readers.hints import Hints
from gayau.data.store import Store
from gayau.data.updating import Imported, fetch_results, import_places
from gayau.data.updating import Rows as Rows
from gayau.support.arguments import Day, as_day


@with_shared_keywords
def import_data(
    *places: str | Path,
    mapping: dict[str, str] | None = None,
    date_order: str | None = None,
    rules: str | Path | None = None,
    replace: bool = False,
    dry_run: bool = False,
    encoding: str | None = None,
    odds_unit: str | None = None,
    dividend_stake: float | None = None,
    weight_unit: str | None = None,
    distance_unit: str | None = None,
) -> Imported:
    """Merge races into the store, wholly or not at all, and return what was read, added and left out.

    Args:
        places: Files, folders, zip archives and URLs. The name of a circuit that has an archive downloads
            its whole history.
        mapping: The column that each unrecognised header holds, or "ignore".
        date_order: "dmy", "mdy" or "ymd", for dates that could be read in more than one way.
        rules: The store's circuit, as a built-in name or a TOML file. It may be given without any places.
        replace: Whether these files' rows for a race replace the stored ones, instead of being merged.
        dry_run: Whether only to report what the import would do.
        encoding: The encoding of text files, which is otherwise detected.
        odds_unit: How the odds in your own tables are written, if they are not decimal.
        dividend_stake: The stake that the dividends in your own tables are paid on, if it is not 10.
        weight_unit: "lb" or "kg", for the weights in your own tables.
        distance_unit: The unit of the distances in your own tables, if it is not metres.
    """
    units = Units(odds_unit, dividend_stake, weight_unit, distance_unit)
    hints = Hints.of(mapping, date_order, encoding, units)
    return import_places(Store.home(), places, hints, rules, replace, dry_run)


@with_shared_keywords
def fetch(start: Day = None, end: Day = None) -> Imported:
    """Import results from the site of the store's circuit, and return what was read and added.

    Args:
        start: The first day. By default the fetch goes on from the last stored result, and also tries
            again any earlier page that it could not read.
        end: The last day, by default today.
    """
    return fetch_results(Store.home(), as_day(start), as_day(end))
