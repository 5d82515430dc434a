"""A prediction's table of runners: their chances, prices, recent form, and the model's reasons."""

import numpy as np
import pandas as pd

from gayau.backtest.tote import Tote
from gayau.data.earlier_runs import EarlierRuns
from gayau.data.history import History

_COLUMNS = ["race", "number", "bracket", "horse", "jockey", "trainer", "draw", "rating", "age"]
# Judgements of what is worth a line on a screen.
_MAX_REASONS = 3
_SMALLEST_EFFECT = 0.02
_LAST_RUNS = 6


def runner_table(
    tote: Tote, races: np.ndarray, reasons: pd.DataFrame, form: pd.Series, bets: pd.DataFrame
) -> pd.DataFrame:
    """Return the races' starters in card order, each with the single-race bets that pick it first."""
    forecasts, history = tote.forecasts, tote.forecasts.history
    rows = history.fields.rows(races)
    race, probability = history.fields.race[rows], forecasts.probability[rows]
    expected_odds, place_probability = np.full((2, len(rows)), np.nan)
    win, place = tote.pools["win"], tote.pools.get("place")
    priced = win.open[race] & (probability >= 0)
    expected_odds[priced] = win.prices(race[priced], rows[None, priced]).odds
    if place:
        priced &= place.open[race]
        place_probability[priced] = place.chance(tote.markets.line.forecast, race[priced], rows[None, priced])
    bets = bets[bets["legs"].isna()]
    groups, effects = list(reasons.columns), np.expm1(reasons.reindex(rows).to_numpy(float))
    described = pd.Series(
        [f"{bet.pool} {bet.combination} {tote.rules.currency}{bet.stake:.15g}" for bet in bets.itertuples()],
        bets["runner"],
        object,
    )
    win_stakes = bets[bets["pool"] == "win"].groupby("runner")["stake"].sum()
    starters = history.starters[_COLUMNS].take(rows)
    starters = starters.assign(
        last_runs=form,
        probability=probability,
        place_probability=place_probability,
        fair_odds=1 / probability,
        odds=forecasts.board.odds[rows],
        market=forecasts.board.market[rows],
        expected_odds=expected_odds,
        expected_return=probability * expected_odds - 1,
        reasons=[_main_reasons(groups, each) for each in effects],
        stake=win_stakes.reindex(rows, fill_value=0).astype(float),
        bets=described.groupby(level=0).agg("; ".join).reindex(rows, fill_value=""),
    )
    return history.with_race_keys(starters)


def last_runs(history: History, races: np.ndarray) -> pd.Series:
    """Return each starter's last placings as text, the latest first, indexed by its row in the history."""
    starters, rows = history.starters, history.fields.rows(races)
    horses = starters["horse_id"]
    # Indexing only the card's horses saves 0.25 s on a history of 700,000 runs.
    earlier = EarlierRuns(history, horses.where(horses.isin(horses.take(rows))).factorize()[0])
    positions, statuses = starters["position"].to_numpy(), starters["status"].array
    form = []
    for row in rows:
        runs = [run for run in earlier.of(row) if pd.notna(statuses[run])][:_LAST_RUNS]
        form.append("/".join(_placing(positions[run], statuses[run]) for run in runs))
    return pd.Series(form, rows, "str")


def _placing(position: float, status: str) -> str:
    """Return a run's position, or else its code, such as PU, or else 0 for an unplaced finisher."""
    if position > 0:
        return f"{position:.0f}"
    return status if status.isupper() else "0"


def _main_reasons(groups: list[str], effects: np.ndarray) -> str:
    """Name the groups of features that move the runner's probability most, and say by how much."""
    largest = np.argsort(-np.abs(np.log1p(effects)))[:_MAX_REASONS]
    return ", ".join(
        f"{groups[group]} {effects[group]:+.0%}"
        for group in largest
        if abs(effects[group]) >= _SMALLEST_EFFECT
    )
