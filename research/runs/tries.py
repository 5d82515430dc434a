"""Counting the variants tried on some races, since fifty backtests by hand amount to a sweep."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from gayau.research.runs.log import LogEntry
from gayau.support.cache import digest

_MONEY_OPTIONS = re.compile(r" --(stake |bankroll |set stake=)\S+")


def result_digest(bets: int, winners: int, roi: float) -> str:
    """Return a digest that is equal for the same bets and returns, and empty for no bets."""
    return digest(f"{int(bets)} {int(winners)} {roi:.6f}")[:10] if bets else ""


def variants(earlier: Sequence[LogEntry], this: LogEntry) -> int:
    """Count this run and the others on its races, and each cell of another sweep.

    A result that has been seen is not a new try. Nor is a variant's first result on other data or at another
    stake. A second one there is new: something changed that the log cannot see, such as an imported module.
    A sweep's own cells do not count against it, since it chooses among them only on earlier races.
    """
    results, tries = {""}, 1
    run_under: dict[str, set[object]] = defaultdict(set)
    # The latest come first, since an entry of 0.2.0 can be matched to a later one only by its command.
    for entry in (this, *(each for each in reversed(earlier) if _overlap(each, this))):
        command = _MONEY_OPTIONS.sub("", entry.command)
        for index, result in enumerate(entry.results):
            conditions = entry.generation, entry.command, index, bool(entry.variants)
            by_command = f"{index} {command}"
            variant = entry.variants[index] if entry.variants else by_command
            rerun = bool(run_under[variant]) and conditions not in run_under[variant]
            if entry is not this and result not in results and not rerun:
                tries += 1
            results.add(result)
            if result:
                run_under[variant].add(conditions)
                run_under[by_command].add(conditions)
    return tries


def _overlap(one: LogEntry, other: LogEntry) -> bool:
    """Return whether two runs share at least half of the shorter one's period."""
    (first, last), (start, end) = (
        [date.fromisoformat(day).toordinal() for day in (each.first, each.last)] for each in (one, other)
    )
    shared = min(last, end) - max(first, start) + 1
    return one.data == other.data and 2 * shared >= min(last - first, end - start) + 1
