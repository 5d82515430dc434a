"""Whether one run or fit beats another by more than luck, on the races that they share."""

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
from gayau.research.fitting import Fit
from gayau.research.paired import Difference, RaceOutcomes, difference
from gayau.research.pipeline import Pipeline
from gayau.research.runs.log import LogEntry, RunLog, parse_run_number
from gayau.research.runs.tracking import count_variants, days_of
from gayau.research.stored_races import StoredRaces, open_races
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed

Period = tuple[date | None, date | None]


@dataclass(frozen=True)
class Side:
    name: str
    description: str
    figure: float
    """A run's ROI, or a fit's gain over the market in nats a race, on the shared races."""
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
    """`low` and `high` are the ends of the paired 95% interval."""
    better: str | None
    """The name of the one that is shown to be better, if either is."""
    sentence: str
    warnings: list[str]
    seasons: pd.DataFrame
    """season, races, a, b, difference, low, high."""
    curve: pd.DataFrame = field(repr=False)
    """date, a, b: each side's cumulative figure."""

    def __repr__(self) -> str:
        return f"{self.b.name} against {self.a.name} on {self.races:,} {self.data}.\n{self.sentence}"

    def figures(self) -> dict[str, Any]:
        """Return the result as plain values, for JSON."""
        plain = {name: value for name, value in vars(self).items() if name != "curve"}
        return plain | {"a": asdict(self.a), "b": asdict(self.b), "seasons": self.seasons.to_dict("records")}


def compare_any(a: object, b: object, period: Period, odds: Odds | None, at: str | None) -> Comparison:
    """Compare two runs or two fits, whichever they are."""
    given = [getattr(each, "run_id", each) for each in (a, b)]
    if any(each is None for each in given):
        raise GayauError("That run was not logged, since the store cannot be written to.", "not_found")
    first, second = map(parse_run_number, given)
    if (first is None) != (second is None):
        raise GayauError(
            "Compare two runs, by their numbers in 'gayau runs', or two fits, by their names.",
            "conflicting_arguments",
        )
    if first is None or second is None:
        return _compare_fits(open_races(), a, b, period, odds or "any", at)
    if odds or at:
        raise GayauError(
            "--odds and --at are for comparing fits. A run keeps the odds that it was made on.",
            "conflicting_arguments",
        )
    return _compare_runs(open_races(), first, second, period)


def _compare_runs(stored: StoredRaces, first: int, second: int, period: Period) -> Comparison:
    log = RunLog.of(stored.store)
    entries = log.entry(first), log.entry(second)
    keys = [log.array(entry, "races") for entry in entries]
    shared = np.intersect1d(keys[0], keys[1]) if entries[0].data == entries[1].data else keys[0][:0]
    start, end = np.datetime64(period[0] or date.min), np.datetime64(period[1] or date.max)
    shared = shared[(days_of(shared) >= start) & (days_of(shared) <= end)]
    if not shared.size:
        spans = "; ".join(
            f"run {each.id} has {each.data} from {each.first} to {each.last}" for each in entries
        )
        raise GayauError(
            f"The runs share no race{' in that period' if any(period) else ''}: {spans}.", "no_data"
        )

    sides, outcomes = [], []
    for entry, own in zip(entries, keys, strict=True):
        money = log.array(entry, "money")
        by_race = pd.DataFrame(money, index=own[money["race"]]).reindex(shared, fill_value=0)
        staked, profit = by_race["staked"].sum(), by_race["profit"].sum()
        if not staked:
            raise GayauError(
                f"Run {entry.id} has no bet in the races that they share, so it has no ROI.", "no_data"
            )
        sides.append(Side(f"run {entry.id}", entry.command, profit / staked, staked, profit))
        outcomes.append(RaceOutcomes(*by_race[["profit", "staked", "spread"]].to_numpy(float).T))
    later = max(entries, key=lambda entry: entry.id)
    warnings = _run_warnings(entries, count_variants(log.entries(), later))
    warnings += [
        f"Run {entry.id} shows signs of look-ahead, so do not trust the difference."
        for entry in entries
        if log.figures(entry).get("suspect")
    ]
    return _comparison(stored, "roi", sides, outcomes, days_of(shared), entries[0].data, warnings)


