import json
import math

import numpy as np
import pytest

from benchmarks.verdicts import ledger_of
from gayau.backtest.statistics import breakdown, breakdown_names, judge, luck_band, summarise, totals
from gayau.backtest.statistics.drift import drift
from gayau.support.errors import GayauError

BREAKDOWNS = [
    "season",
    "month",
    "venue",
    "class",
    "distance",
    "odds",
    "pool",
    "jockey",
    "draw",
    "body_weight",
]


def backing(history, runners):
    race, paid = history.fields.race[runners], history.win_dividends[runners] / 10
    ledger = ledger_of(race, history.starters["win_odds"].to_numpy()[runners], paid > 0, paid=paid)
    return ledger.assign(
        date=history.races["date"].to_numpy()[race], runner=runners, preoff=history.board().preoff[race]
    )


@pytest.fixture
def ledger(simulated):
    return backing(simulated, simulated.fields.rows(np.flatnonzero(simulated.sound))[::4])


def test_the_same_ledger_gives_the_same_figures(simulated, ledger):
    first, again = (
        json.dumps(summarise(ledger, simulated, 900, 50_000).figures(), default=str) for _ in range(2)
    )
    assert first == again
    assert json.loads(first)["roi_low"] < totals(ledger).roi


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bets", [0, 1])
def test_next_to_no_bets_are_unproven(simulated, ledger, bets):
    few = ledger.head(bets)
    summary = summarise(few, simulated, 900, 1000)
    assert (summary.totals.bets, summary.verdict.word, len(summary.curve)) == (bets, "unproven", bets)
    assert math.isnan(summary.verdict.roi_low) == (bets == 0)
    assert len(luck_band(few)) == bets
    assert [len(breakdown(few, simulated, by)) for by in BREAKDOWNS] == [bets] * len(BREAKDOWNS)


@pytest.mark.parametrize("by", BREAKDOWNS)
def test_a_breakdown_accounts_for_every_bet(simulated, ledger, by):
    table = breakdown(ledger, simulated, by)
    assert table[by].is_unique
    assert table["bets"].sum() == len(ledger)
    assert table["profit"].sum() == pytest.approx(totals(ledger).profit)


def test_a_groups_interval_is_that_of_its_bets_alone(simulated, ledger):
    row = breakdown(ledger, simulated, "jockey").iloc[0]
    alone = judge(ledger[simulated.starters["jockey"].to_numpy()[ledger["runner"]] == row["jockey"]], 900)
    assert [row["roi_low"], row["roi_high"]] == pytest.approx([alone.roi_low, alone.roi_high])


def test_odds_bands_run_upwards_and_include_their_lower_end(simulated, ledger):
    table = breakdown(
        ledger.head(4).assign(odds=[10, 1.5, 2000, 9.9]), simulated, *breakdown_names("Odds-Band", simulated)
    )
    assert table["odds"].tolist() == ["under 2", "5 to 10", "10 to 20", "1000 and up"]


def test_a_withdrawn_pick_has_no_trainer(simulated, ledger):
    assert breakdown(ledger.head(1).assign(runner=-1), simulated, "trainer")["trainer"].tolist() == [
        "unknown"
    ]


def test_a_mistyped_breakdown_suggests_the_right_one(simulated, ledger):
    with pytest.raises(GayauError, match="Did you mean 'jockey'"):
        breakdown_names("jocky", simulated)


def test_picks_that_shortened_show_it_only_if_chosen_before_the_off(simulated):
    starters = simulated.with_preoff_odds(simulated.starters)
    ledger = backing(simulated, np.flatnonzero(starters["win_odds"] < 0.9 * starters["preoff_odds"]))
    found = drift(ledger, simulated, simulated.board())
    assert found.shortened == 1
    assert found.change_low < found.change < found.change_high < -0.1
    assert drift(ledger.assign(preoff=False), simulated, simulated.board()) is None
