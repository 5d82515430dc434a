"""Settlement against what the Club really paid in the pools over several races."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.api import Bet
from gayau.backtest.engine import settle
from gayau.data.store import Store
from tests.backtest.multi_race.meetings import LEGS, diluted, paid_by
from tests.backtest.racing import choosing, run, tote

SOURCES = {
    "pages/results-english.zip": 100,
    "pages/results-chinese.zip": 40,
    "archives/sleepingarhat+tianxi-database.zip": 11_000,
}
"""Each has at least so many dividends whose legs are stored."""


def winning_bets(history):
    """Return bets on every dividend whose legs are stored, with what the Club's lines pay each of them."""
    keys = list(history.races[["date", "venue", "race_no"]].itertuples(index=False, name=None))
    rows = {key: row for row, key in enumerate(keys)}
    declared = (
        pd.concat([history.starters, history.withdrawn]).groupby("race")["number"].agg(sorted).to_dict()
    )
    openings, bets, count = defaultdict(list), [], 0
    for line in (
        history.dividends[history.dividends["pool"].isin(LEGS)].dropna(subset="dividend").itertuples()
    ):
        day, venue, last = keys[line.race]
        usual = range(last - LEGS[line.pool] + 1, last + 1)
        numbers = tuple(map(int, line.legs.split("/")) if isinstance(line.legs, str) else usual)
        if all(rows.get((day, venue, number)) in declared for number in numbers):
            races = tuple(rows[day, venue, number] for number in numbers)
            openings[line.pool, races, "/".join(map(str, numbers))].append(line)
    for (pool, races, legs), own in openings.items():
        picks = 3 if "trio" in pool else 1
        lines = [
            ([paid_by(leg, picks) for leg in each.combination.split("/")], each.dividend) for each in own
        ]
        ends = [[tuple(declared[race][:picks]), tuple(declared[race][-picks:])] for race in races]
        paid = {}
        for named, _ in lines:
            choices = [leg or any_runners for leg, any_runners in zip(named, ends, strict=True)]
            # Of a Six Up's 64 or more, the first and the last will do.
            for bet in (
                zip(*((leg[0], leg[-1]) for leg in choices), strict=True)
                if pool == "six_up"
                else product(*choices)
            ):
                won = [
                    dividend
                    for other, dividend in lines
                    if all(not leg or numbers in leg for leg, numbers in zip(other, bet, strict=True))
                ]
                paid[bet] = sum(won) if pool == "six_up" else max(won)
        count += len(lines)
        for bet, dividend in paid.items():
            text = "/".join("-".join(map(str, leg)) for leg in bet)
            runners = [(race, number) for race, leg in zip(races, bet, strict=True) for number in leg]
            bets.append((races[0], pool, legs, text, dividend, races, runners))
    return pd.DataFrame(
        bets, columns=["race", "pool", "legs", "combination", "official", "races", "runners"]
    ), count


@pytest.mark.parametrize("source", SOURCES)
def test_every_dividend_is_paid_exactly_to_a_real_bet_and_is_diluted_in_a_replay(real_data, home, source):
    api.import_data(real_data / "hkjc" / source)
    history = Store(home).read()[0]
    club, (bets, dividends) = tote(history, odds="final"), winning_bets(history)
    assert dividends >= SOURCES[source]
    assert set(bets["pool"]) == set(LEGS)
    settled = settle(club, bets.assign(stake=10)).sort_index()
    assert bets[settled["payout"] != bets["official"]].to_dict("records") == []

    # One bet in each pool, so that only its own stake dilutes it. A card lacks a horse withdrawn early.
    usable = history.sound | (history.fields.sizes == 0)
    early = history.withdrawn[history.withdrawn["status"].isin(["WV", "WX"])]
    absent = set(zip(early["race"], early["number"], strict=True))
    possible = [
        usable[list(races)].all() and absent.isdisjoint(runners)
        for races, runners in zip(bets["races"], bets["runners"], strict=True)
    ]
    bets = bets[history.sound[bets["race"]] & possible]
    bets = bets.sort_values("official", kind="stable").drop_duplicates(["race", "pool"], keep="last")
    slips = defaultdict(list)
    for bet in bets.sort_values("race").itertuples():
        slips[bet.race] += Bet.ticket(bet.pool, bet.combination, 5000)
    waiting = iter(slips.values())
    ledger = run(club, choosing(lambda race: next(waiting)), np.array(list(slips))).ledger
    both = bets.merge(ledger, on=["race", "pool", "legs", "combination"], how="left")
    assert both["dividend"].between(1, both["official"] / 10).all()

    untied = history.fields.sum(history.starters["position"].isin([1, 2]).to_numpy()) == 2
    untied &= history.fields.sum(history.win_dividends > 0) == 1
    doubles = both[(both["pool"] == "double").to_numpy() & [untied[list(own)].all() for own in both["races"]]]
    last = history.locate(*np.array([runners[-1] for runners in doubles["runners"]]).T)
    doubles, won = doubles[last >= 0], history.win_dividends[last[last >= 0]] > 0
    size = history.rules.multi_race["double"].size.on(history.days[doubles["race"]])
    expected = diluted(doubles["official"] / 10, 5000, size, 0.825 * np.where(won, 0.85, 0.15))
    assert doubles["dividend"].tolist() == pytest.approx(expected.tolist(), rel=1e-4)
