"""The favourite's profit at real Betfair starting prices, against a calculation in pandas alone."""

import numpy as np
import pandas as pd

from gayau import api

COMMISSION = 0.08


def favourites(folder):
    """Each race's favourite, the lowest number among equals, and the part of a stake on it that won."""
    runners = pd.concat(map(pd.read_csv, sorted(folder.iterdir())), ignore_index=True)
    runners = runners.drop_duplicates(["WIN_MARKET_ID", "SELECTION_ID"])
    won = runners["WIN_RESULT"] == "WINNER"
    runners = runners.assign(
        date=pd.to_datetime(runners["LOCAL_MEETING_DATE"]),
        venue=runners["TRACK"].str.upper(),
        race_no=runners["RACE_NO"],
        combination=runners["TAB_NUMBER"].astype("str"),
        won=won / won.groupby(runners["WIN_MARKET_ID"]).transform("sum"),
    )
    return (
        runners.dropna(subset="WIN_BSP")
        .sort_values(["WIN_BSP", "TAB_NUMBER"])
        .drop_duplicates("WIN_MARKET_ID")
    )


class Favourite(api.Strategy):
    def on_race(self, race, bankroll):
        yield api.Bet.on(self.pools[0], [race.numbers[np.argmin(race.odds)]], self.stake)


def test_the_favourites_profit_backed_and_laid_is_right_to_the_cent(real_data):
    assert api.import_data(real_data / "australia").added["races"] == 6282
    due = favourites(real_data / "australia")
    backers = due["won"] * due["WIN_BSP"] - 1
    # A liability of 10 lays a backer's stake of 10 / (odds - 1).
    for pool, profit in (("win", 10 * backers), ("lay", -10 * backers / (due["WIN_BSP"] - 1))):
        ledger = api.backtest(Favourite, model="market", odds="final", pools=[pool], stake=10).ledger
        both = ledger.merge(due.assign(due=profit - COMMISSION * profit.clip(lower=0)), validate="1:1")
        assert len(both) == len(ledger) > 6200
        # The winnings and the commission on them are each rounded to the cent.
        assert (both["payout"] - both["stake"] - both["due"]).abs().max() < 0.01
