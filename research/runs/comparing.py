"""`compare`: whether B really beats A, race by race on the races that they share."""

from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from gayau.data.boards import Odds
from gayau.data.forecasts import shared_races
from gayau.data.source import Source
from gayau.model.market import gains
from gayau.research.checking import load_checked
from gayau.research.fits.fit import Fit
from gayau.research.fits.forecasts import Pipeline
from gayau.research.races import Stored, open_races
from gayau.research.runs import paired
from gayau.research.runs.keeping import days_of
from gayau.research.runs.listing import run_number
from gayau.research.runs.log import Log, LogEntry
from gayau.research.runs.tries import variants
from gayau.support.arguments import Day, as_day
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed


@dataclass(frozen=True)
class Side:
    name: str
    description: str
    figure: float
    """On the shared races: a run's ROI, or a fit's gain over the market in nats a race."""
    staked: float | None = None
    profit: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    measure: Literal["roi", "gain"]
    a: Side
    b: Side
    data: str
    races: int
    first: date
    last: date
    difference: float
    """B's figure less A's."""
    low: float
    high: float
    """With `low`, the paired 95% interval."""
    better: str | None
    """The name of the one that is shown to be better, if either is."""
    sentence: str
    warnings: list[str]
    seasons: pd.DataFrame
    """season, races, a, b, difference, low, high."""
    curve: pd.DataFrame = field(repr=False)
    """date, a, b: each one's figure as it built up."""

    def __repr__(self) -> str:
        return f"{self.b.name} against {self.a.name} on {self.races:,} {self.data}.\n{self.sentence}"

    def figures(self) -> dict[str, Any]:
        """The result as plain values, for JSON."""
        plain = {name: value for name, value in vars(self).items() if name != "curve"}
        return plain | {"a": asdict(self.a), "b": asdict(self.b), "seasons": self.seasons.to_dict("records")}


def compare(
    a: object,
    b: object,
    *,
    start: Day = None,
    end: Day = None,
    odds: Odds | None = None,
    at: str | None = None,
) -> Comparison:
    """Compare two runs by their ROI, or two fits by their log loss.

    A run is its number, or the result of `backtest` or `sweep`. A fit is anything that `model` takes, the
    result of `fit`, or forecasts of your own. `odds` and `at` choose the board that both fits are given.
    """
    period = as_day(start), as_day(end)
    given = [getattr(each, "run_id", each) for each in (a, b)]
    if any(each is None for each in given):
        raise GayauError("That run was not logged, since the store cannot be written to.")
    first, second = map(run_number, given)
    if (first is None) != (second is None):
        raise GayauError("Compare two runs, by their numbers in 'gayau runs', or two fits, by their names.")
    if first is None or second is None:
        return _of_fits(open_races(), a, b, period, odds or "any", at)
    if odds or at:
        raise GayauError("--odds and --at are for comparing fits. A run keeps the odds that it was made on.")
    return _of_runs(open_races(), first, second, period)


def _of_runs(stored: Stored, first: int, second: int, period: tuple[date | None, date | None]) -> Comparison:
    log = Log.of(stored.store)
    entries = log.entry(first), log.entry(second)
    keys = [log.array(entry, "races") for entry in entries]
    shared = np.intersect1d(keys[0], keys[1]) if entries[0].data == entries[1].data else keys[0][:0]
    days = days_of(shared)
    shared = shared[
        (days >= np.datetime64(period[0] or date.min)) & (days <= np.datetime64(period[1] or date.max))
    ]
    if not shared.size:
        spans = "; ".join(
            f"run {each.id} has {each.data} from {each.first} to {each.last}" for each in entries
        )
        raise GayauError(f"The runs share no race{' in that period' if any(period) else ''}: {spans}.")

    sides, series = [], []
    for entry, own in zip(entries, keys, strict=True):
        money = log.array(entry, "money")
        by_race = pd.DataFrame(money, index=own[money["race"]]).reindex(shared, fill_value=0)
        staked, profit = by_race["staked"].sum(), by_race["profit"].sum()
        if not staked:
            raise GayauError(f"Run {entry.id} has no bet in the races that they share, so it has no ROI.")
        sides.append(Side(f"run {entry.id}", entry.command, profit / staked, staked, profit))
        series.append(
            paired.Series(*(by_race[name].to_numpy(float) for name in ("profit", "staked", "spread")))
        )
    cautions = _cautions(entries, variants(log.entries(), max(entries, key=lambda entry: entry.id)))
    cautions += [
        f"Run {entry.id} shows signs of look-ahead, so do not trust the difference."
        for entry in entries
        if log.figures(entry).get("suspect")
    ]
    return _compared(stored, "roi", sides, series, days_of(shared), entries[0].data, cautions)


