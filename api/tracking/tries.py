"""How many variants have been tried on some races. Fifty backtests by hand are a sweep."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from gayau.api.tracking.log import LogEntry
from gayau.backtest.statistics import Verdict
from gayau.support.digests import digest
from gayau.support.words import counted


@dataclass(frozen=True)
class Tried:
    """A result as one of all the variants that have been tried on its races."""

    variants: int
    verdict: str
    """The verdict, with the interval widened for that many tries."""
    roi_low: float
    roi_high: float
    sentence: str

    @classmethod
    def of(cls, variants: int, alone: Verdict, widened: Verdict) -> "Tried":
        sentence = f"{counted(variants, 'variant')} on these races, this one included."
        if variants == 1:
            sentence = "No other variant on these races."
        elif alone.word == "profit":
            stands = "the profit stands" if widened.word == "profit" else "the profit is unproven"
            interval = f"{widened.roi_low:+.1%} to {widened.roi_high:+.1%}"
            sentence += f" Allowing for that, the ROI is {interval}, and {stands}."
        else:
            sentence += " The more there are, the more a profit has to show."
        word = widened.word if alone.word == "profit" else alone.word
        return cls(variants, word, widened.roi_low, widened.roi_high, sentence)


def result_digest(bets: int, winners: int, roi: float) -> str:
    """The same for the same bets at any stake, and empty for none."""
    return digest(f"{int(bets)} {int(winners)} {roi:.6f}")[:10] if bets else ""


def variants(earlier: Iterable[LogEntry], this: LogEntry) -> int:
    """This run and the others on its races, counting each cell of another sweep.

    The same result again is no new try, and neither is the same command once the data has changed. A sweep's
    own cells do not count against it, since it chooses among them only on earlier races.
    """
    seen = {"", *this.results}
    first_seen_on = {this.variant: this.generation}
    tries = 1
    for entry in earlier:
        if _overlap(entry, this):
            new = set(entry.results) - seen
            seen |= new
            if first_seen_on.setdefault(entry.variant, entry.generation) == entry.generation:
                tries += len(new)
    return tries


def _overlap(one: LogEntry, other: LogEntry) -> bool:
    """Whether they share at least half of the shorter one's period."""
    (first, last), (start, end) = (
        [date.fromisoformat(day).toordinal() for day in (each.first, each.last)] for each in (one, other)
    )
    shared = min(last, end) - max(first, start) + 1
    return one.data == other.data and 2 * shared >= min(last - first, end - start) + 1
