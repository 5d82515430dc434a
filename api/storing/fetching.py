"""Keeping the store up to date from the HKJC's site."""

from datetime import date

from gayau.api.storing.importing import Imported, keep
from gayau.data.circuits.hong_kong.formats import PAGES
from gayau.data.importing.readers.finding import Found
from gayau.data.importing.readers.hints import Hints
from gayau.data.store import Store
from gayau.data.store.circuit import rules_for
from gayau.support.arguments import Day, as_day
from gayau.support.errors import GayauError

_MOST_NAMED = 12


def fetch(start: Day = None, end: Day = None) -> Imported:
    """Import results, dividends, sectional times, gear and comments from the HKJC's site.

    Without `start` it goes on from the last stored result, and tries again any page that it could not read.
    """
    from gayau.data.circuits.hong_kong.fetch import hkjc
    from gayau.data.circuits.hong_kong.fetch.results import Fetch, SiteDown
    from gayau.data.circuits.hong_kong.fetch.unfinished import Unfinished
    from gayau.support.web.client import connect

    store, today = Store.home(), hkjc.today()
    rules_for(store, shown=[PAGES.circuit])
    first, last = as_day(start) or _last_result(store), min(as_day(end) or today, today)
    if first > last:
        raise GayauError(f"The period starts on {first}, after its end on {last}. Check --from and --to.")
    unfinished = Unfinished(store.folder / "fetched-pages", today)
    earlier = [] if start else [day for day in unfinished.days() if day < first]
    stopped = None
    with connect() as client:
        fetched = Fetch(client, unfinished)
        try:
            fetched.period(first, last, earlier)
        except SiteDown as error:
            stopped = error

    found = Found(skipped=fetched.skipped)
    for url, page in fetched.pages.items():
        found.add(url, [(PAGES, sheet) for sheet in page.sheets])
    remarks = [f"{remark}: {_some(races)}." for remark, races in fetched.lacking.items()]
    if not found.files and (stopped or store.manifest() is None):
        unfinished.finish(fetched.finished)
        why = next(iter([*fetched.skipped.values(), *remarks]), "Try a longer period.")
        raise stopped or GayauError(f"The HKJC shows no results from {first} to {last}.\n{why}")
    imported = keep(found, Hints(), store, official=True)
    unfinished.finish(fetched.finished)
    if stopped:
        raise GayauError(f"{stopped}\nWhat came before is stored, and the same command goes on from there.")
    imported.remarks.extend(remarks)
    return imported


def _last_result(store: Store) -> date:
    found = store.read()
    days = found[0].days[found[0].was_run] if found and not found[0].simulated else []
    if not len(days):
        raise GayauError(
            "No real results are stored, so there is no last day to go on from.\n"
            "Run `gayau data import hong-kong` first, or give --from DATE."
        )
    return days[-1].item()


def _some(races: list[str]) -> str:
    more = len(races) - _MOST_NAMED
    return "; ".join(races[:_MOST_NAMED]) + (f"; and {more:,} more meetings" if more > 0 else "")
