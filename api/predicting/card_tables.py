"""The tables of a prediction."""

import numpy as np
import pandas as pd

from gayau.backtest.tote import Tote
from gayau.data.history import History
from gayau.data.tables import RACE_KEY

_RACE = [*RACE_KEY, "race_class", "distance", "surface", "going"]
_RUNNER = ["race", "number", "horse", "jockey", "trainer", "draw"]
_MOST_REASONS = 3
_LEAST_REASON = 0.02


def odds_of(history: History, entered: pd.DataFrame) -> np.ndarray:
    """The pre-off odds of the card's runners, for each starter of the history that ends with the card."""
    races = history.races[RACE_KEY].reset_index(names="race").tail(len(entered))
    entered = entered[[*RACE_KEY, "number", "preoff_odds"]].merge(races)
    rows = history.locate(entered["race"].to_numpy(), entered["number"].to_numpy())
    odds = np.full(len(history.starters), np.nan)
    odds[rows[rows >= 0]] = entered["preoff_odds"].to_numpy()[rows >= 0]
    return odds


def races(history: History, chosen: np.ndarray) -> pd.DataFrame:
    withdrawn = history.withdrawn
    scratched = [withdrawn["number"][withdrawn["race"] == race].tolist() for race in chosen]
    return history.races[_RACE].take(chosen).reset_index(drop=True).assign(scratched=scratched)


def runners(tote: Tote, chosen: np.ndarray, reasons: pd.DataFrame) -> pd.DataFrame:
    """The races' starters as one model sees them, indexed by their rows in the history."""
    forecasts = tote.forecasts
    rows = forecasts.history.fields.rows(chosen)
    race = forecasts.history.fields.race[rows]
    win, place = (tote.pools[pool].prices(race, rows[None]) for pool in ("win", "place"))
    effects = np.expm1(reasons.loc[rows].to_numpy(float))
    return forecasts.history.starters.loc[rows, _RUNNER].assign(
        probability=win.probability,
        place_probability=np.where(tote.pools["place"].open[race], place.probability, np.nan),
        fair_odds=1 / win.probability,
        market=win.market,
        expected_return=win.probability * win.odds - 1,
        reasons=[_main_reasons(list(reasons.columns), each) for each in effects],
    )


def staked(history: History, starters: pd.DataFrame, odds: np.ndarray, bets: pd.DataFrame) -> pd.DataFrame:
    """The starters in card order, with their odds and the bets whose first pick they are."""
    starters = starters.sort_index()
    starters.insert(list(starters.columns).index("market"), "odds", odds[starters.index])
    win = bets[bets["pool"] == "win"].groupby("runner")["stake"].sum()
    written = pd.Series(
        [f"{bet.pool} {bet.combination} ${bet.stake:.15g}" for bet in bets.itertuples()],
        bets["runner"],
        object,
    )
    return history.keyed(
        starters.assign(
            stake=win.reindex(starters.index, fill_value=0).astype(float),
            bets=written.groupby(level=0).agg("; ".join).reindex(starters.index, fill_value=""),
        )
    )


def _main_reasons(groups: list[str], effects: np.ndarray) -> str:
    """The groups of features that move the runner's probability most, each with by how much."""
    largest = np.argsort(-np.abs(np.log1p(effects)))[:_MOST_REASONS]
    return ", ".join(
        f"{groups[at]} {effects[at]:+.0%}" for at in largest if abs(effects[at]) >= _LEAST_REASON
    )
