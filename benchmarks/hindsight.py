"""What seeing the final odds is worth to `ev`, in the stored races that also have a pre-off board.

    python benchmarks/hindsight.py

`ev` bets on the final odds, and as many of the best bets are chosen on the pre-off odds.
So few races say little by their results. Both sets of bets are therefore also valued by the forecast and
the dividends to expect at the final odds, which is all that is known when betting closes.
"""

import numpy as np
import pandas as pd

from gayau.api.fitting.forecasts import load_forecasts
from gayau.backtest.engine import replay
from gayau.backtest.staking import Staking
from gayau.backtest.statistics import totals
from gayau.backtest.tote import Tote
from gayau.data.tables import POOLS
from gayau.strategies.ev import ExpectedValue


def bets(tote: Tote, pool: str, races: np.ndarray, **settings: float) -> pd.DataFrame:
    return replay(tote, ExpectedValue(**settings), races, Staking.of(pool, tote.rules.unit)).ledger


def best(ledger: pd.DataFrame, count: int) -> pd.DataFrame:
    return ledger.loc[(ledger["probability"] * ledger["odds"]).nlargest(count).index.sort_values()]


def worth(ledger: pd.DataFrame, final: Tote, pool: str) -> float:
    race = ledger["race"].to_numpy()
    numbers = ledger["combination"].str.split("-", expand=True).to_numpy(np.int64).T
    prices = final.pools[pool].prices(race, final.forecasts.history.locate(race, numbers))
    return (prices.probability * prices.odds).mean() - 1


def main() -> None:
    final, preoff = (Tote(load_forecasts(odds=odds)) for odds in ("final", "preoff"))
    races = preoff.forecasts.races()
    races = races[preoff.forecasts.board.preoff[races]]
    print("| pool | bets | worth, on final odds | on pre-off odds | made, on final | on pre-off |")
    print("|---" + "|--:" * 5 + "|")
    for pool in POOLS:
        late, early = bets(final, pool, races), bets(preoff, pool, races, threshold=-0.15)
        if count := min(len(late), len(early)):
            both = best(late, count), best(early, count)
            returns = [worth(each, final, pool) for each in both] + [totals(each).roi for each in both]
            print(f"| `{pool}` | {count:,} |", *(f"{value:+.1%} |" for value in returns))
    print(f"\n{len(races):,} races.")


if __name__ == "__main__":
    main()
