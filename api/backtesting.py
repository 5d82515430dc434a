"""`backtest`: replay a strategy against the tote, and say how sure one can be of the result."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any, Unpack

import numpy as np
import pandas as pd

from gayau.backtest import statistics
from gayau.backtest.closing import as_closed
from gayau.backtest.engine import Replay, replay
from gayau.backtest.favourite import backing_favourites
from gayau.backtest.statistics.money import profit_cents
from gayau.backtest.strategy import Strategy
from gayau.backtest.tote import Tote
from gayau.data.forecasts import Forecasts
from gayau.data.history import History, Odds
from gayau.data.source import Source
from gayau.model.metrics import hits
from gayau.research.plausibility import distrusted, suspect_result
from gayau.research.runs.keeping import logged
from gayau.research.runs.tries import Tried
from gayau.research.spec import Choices, RunSpec
from gayau.research.strategies import AnyStrategy, settings_of, strategy_name
from gayau.support.notebook import Displayed
from gayau.support.words import counted


@dataclass(frozen=True)
class Run:
    """What was run."""

    strategy: str
    settings: dict[str, Any]
    model: str
    fit: dict[str, Any]
    """The arguments of the model's last `fit` that were not defaults, such as your own features."""
    seed: int | None
    odds: Odds
    at: str | None
    preoff_races: int
    """Races that were decided without their final odds."""
    card_races: int
    """Those of them that had no board, and were decided on the card alone."""
    where: tuple[str, ...]
    pools: tuple[str, ...]
    stake: float | None
    bankroll: float | None
    rebate: bool
    flexi: bool
    commission: float
    rules: str | None


@dataclass(frozen=True, eq=False)
class Favourite:
    """A flat Win bet on the final favourite in the same races, with no limit on the bankroll."""

    totals: statistics.Totals
    curve: pd.DataFrame = field(repr=False)
    accuracy: float
    top3: float


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Displayed):
    source: Source
    run: Run
    ledger: pd.DataFrame
    closed: pd.DataFrame
    """The ledger as the final odds saw it. See `backtest.closing.as_closed`."""
    summary: statistics.Summary
    accuracy: float
    """How often the forecast's top pick won, in every race, bet on or not."""
    top3: float
    favourite: Favourite
    pools: pd.DataFrame
    """Each pool's `closed` races, its `profit`, and its ROI: `predicted`, `worth` and `realised`."""
    seasons: pd.DataFrame
    breakdowns: dict[str, pd.DataFrame]
    ruin: date | None
    no_bets: str | None
    """Why there were none."""
    skipped: dict[str, int]
    """Bets that the strategy asked for and did not get, by the reason."""
    at_listed_odds: int
    """Win bets that were settled at listed odds which are cut short, for want of a dividend."""
    warnings: tuple[str, ...]
    forecasts: Forecasts
    races: np.ndarray
    run_id: int | None = None
    """Its number in `runs`; None if the store cannot be written to."""
    tried: Tried | None = None

    def __repr__(self) -> str:
        totals = self.summary.totals
        return (
            f"Backtest of {self.run.strategy} with {self.run.model} on {self.source.races:,} "
            f"{self.source.label}: {counted(totals.bets, 'bet')}, profit {totals.profit:+,.2f}.\n"
            + (self.no_bets or self.summary.verdict.sentence)
        )

    def export(self) -> pd.DataFrame:
        """The ledger without the columns that only index the store."""
        return self.ledger.drop(columns=["race", "runner"])

    def figures(self) -> dict[str, Any]:
        """The result as plain values, for JSON."""
        favourite = self.favourite
        return {
            "run_id": self.run_id,
            "races": self.source.races,
            **self.summary.figures(),
            "accuracy": self.accuracy,
            "top3": self.top3,
            "ruined_on": self.ruin,
            "no_bets": self.no_bets,
            "skipped": self.skipped,
            "at_listed_odds": self.at_listed_odds,
            "tried": self.tried and asdict(self.tried),
            "warnings": list(self.warnings),
            "source": asdict(self.source),
            "run": asdict(self.run),
            "favourite": asdict(favourite.totals) | {"accuracy": favourite.accuracy, "top3": favourite.top3},
            "pools": self.pools.to_dict("records"),
            "seasons": self.seasons.to_dict("records"),
            "by": {by: table.to_dict("records") for by, table in self.breakdowns.items()},
        }