def _run_warnings(entries: tuple[LogEntry, LogEntry], variants: int) -> list[str]:
    one, other = entries
    warnings = []
    if one.odds != other.odds:
        warnings.append(
            f"Run {one.id} has --odds {one.odds} and run {other.id} --odds {other.odds}, so the difference "
            "is partly that of the odds. To compare strategies, give both the same."
        )
    if with_hindsight := [f"run {entry.id}" for entry in entries if entry.hindsight]:
        warnings.append(
            f"The bets of {' and '.join(with_hindsight)} were chosen on final odds, which is hindsight."
        )
    if variants > len(entries):
        warnings.append(
            f"{variants:,} variants have been tried on these races. If these two were picked for their "
            "results, the interval is too narrow."
        )
    return warnings


def _compare_fits(
    stored: StoredRaces, a: object, b: object, period: Period, odds: Odds, at: str | None
) -> Comparison:
    history = stored.history
    checked = load_checked([_pipeline(stored, each, odds, at) for each in (a, b)], *period)
    races = shared_races(checked.forecasts, *period)
    sides, outcomes = [], []
    for each in checked.forecasts:
        gain = gains(each, races)
        described = ", ".join(f"{name}={value}" for name, value in each.settings.items() if value)
        sides.append(Side(each.name, described, gain.mean()))
        outcomes.append(RaceOutcomes.of_gains(gain))
    warnings = checked.warnings
    if checked.odds == "any" and (early := checked.forecasts[0].preoff_races(races)):
        warnings.append(
            f"In {early:,} of these races the market is a pre-off board, which is easier to beat. "
            "--odds final scores both against the final odds."
        )
    data = Source.of(history, races).label
    return _comparison(stored, "gain", sides, outcomes, history.days[races], data, warnings)


def _pipeline(stored: StoredRaces, given: Any, odds: Odds, at: str | None) -> Pipeline:
    if isinstance(given, pd.DataFrame):
        return Pipeline.of(stored, forecasts=given, odds=odds, at=at)
    name = given.name if isinstance(given, Fit) else given
    if Path(name).is_file() and Path(name).suffix.lower() not in ("", ".py"):
        return Pipeline.of(stored, forecasts=name, odds=odds, at=at)
    return Pipeline.of(stored, model=name, odds=odds, at=at)


def _comparison(
    stored: StoredRaces,
    measure: Literal["roi", "gain"],
    sides: list[Side],
    outcomes: list[RaceOutcomes],
    days: np.ndarray,
    data: str,
    warnings: list[str],
) -> Comparison:
    (a, b), rules = sides, stored.history.rules
    lead = difference(outcomes[0], outcomes[1], days)
    seasons = pd.Series(rules.season_of(days))
    rows = []
    for season, races in seasons.groupby(seasons).indices.items():
        one, other = (each.take(races) for each in outcomes)
        part = difference(one, other, days[races])
        rows.append((rules.season_name(season), len(races), one.rate, other.rate, part.value, *part.interval))
    low, high = lead.interval
    behind, ahead = (a.name, b.name) if lead.value > 0 else (b.name, a.name)
    cumulative = {name: each.made / each.weight.sum() for name, each in zip("ab", outcomes, strict=True)}
    return Comparison(
        measure=measure,
        a=a,
        b=b,
        data=data,
        races=len(days),
        first=days[0].item(),
        last=days[-1].item(),
        difference=lead.value,
        low=low,
        high=high,
        better=ahead if lead.significant else None,
        sentence=_sentence(measure, ahead, behind, lead),
        warnings=warnings,
        seasons=pd.DataFrame(rows, columns=["season", "races", "a", "b", "difference", "low", "high"]),
        curve=pd.DataFrame({"date": days, **cumulative}).groupby("date").sum().cumsum().reset_index(),
    )


def _sentence(measure: str, ahead: str, behind: str, lead: Difference) -> str:
    if not (lead.value or lead.error):
        return f"No difference: {ahead} and {behind} did just the same in every race."
    size = abs(lead.value)
    by = f"{100 * size:.1f} points of ROI" if measure == "roi" else f"a gain of {size:.4f}"
    if lead.too_few:
        return f"Too little to tell: {ahead} is ahead of {behind} by {by}, but {lead.too_few}."
    if lead.significant:
        return f"A real difference: {ahead} beats {behind} by {by}, which is more than luck can explain."
    return f"No difference shown: {ahead} is ahead of {behind} by {by}, but luck could explain that."
