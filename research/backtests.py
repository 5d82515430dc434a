"""Running a backtest: the replay of one strategy, its result, and its entry in the run log."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.closing import as_closed
from gayau.backtest.engine import Replay, backing_favourites, replay
from gayau.backtest.result import Result
from gayau.backtest.staking import Tickets
from gayau.backtest.statistics.breakdowns import breakdown_names
from gayau.backtest.statistics.money import Totals, curve, totals
from gayau.backtest.statistics.price_moves import PriceMoves, price_moves
from gayau.backtest.statistics.verdict import Doubts, check_late_money
from gayau.backtest.strategy import Strategy
from gayau.backtest.tote import Tote
from gayau.data.forecasts import Forecasts
from gayau.data.history import History, Odds
from gayau.data.source import Source
from gayau.model.metrics import calibration_table, hits
from gayau.research.checking import Checked
from gayau.research.runs.tracking import PendingRun
from gayau.research.spec import Choices, RunSpec
from gayau.research.strategies import AnyStrategy, settings_of, strategy_name, why_none_asked


@dataclass(frozen=True, kw_only=True)
class Run:
    """What a backtest or a sweep ran, and on which odds."""

    strategy: str
    seed: int | None
    """The seed of the fit; for a sweep, None unless its fits share one."""
    bankroll: float | None
    odds: Odds
    at: str | None
    preoff_races: int
    """The races that were decided without their final odds."""
    card_races: int
    """Those of them that had no board, and were decided on the card alone."""
    where: tuple[str, ...]
    flexi: bool
    commission: float
    tickets: Tickets
    """The most tickets in one pool of one race."""

    @classmethod
    def of(
        cls, spec: RunSpec, checked: Checked, tote: Tote, races: np.ndarray, bankroll: float | None
    ) -> "Run":
        seeds = {each.settings.get("seed") for each in checked.forecasts} - {None}
        return cls(
            strategy=strategy_name(spec.strategy),
            seed=seeds.pop() if len(seeds) == 1 else None,
            bankroll=bankroll,
            odds=checked.odds,
            at=checked.at,
            preoff_races=tote.forecasts.preoff_races(races),
            card_races=tote.forecasts.card_races(races),
            where=spec.race_filter.conditions,
            flexi=spec.staking.flexi,
            commission=tote.commission,
            tickets=spec.max_tickets,
        )


@dataclass(frozen=True, kw_only=True)
class BacktestRun(Run):
    """A run with one model and one value for each setting."""

    settings: dict[str, Any]
    model: str
    fit: dict[str, Any]
    """The arguments of the model's last `fit` that were not defaults, such as your own features."""
    pools: tuple[str, ...]
    stake: float | None
    rebate: bool
    rules: str | None


@dataclass(frozen=True, eq=False)
class Favourite:
    """The baseline: a flat Win bet on the final favourite in the same races, with unlimited funds."""

    totals: Totals
    curve: pd.DataFrame = field(repr=False)
    accuracy: float
    top3: float

    def scaled_curve(self, staked: float) -> pd.DataFrame:
        """Return the curve with its stakes scaled to add up to this sum."""
        scale = staked / (self.totals.staked or 1)
        return (self.curve.set_index("date") * scale).reset_index()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Backtest(Result):
    """The result of replaying one strategy on one set of forecasts."""

    source: Source
    run: BacktestRun
    forecasts: Forecasts
    accuracy: float
    """How often the forecast's top pick won, in every race, bet on or not."""
    top3: float
    favourite: Favourite
    skipped: dict[str, int]
    """The bets that the strategy asked for and did not get, counted by reason."""
    at_listed_odds: int
    """The Win bets that had no dividend, and were settled at listed odds which are rounded down."""

    @property
    def subject(self) -> str:
        run, source = self.run, self.source
        return f"Backtest of {run.strategy} with {run.model} on {source.races:,} {source.label}"

    def calibrations(self) -> dict[str, pd.DataFrame]:
        """Return the calibration of the forecasts and of the final market, over every runner replayed."""
        market = self.history.board("final").market
        chances = {self.forecasts.name: self.forecasts.probability, "market": market}
        return {name: calibration_table(self.history, chance, self.races) for name, chance in chances.items()}

    def figures(self) -> dict[str, Any]:
        favourite = self.favourite
        return super().figures() | {
            "accuracy": self.accuracy,
            "top3": self.top3,
            "skipped": self.skipped,
            "at_listed_odds": self.at_listed_odds,
            "run": asdict(self.run),
            "favourite": asdict(favourite.totals) | {"accuracy": favourite.accuracy, "top3": favourite.top3},
        }