def _cautions(entries: tuple[LogEntry, LogEntry], tries: int) -> list[str]:
    one, other = entries
    found = []
    if one.odds != other.odds:
        found.append(
            f"Run {one.id} has --odds {one.odds} and run {other.id} --odds {other.odds}, so the difference "
            "is partly that of the odds. To compare strategies, give both the same."
        )
    if seers := [f"run {entry.id}" for entry in entries if entry.hindsight]:
        found.append(f"The bets of {' and '.join(seers)} were chosen on final odds, which is hindsight.")
    if tries > len(entries):
        found.append(
            f"{tries:,} variants have been tried on these races. If these two were picked for their results, "
            "the interval is too narrow."
        )
    return found


def _of_fits(
    stored: Stored, a: object, b: object, period: tuple[date | None, date | None], odds: Odds, at: str | None
) -> Comparison:
    history = stored.history
    checked = load_checked([_pipeline(stored, each, odds, at) for each in (a, b)], *period)
    races = shared_races(checked.forecasts, *period)
    sides, series = [], []
    for each in checked.forecasts:
        gain = gains(each, races)
        described = ", ".join(f"{name}={value}" for name, value in each.settings.items() if value)
        sides.append(Side(each.name, described, gain.mean()))
        series.append(paired.Series(gain, np.ones(len(races)), np.zeros(len(races))))
    warnings = checked.warnings
    if checked.odds == "any" and (early := checked.forecasts[0].preoff_races(races)):
        warnings.append(
            f"In {early:,} of these races the market is a pre-off board, which is easier to beat. "
            "--odds final scores both against the final odds."
        )
    return _compared(
        stored, "gain", sides, series, history.days[races], Source.of(history, races).label, warnings
    )


def _pipeline(stored: Stored, given: Any, odds: Odds, at: str | None) -> Pipeline:
    given = given.name if isinstance(given, Fit) else given
    own = isinstance(given, pd.DataFrame) or (
        Path(given).is_file() and Path(given).suffix.lower() not in ("", ".py")
    )
    return Pipeline.of(None if own else given, given if own else None, odds, at=at, stored=stored)


def _compared(
    stored: Stored,
    measure: Literal["roi", "gain"],
    sides: list[Side],
    series: list[paired.Series],
    days: np.ndarray,
    data: str,
    warnings: list[str],
) -> Comparison:
    (a, b), rules = sides, stored.history.rules
    lead = paired.difference(series[0], series[1], days)
    seasons = pd.Series(rules.season_of(days))
    rows = []
    for season, races in seasons.groupby(seasons).indices.items():
        one, other = (each.take(races) for each in series)
        part = paired.difference(one, other, days[races])
        rows.append(
            (rules.season_name(season), len(races), one.rate, other.rate, part.value, part.low, part.high)
        )
    better = None if lead.too_few else b.name if lead.low > 0 else a.name if lead.high < 0 else None
    built_up = {name: each.made / each.weight.sum() for name, each in zip("ab", series, strict=True)}
    return Comparison(
        measure=measure,
        a=a,
        b=b,
        data=data,
        races=len(days),
        first=days[0].item(),
        last=days[-1].item(),
        difference=lead.value,
        low=lead.low,
        high=lead.high,
        better=better,
        sentence=_sentence(measure, a.name, b.name, lead),
        warnings=warnings,
        seasons=pd.DataFrame(rows, columns=["season", "races", "a", "b", "difference", "low", "high"]),
        curve=pd.DataFrame({"date": days, **built_up}).groupby("date").sum().cumsum().reset_index(),
    )


def _sentence(measure: str, a: str, b: str, lead: paired.Difference) -> str:
    if not (lead.value or lead.low or lead.high):
        return f"No difference: {a} and {b} did just the same in every race."
    size = abs(lead.value)
    by = f"{100 * size:.1f} points of ROI" if measure == "roi" else f"a gain of {size:.4f}"
    ahead, behind = (b, a) if lead.value > 0 else (a, b)
    if lead.too_few:
        return f"Too little to tell: {ahead} is ahead of {behind} by {by}, but {lead.too_few}."
    if lead.low > 0 or lead.high < 0:
        return f"A real difference: {ahead} beats {behind} by {by}, which is more than luck can explain."
    return f"No difference shown: {ahead} is ahead of {behind} by {by}, but luck could explain that."
