"""The favourite's profit at real starting prices, against a calculation in pandas alone."""

import numpy as np
import pandas as pd

from gayau import api

RACE = ["CourseName", "Off"]


def returns_of_favourites(folder):
    """What £1 to win and £1 for a place returned on each race's favourite, the lowest number among equals."""
    runners = pd.concat(map(pd.read_csv, sorted(folder.iterdir()))).drop_duplicates([*RACE, "HorseId"])
    ran = runners.groupby(RACE)["HorseId"].transform("size")
    tied = runners.groupby([*RACE, "FinishingPosition"])["HorseId"].transform("size")
    handicap = runners["RaceName"].str.contains("handicap", case=False)
    places = np.select([handicap & (ran >= 16), ran >= 8, ran >= 5], [4, 3, 2], 1)
    fraction = np.select([ran < 5, (ran < 8) | (handicap & (ran >= 12))], [1, 1 / 4], 1 / 5)
    position, odds = runners["FinishingPosition"].replace(0, 99), runners["DecimalOdds"]

    def share(places):
        return ((places - position + 1) / tied).clip(0, 1)

    runners = runners.assign(win=share(1) * odds, place=share(places) * (1 + (odds - 1) * fraction))
    favourites = runners.sort_values(["DecimalOdds", "RaceCardNumber"]).drop_duplicates(RACE)
    off = pd.to_datetime(favourites["Off"], format="%m/%d/%Y %H:%M:%S")
    return favourites.assign(date=off.dt.normalize(), horse_id=favourites["HorseId"].astype("str"))


def test_the_favourites_profit_to_win_and_each_way_is_right_to_the_penny(real_data):
    assert api.import_data(real_data / "britain").added["races"] == 14_818
    due = returns_of_favourites(real_data / "britain")
    runners = api.tables().runners
    runners = runners.assign(combination=runners["number"].astype("str"))
    for pool, payout in (("win", 10 * due["win"]), ("each_way", 5 * (due["win"] + due["place"]))):
        ledger = api.backtest("top-pick", model="market", pools=[pool], stake=10).ledger
        backed = ledger.merge(runners[["date", "race_no", "venue", "combination", "horse_id"]])
        both = backed.merge(due[["date", "horse_id"]].assign(due=payout), validate="1:1")
        assert len(both) == len(ledger) > 14_400
        assert set(both["stake"]) == {10}
        # Each bet is paid to the nearest penny.
        assert (both["payout"] - both["due"]).abs().max() < 0.005001