def run_backtest(
    strategy: AnyStrategy, choices: Choices, late_money: float, by: str | Iterable[str] | None
) -> Backtest:
    """Replay a strategy, judge the result and log the run."""
    spec = RunSpec.of(strategy, **choices)
    check_late_money(late_money)
    stored = spec.open()
    breakdowns = breakdown_names(by, stored.history)

    checked = spec.checked_forecasts([spec.pipeline(stored)])
    tote, staked = spec.tote(checked.forecasts[0]), spec.staked_strategy()
    forecasts, history = tote.forecasts, tote.forecasts.history
    replayed = replay(tote, spec.strategy, spec.races(forecasts), spec.staking)
    races, ledger = replayed.races, replayed.ledger
    closed = as_closed(tote, ledger)
    closed_races = count_closed_races(tote, replayed.pools, races)
    ruin = history.days[races[-1]].item() if replayed.ruined else None

    run = BacktestRun(
        **vars(Run.of(spec, checked, tote, races, replayed.bankroll)),
        settings=settings_of(staked),
        model=forecasts.name,
        fit={name: value for name, value in forecasts.settings.items() if value},
        pools=replayed.pools,
        stake=_nominal_stake(staked, spec.staking.stake, tote.rules.unit),
        rebate=spec.staking.rebate,
        rules=spec.rules_file,
    )
    source = spec.source(history, races, ruin)
    arguments = {"strategy": strategy, **choices, "by": by, "late_money": late_money}
    pending = PendingRun.of(stored, arguments, source, checked.odds, ledger, [spec.variant_digest(forecasts)])
    doubts = Doubts(
        late_money=late_money,
        variants=pending.count_variants(),
        suspicions=checked.suspicions,
        replayed=(history, races),
    )
    accuracy, top3 = _hit_rates(history, forecasts.probability, races)
    result = Backtest.of(
        closed,
        history,
        races,
        doubts,
        by=breakdowns,
        closed_races=closed_races,
        warnings=[*checked.hindsight, *_ignored_stake(spec.strategy, spec.staking.stake, ledger)],
        bankroll=replayed.bankroll,
        drift=board_drift(forecasts, ledger, closed),
        source=source,
        ledger=ledger,
        ruin=ruin,
        no_bets=_why_no_bets(staked, tote, replayed, closed_races) if ledger.empty else None,
        run=run,
        forecasts=forecasts,
        accuracy=accuracy,
        top3=top3,
        favourite=_favourite(tote, races, run.stake or Strategy.stake),
        skipped=replayed.skipped,
        at_listed_odds=_at_listed_odds(history, ledger) if tote.rules.odds_cut_off else 0,
    )
    return replace(result, run_id=pending.save(result, races))


def count_closed_races(tote: Tote, pools: Iterable[str], races: np.ndarray) -> dict[str, int]:
    """Count for each pool the races that have no dividends, and so took no bets."""
    return {pool: int(tote.any_pool(pool).lacks_dividends[races].sum()) for pool in pools}


def board_drift(forecasts: Forecasts, ledger: pd.DataFrame, closed: pd.DataFrame) -> PriceMoves | None:
    """Measure how the prices of the bets that were chosen on a pre-off board moved by the close."""
    has_board = forecasts.board.priced(forecasts.history.fields)[ledger["race"].to_numpy()]
    return price_moves(closed, (closed["market"] / ledger["market"]).where(ledger["preoff"] & has_board))


def _nominal_stake(strategy: Strategy, given: float | None, unit: float) -> float | None:
    """Return the stake that was given, or else the strategy's own setting if that is a sum of money."""
    stake = given or settings_of(strategy).get("stake")
    return stake if isinstance(stake, int | float) and unit <= stake < math.inf else None


def _ignored_stake(strategy: Strategy, given: float | None, ledger: pd.DataFrame) -> list[str]:
    """Return a warning if the strategy seems to have ignored `--stake`."""
    stakes = ledger["stake"].unique()
    if given is None or "stake" in settings_of(strategy) or len(stakes) != 1 or stakes[0] == given:
        return []
    return [f"Every bet staked {stakes[0]:,.10g}, not the --stake. A strategy gets that as self.stake."]


def _at_listed_odds(history: History, ledger: pd.DataFrame) -> int:
    declared = history.dividends["race"][history.dividends["pool"] == "win"]
    return int(((ledger["pool"] == "win") & ~ledger["race"].isin(declared)).sum())


def _hit_rates(history: History, probability: np.ndarray, races: np.ndarray) -> tuple[float, float]:
    """Return how often the most probable runner won, and how often it finished in the first three."""
    accuracy, top3 = hits(history, probability, races)
    return float(accuracy.mean()), float(pd.Series(top3).mean())


def _favourite(tote: Tote, races: np.ndarray, stake: float) -> Favourite:
    history, ledger = tote.forecasts.history, backing_favourites(tote, races, stake)
    accuracy, top3 = _hit_rates(history, history.board("final").market, races)
    return Favourite(totals(ledger), curve(ledger), accuracy, top3)


def _why_no_bets(strategy: Strategy, tote: Tote, replayed: Replay, closed_races: dict[str, int]) -> str:
    if all(count == len(replayed.races) for count in closed_races.values()):
        pools = " or ".join(replayed.pools)
        return f"None of these races has dividends for {pools}, so no bet could be settled."
    if replayed.skipped:
        counts = ", ".join(f"{bets:,} {reason}" for reason, bets in replayed.skipped.items())
        return f"None of the strategy's bets could be taken: {counts}."
    return why_none_asked(strategy, tote, replayed.races)
