"""The tables of a prediction."""

import numpy as np
import pandas as pd

from gayau.backtest import slip
from gayau.backtest.closing import likely_range
from gayau.backtest.tote import Tote
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.tables import RACE_KEY

_RACE = [*RACE_KEY, "off_time", "race_class", "distance", "surface", "going"]
_RUNNER = ["race", "number", "horse", "jockey", "trainer", "draw", "rating", "age"]
_MOST_REASONS = 3
_LEAST_REASON = 0.02
_LAST_RUNS = 6


def races(forecasts: Forecasts, chosen: np.ndarray) -> pd.DataFrame:
    history, board = forecasts.history, forecasts.board
    raced, numbers = (history.withdrawn[name].to_numpy() for name in ("race", "number"))
    return (
        history.races[_RACE]
        .take(chosen)
        .reset_index(drop=True)
        .assign(
            scratched=[numbers[raced == race].tolist() for race in chosen],
            model=forecasts.name,
            priced=board.priced(history.fields)[chosen],
            read_at=board.read_at[chosen],
        )
    )


def last_runs(history: History, chosen: np.ndarray) -> pd.Series:
    """Each starter's last placings, the latest first, by its row in the history."""
    starters = history.starters[["horse_id", "position", "status"]]
    today = starters["horse_id"].take(history.fields.rows(chosen))
    past = starters[: history.fields.offsets[chosen[0]]]
    past = past[past["horse_id"].isin(today.dropna()) & past["status"].notna()]
    runs: dict[str, list[str]] = {}
    for horse, position, status in past.itertuples(index=False):
        runs.setdefault(horse, []).insert(
            0, f"{position:.0f}" if position > 0 else status if status.isupper() else "0"
        )
    return today.map(lambda horse: "/".join(runs.get(horse, [])[:_LAST_RUNS]))


def runners(
    tote: Tote, chosen: np.ndarray, reasons: pd.DataFrame, form: pd.Series, bets: pd.DataFrame
) -> pd.DataFrame:
    """The races' starters in card order, with the bets whose first pick they are."""
    forecasts, history = tote.forecasts, tote.forecasts.history
    rows = history.fields.rows(chosen)
    race, probability = history.fields.race[rows], forecasts.probability[rows]
    expected, placed = np.full((2, len(rows)), np.nan)
    win, place = tote.pools["win"], tote.pools.get("place")
    at = win.open[race] & (probability >= 0)
    expected[at] = win.prices(race[at], rows[None, at]).odds
    if place:
        at &= place.open[race]
        placed[at] = place.record.chance(place.line.forecast, race[at], rows[None, at])
    groups, effects = list(reasons.columns), np.expm1(reasons.reindex(rows).to_numpy(float))
    heads = pd.Series(
        [f"{bet.pool} {bet.combination} {tote.rules.currency}{bet.stake:.15g}" for bet in bets.itertuples()],
        bets["runner"],
        object,
    )
    to_win = bets[bets["pool"] == "win"].groupby("runner")["stake"].sum()
    starters = (
        history.starters[_RUNNER]
        .take(rows)
        .assign(
            last_runs=form,
            probability=probability,
            place_probability=placed,
            fair_odds=1 / probability,
            odds=forecasts.board.odds[rows],
            market=forecasts.board.market[rows],
            expected_odds=expected,
            expected_return=probability * expected - 1,
            reasons=[_main_reasons(groups, each) for each in effects],
            stake=to_win.reindex(rows, fill_value=0).astype(float),
            bets=heads.groupby(level=0).agg("; ".join).reindex(rows, fill_value=""),
        )
    )
    return history.keyed(starters)


def bets(tote: Tote, on_slip: pd.DataFrame, fixed: bool) -> pd.DataFrame:
    """With their likely closing odds and, for `fixed` probabilities, the odds at which they break even.

    Both are as a board would show them: before commission, and the runner's Win odds for each way or a lay.
    """
    pool, chance, win = on_slip["pool"], on_slip["probability"], tote.pools["win"]
    priced, by_win = on_slip.copy(), pool.isin(["each_way", "lay"]) & (on_slip["runner"] >= 0)
    if by_win.any():
        prices = win.prices(on_slip["race"][by_win].to_numpy(), on_slip["runner"][by_win].to_numpy()[None])
        priced.loc[by_win, "pool"] = "win"
        priced.loc[by_win, ["market", "odds"]] = np.column_stack([prices.market, prices.odds])
    even = (1 / chance - 1) / (1 - win.commission)
    return on_slip.join(1 + (likely_range(tote, priced) - 1) / (1 - win.commission)).assign(
        expected_return=chance * on_slip["odds"] - 1,
        pass_at=(1 + even.mask(pool == "lay", 1 / even)).where(
            fixed & (pool != "each_way") & (on_slip["refund"] == 0)
        ),
    )


def tickets(bets: pd.DataFrame) -> pd.DataFrame:
    """A box or banker has one stake on each combination, and a range that spans all of theirs."""
    figures = {"expected_return": "mean", "low": "min", "high": "max", "pass_at": "max"}
    figures |= {"frozen": "first", "addition": "first", "refund": "sum"}
    table = slip.tickets(bets, **{name: (name, how) for name, how in figures.items()})
    return table.assign(
        pass_at=table["pass_at"].where(table["combinations"] == 1), journal=pd.Series(dtype="Int64")
    )


def _main_reasons(groups: list[str], effects: np.ndarray) -> str:
    """The groups of features that move the runner's probability most, each with by how much."""
    largest = np.argsort(-np.abs(np.log1p(effects)))[:_MOST_REASONS]
    return ", ".join(
        f"{groups[at]} {effects[at]:+.0%}" for at in largest if abs(effects[at]) >= _LEAST_REASON
    )
