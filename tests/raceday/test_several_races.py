"""Tickets over several races, in `predict` and in the journal."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.cli.reports import slip
from gayau.data.tables import RACE_KEY
from gayau.raceday import timing
from tests.backtest.multi_race.meetings import POOLS, meeting, with_dividends
from tests.raceday.meeting import before, card_of, last_meeting

EAGER = {"strategy": "ev", "settings": {"threshold": -0.2}, "model": "quick", "odds": "none"}
TICKET = [*RACE_KEY, "pool", "legs", "selection", "combinations", "stake"]
DAY = "2022-01-01"


def rows(table, columns=TICKET):
    return sorted(map(tuple, table[columns].to_numpy().tolist()))


@pytest.fixture
def card(fitted_home, keep, simulated):
    """The next meeting, moved to a day to come."""
    races = last_meeting(simulated)
    keep(before(simulated, races[0]))
    return card_of(simulated, races).assign(date="2099-01-01", off_time=None)


@pytest.mark.parametrize("run", [EAGER, EAGER | {"strategy": "top-pick", "settings": {}}])
def test_predict_its_journal_and_the_backtest_have_the_same_tickets_and_profit(
    fitted_home, keep, simulated, run
):
    history = keep(with_dividends(simulated))
    whole = history.races.groupby("date").filter(
        lambda day: not day.index.isin(history.withdrawn["race"]).any()
    )
    day, run = whole["date"].max(), run | {"pools": ["double", "double_trio", "all_up"]}
    replayed = api.backtest(start=day, end=day, **run)
    legs = [f"{pool}={legs}" for pool, legs in set(rows(replayed.tickets, ["pool", "legs"]))]
    advice = api.predict(card_of(history, whole.index[whole["date"] == day]), journal=True, legs=legs, **run)
    journal = api.journal()
    assert set(advice.tickets["pool"]) == set(run["pools"])
    assert rows(advice.tickets) == rows(replayed.tickets) == rows(journal.tickets)
    assert journal.summary.totals.profit == replayed.summary.totals.profit


def test_a_card_opens_the_usual_pools_unless_their_legs_are_given(card):
    eight = card[card["race_no"] <= 8]
    usual = api.predict(eight, pools="treble", **EAGER)
    assert usual.races["opens"][2] == {
        "double": "3/4",
        "treble": "3/4/5",
        "double_trio": "3/4",
        "six_up": "3/4/5/6/7/8",
    }
    assert usual.races["opens"][7] == {}
    assert set(usual.tickets["legs"]) == {"3/4/5", "6/7/8"}
    assert any("usual legs" in warning for warning in usual.warnings)
    stated = api.predict(eight, pools="treble", legs="TBL=R2, R4, R5", **EAGER)
    assert set(stated.tickets["legs"]) == {"2/4/5"}
    assert not any("usual legs" in warning for warning in stated.warnings)


@pytest.mark.parametrize(
    ("legs", "cause"),
    [("win=1/2", "pool and its legs"), ("double=2/1", "in their order"), ("double=1/19", "no race 19")],
)
def test_legs_that_cannot_be_are_refused(card, legs, cause):
    with pytest.raises(api.GayauError, match=cause):
        api.predict(card, legs=legs, **EAGER)


def test_a_card_of_one_race_says_why_it_has_no_double(card):
    assert "No double opens" in api.predict(card[card["race_no"] == 1], pools="double", **EAGER).no_bets


def test_a_horse_scratched_from_a_later_leg_leaves_the_tickets(card):
    day = api.RaceDay.open(card, pools="double", races=1, journal=True, **EAGER)
    number = int(day.predict().bets["combination"][0].split("/")[1])
    out = card.assign(status=card["status"].mask((card["race_no"] == 2) & (card["number"] == number), "WV"))
    advice = api.predict(out, pools="double", races=1, journal=True, **EAGER)
    bets = advice.bets
    assert f"no. {number} of race 2 scratched" in advice.changes[0]
    assert advice.changes[1].startswith("  Dropped: Double")
    assert len(bets)
    assert not bets["combination"].str.endswith(f"/{number}").any()


@pytest.mark.parametrize("first_seen", ["12:48", "12:52"])
def test_frozen_tickets_stay_as_placed_when_a_later_leg_changes(card, monkeypatch, first_seen):
    timed = card.assign(off_time=pd.Timestamp("2099-01-01 12:00") + pd.to_timedelta(card["race_no"], "h"))
    run = EAGER | {"pools": "win,double", "races": 1, "journal": True, "odds": "preoff", "at": "10m"}
    now = datetime.fromisoformat(f"2099-01-01 {first_seen}")
    monkeypatch.setattr(timing, "local_time", lambda rules: now)
    placed = api.predict(timed, **run)
    now = now.replace(minute=53)
    number = int(placed.bets["combination"].iloc[-1].split("/")[1])
    later = api.predict(timed[(timed["race_no"] != 2) | (timed["number"] != number)], **run)
    alone = api.predict(timed[timed["race_no"] == 1], **run)
    assert later.tickets["frozen"].all()
    assert any(f"no. {number} of race 2. The favourite replaces it" in line for line in later.changes)
    for again in (later, alone):
        assert rows(again.tickets, [*TICKET, "journal"]) == rows(placed.tickets, [*TICKET, "journal"])


@pytest.mark.parametrize("flexi", [False, True])
def test_journal_add_reads_every_ticket_as_it_is_printed(card, flexi):
    class Wide(api.Strategy):
        def on_race(self, race, bankroll):
            for pool in self.pools:
                legs = (",".join(map(str, leg.numbers[:4])) for leg in race.legs(pool))
                if selection := "/".join(legs).replace("1,2,3,4", "1>2,3,4" if "trio" in pool else "1,2"):
                    yield from api.Bet.ticket(pool, selection, **{"total" if flexi else "stake": 10})

    advice = api.predict(card, strategy=Wide, pools=[*POOLS, "all_up"], model="quick", odds="none")
    assert advice.tickets["pool"].nunique() == 6
    for ticket in advice.tickets.drop_duplicates("pool").itertuples():
        race, pool, selection, stake = slip.cells(ticket, advice.rules, dated=False)
        added = api.journal_add("2099-01-01", race, pool, "".join(slip._fit(selection, 20)), stake)
        assert rows(added) == rows(advice.tickets[advice.tickets["ticket"] == ticket.ticket])


def returned(*ticket, **options):
    number = api.journal_add(DAY, *ticket, **options)["ticket"].item()
    tickets = api.journal().tickets
    return tickets["returned"][tickets["ticket"] == number].item()


def test_the_journal_pays_each_prize_exactly(keep):
    keep(
        meeting(
            (2, "double", "1/1", 65.5), (2, "double", "1/2", 18), (3, "double_trio", "1-2-3/F", 40), races=3
        )
    )
    assert returned(1, "double", "1/1,2,3", 1000) == 6550 + 1800
    assert returned("1/2", "DBL", [1, 1], 10) == 65.5
    assert returned(2, "Double Trio", "1,2>F/4-5-6", 10) == 40
    assert returned(1, "double", "2/1", 10) == 0


def test_an_all_up_may_skip_races_and_have_a_formula(keep):
    paid = [(race, "win", "1", 25) for race in (1, 3, 4)]
    keep(meeting(*paid, races=4))
    assert returned(1, "all_up", "3x4 1/1/2", 10, legs="1/3/4") == 62.5
    assert api.journal().tickets["legs"].item() == "1/3/4"


@pytest.mark.parametrize(
    ("ticket", "options", "cause"),
    [
        ((1, "double", "1/1/1", 10), {}, "Give 2 legs"),
        ((1, "double", "1/9", 10), {}, "Race 2 has no runner 9"),
        ((1, "double", "1/1", 10), {"legs": "2/3"}, "must begin with RACE"),
        ((1, "win", "1", 10), {"legs": "1/2"}, "takes no --legs"),
        ((1, "win", "1/2", 10), {}, "has no legs"),
        ((1, "dubble", "1/1", 10), {}, "Did you mean 'double'"),
    ],
)
def test_a_ticket_that_cannot_have_been_placed_is_refused(keep, ticket, options, cause):
    keep(meeting(races=3))
    with pytest.raises(api.GayauError, match=cause):
        api.journal_add(DAY, *ticket, **options)


def test_a_ticket_stays_open_until_its_own_dividend_is_stored(keep):
    keep(meeting((2, "double", "1/1", 65.5), races=3, orders={2: [(1, 2)]}))
    assert np.isnan(returned(1, "double", "1/2", 10))
    assert "dead heat" in api.journal().warnings[-1]
    assert np.isnan(returned(1, "double", "1/1", 10, legs="1/3"))
    assert "dividends for races 1/3 are not stored" in api.journal().warnings[-1]
    assert np.isnan(returned(3, "double", "1/1", 10))


def test_a_ticket_that_is_given_by_its_last_leg_is_queried(keep, capsys):
    keep(meeting((2, "double", "1/1", 65.5)))
    api.journal_add(DAY, 2, "double", "1/1", 10)
    said = " ".join(capsys.readouterr().err.split())
    assert "dividends are for races 1/2" in said
    assert "Race 3 is not among" in said


def test_a_flexi_bet_is_paid_on_its_exact_share(keep):
    keep(meeting((2, "double_trio", "1-2-3/1-2-3", 100_000), (1, "tierce", "1-2-3", 33_600)))
    assert returned(1, "double_trio", "box 1,2,3,4,5,6/box 1,2,3,4,5,6", 10, flexi=True) == 100_000 / 400
    assert returned(1, "tierce", "box 1,2,3,4,5,6,7,8", 10, flexi=True) == 100