def backtest(
    strategy: AnyStrategy,
    *,
    late_money: float = statistics.LATE_MONEY,
    by: str | Iterable[str] | None = None,
    **choices: Unpack[Choices],
) -> Backtest:
    """Replay a strategy (a name, a `.py` file, a class or an object) on a model's forecasts or your own."""
    spec = RunSpec.of(strategy, **choices)
    statistics.check_late_money(late_money)

    stored = spec.open()
    breakdowns = statistics.breakdown_names(by, stored.history)
    checked = spec.checked([spec.pipeline(stored)])
    tote, staked = spec.tote(checked.forecasts[0]), spec.staked()
    loaded, history = tote.forecasts, tote.forecasts.history
    done = replay(tote, spec.strategy, spec.races(loaded), spec.staking)
    races, ledger = done.races, done.ledger
    ruin = history.days[races[-1]].item() if done.ruined else None
    nominal = _nominal_stake(staked, spec.staking.stake, tote.rules.unit)
    run = Run(
        strategy=strategy_name(staked),
        settings=settings_of(staked),
        model=loaded.name,
        fit={name: value for name, value in loaded.settings.items() if value},
        seed=loaded.settings.get("seed"),
        odds=checked.odds,
        preoff_races=loaded.preoff_races(races),
        at=checked.at,
        card_races=loaded.card_races(races),
        where=spec.race_filter.conditions,
        pools=done.pools,
        stake=nominal,
        bankroll=done.bankroll,
        rebate=spec.staking.rebate,
        flexi=spec.staking.flexi,
        commission=tote.commission,
        rules=spec.rules_file,
    )
    closed = as_closed(tote, ledger)
    by_pool = _by_pool(tote, done, closed)
    summary = statistics.summarise(
        closed, history, len(races), done.bankroll, late_money, loaded.board, races[-1]
    )
    suspicions = checked.suspicions + suspect_result(history, races, summary.verdict)
    ignored_stake = _ignored_stake(spec.strategy, spec.staking.stake, ledger)
    accuracy, top3 = _hits(history, loaded.probability, races)
    result = Backtest(
        source=spec.source(history, races, ruin),
        run=run,
        ledger=ledger,
        closed=closed,
        summary=distrusted(summary, suspicions),
        accuracy=accuracy,
        top3=top3,
        favourite=_favourite(tote, races, nominal or Strategy.stake),
        pools=by_pool,
        seasons=statistics.breakdown(closed, history, "season"),
        breakdowns={name: statistics.breakdown(closed, history, name) for name in breakdowns},
        ruin=ruin,
        no_bets=_why_no_bets(staked, done, by_pool) if ledger.empty else None,
        skipped=done.skipped,
        at_listed_odds=_at_listed_odds(history, ledger) if tote.rules.odds_cut_off else 0,
        warnings=(*suspicions, *checked.hindsight, *ignored_stake),
        forecasts=loaded,
        races=races,
    )
    asked = {"strategy": strategy, **choices, "by": by}
    return logged(result, stored, races, checked.odds, asked, [spec.variant(loaded)])


def _nominal_stake(strategy: Strategy, given: float | None, unit: float) -> float | None:
    """The stake that was given, or else the strategy's own setting if that is a sum of money."""
    stake = given or settings_of(strategy).get("stake")
    return stake if isinstance(stake, int | float) and unit <= stake < math.inf else None


def _ignored_stake(strategy: Strategy, given: float | None, ledger: pd.DataFrame) -> list[str]:
    stakes = ledger["stake"].unique()
    if given is None or "stake" in settings_of(strategy) or len(stakes) != 1 or stakes[0] == given:
        return []
    return [f"Every bet staked {stakes[0]:,.10g}, not the --stake. A strategy gets that as self.stake."]


def _at_listed_odds(history: History, ledger: pd.DataFrame) -> int:
    declared = history.dividends["race"][history.dividends["pool"] == "win"]
    return int(((ledger["pool"] == "win") & ~ledger["race"].isin(declared)).sum())


def _hits(history: History, probability: np.ndarray, races: np.ndarray) -> tuple[float, float]:
    accuracy, top3 = hits(history, probability, races)
    return float(accuracy.mean()), float(pd.Series(top3).mean())


def _favourite(tote: Tote, races: np.ndarray, stake: float) -> Favourite:
    history, ledger = tote.forecasts.history, backing_favourites(tote, races, stake)
    found = _hits(history, history.board("final").market, races)
    return Favourite(statistics.totals(ledger), statistics.curve(ledger), *found)


def _by_pool(tote: Tote, done: Replay, closed: pd.DataFrame) -> pd.DataFrame:
    def row(pool: str) -> dict[str, Any]:
        bets = closed[closed["pool"] == pool]
        staked = bets["stake"].sum()
        expected = (bets["stake"] * bets["probability"] * bets["odds"]).sum()
        return {
            "pool": pool,
            "closed": int((~tote.pools[pool].open[done.races]).sum()),
            "bets": len(bets),
            "staked": staked,
            "profit": profit_cents(bets).sum() / 100,
            "predicted": expected / staked - 1 if staked else np.nan,
            "worth": (bets["stake"] * bets["worth"]).sum(skipna=False) / staked - 1 if staked else np.nan,
            "realised": bets["payout"].sum() / staked - 1 if staked else np.nan,
        }

    return pd.DataFrame(map(row, done.pools))


def _why_no_bets(strategy: Strategy, done: Replay, by_pool: pd.DataFrame) -> str:
    if (by_pool["closed"] == len(done.races)).all():
        return f"None of these races has dividends for {' or '.join(done.pools)}, so no bet could be settled."
    if done.skipped:
        counts = ", ".join(f"{bets:,} {reason}" for reason, bets in done.skipped.items())
        return f"None of the strategy's bets could be taken: {counts}."
    return strategy.why_no_bets()
