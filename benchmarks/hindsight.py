"""What seeing the final odds is worth to `ev`, in the stored races that also have a pre-off board.

    python benchmarks/hindsight.py

So few races say little by their results. Both sets of bets are therefore also valued by the forecast and
the dividends to expect at the final odds, which is all that is known when betting closes.
"""

from collections.abc import Iterator

import numpy as np

from gayau.api.forecasting import load_forecasts
from gayau.backtest.engine import replay
from gayau.backtest.staking import Staking
from gayau.backtest.statistics import totals
from gayau.backtest.tote import Tote
from gayau.data.tables import POOLS
from gayau.strategies.ev import ExpectedValue


def figures(chosen_on: Tote, final: Tote, pool: str, races: np.ndarray) -> Iterator[str]:
    ledger = replay(chosen_on, ExpectedValue(), races, Staking.of(pool, final.rules.unit)).ledger
    yield f"{len(ledger):,}"
    if ledger.empty:
        yield from ("", "")
        return
    race = ledger["race"].to_numpy()
    numbers = ledger["combination"].str.split("-", expand=True).to_numpy(np.int64).T
    prices = final.books[pool].prices(race, final.forecasts.history.locate(race, numbers))
    yield f"{(prices.probability * prices.odds).mean() - 1:+.1%}"
    yield f"{totals(ledger).roi:+.1%}"


def main() -> None:
    final, preoff = (Tote(load_forecasts(odds=odds)) for odds in ("final", "preoff"))
    races = preoff.forecasts.races()
    races = races[preoff.forecasts.board.preoff[races]]
    print("| pool | bets on final odds | worth | made | bets on pre-off odds | worth | made |")
    print("|---" + "|--:" * 6 + "|")
    for pool in POOLS:
        if final.books[pool].open[races].any():
            cells = [cell for tote in (final, preoff) for cell in figures(tote, final, pool, races)]
            print(f"| `{pool}` | {' | '.join(cells)} |")
    print(f"\n{len(races):,} races.")


if __name__ == "__main__":
    main()
