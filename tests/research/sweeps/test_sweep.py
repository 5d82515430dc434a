from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.api import Bet, Strategy

OWN_STRATEGY = """
from dataclasses import dataclass
from gayau.api import Bet, Strategy

@dataclass
class Short(Strategy):
    longest: float = 3

    def on_race(self, race, bankroll):
        return [Bet(self.pools[0], (number,), 100) for number in race.numbers[race.odds <= self.longest]]
"""


@dataclass
class Ranked(Strategy):
    """Backs the runner at one rank in the betting."""

    rank: int = 0

    def on_race(self, race, bankroll):
        for number in race.numbers[race.odds.argsort(kind="stable")][self.rank :][:1]:
            yield Bet.win(number, 100)


@pytest.fixture(autouse=True)
def history(keep, simulated):
    return keep(simulated)


def ranks(values=range(5), **options):
    return api.sweep(Ranked, {"rank": values}, model="market", jobs=1, **options)


@pytest.mark.slow
def test_each_cell_is_its_own_backtest():
    result = api.sweep("top-pick", {"model": "market,uniform", "pool": "win,place"}, jobs=1)
    for cell in result.cells.itertuples():
        alone = api.backtest("top-pick", model=cell.model, pools=cell.pool, odds=result.run.odds).summary
        assert (cell.bets, cell.profit, cell.roi_low) == (
            alone.totals.bets,
            alone.totals.profit,
            alone.verdict.roi_low,
        )


@pytest.mark.slow
def test_the_headline_follows_the_leader_so_far_and_not_the_best_cell():
    result = ranks()
    ledgers = [api.backtest(Ranked(rank), model="market").ledger for rank in range(5)]
    monthly = pd.DataFrame(
        [(each["payout"] - each["stake"]).groupby(each["date"].dt.to_period("M")).sum() for each in ledgers]
    ).to_numpy()
    leaders = monthly.cumsum(axis=1).argmax(axis=0)
    assert result.step == "month"
    assert result.walk["cell"].tolist() == [-1, *leaders[:-1]]
    assert result.walk["profit"].tolist() == [0, *monthly[leaders[:-1], np.arange(1, len(leaders))]]
    assert result.figures()["profit"] == result.walk["profit"].sum()
    assert result.best.cell == leaders[-1]
    assert result.best.verdict.roi_low < result.cells["roi_low"][result.best.cell]


def test_the_walks_tickets_are_numbered_consecutively():
    result = ranks()
    assert result.walk["cell"].nunique() > 2
    assert result.ledger["ticket"].tolist() == list(range(1, len(result.ledger) + 1))


def test_each_bet_is_valued_by_the_model_that_chose_it(fitted_home):
    result = api.sweep("top-pick", {"model": "uniform,quick"}, jobs=1)
    alone = api.backtest("top-pick", model="quick").closed.set_index("race")
    step = result.closed["date"].dt.to_period("M").factorize()[0] + 1
    by_model = result.closed[result.walk["cell"].to_numpy()[step] == 1]
    assert len(by_model) > 100
    assert by_model["worth"].tolist() == alone["worth"][by_model["race"]].tolist()


def test_later_races_change_no_earlier_bet(history):
    whole, part = ranks().ledger, ranks(end=str(history.days[600])).ledger
    pd.testing.assert_frame_equal(part, whole.head(len(part)))
    assert 300 < len(part) < len(whole)


@pytest.mark.slow
def test_forecasts_that_know_the_winners_make_money_but_no_profit_is_declared(history):
    tipped = np.where(history.win_dividends > 0, 3, 1) * history.board().market
    own = history.with_race_keys(
        history.starters[["race", "number"]].assign(probability=history.fields.normalise(tipped))
    )
    result = api.sweep("ev", {"threshold": "-1,0.2,50"}, forecasts=own, jobs=1)
    assert result.summary.verdict.roi_low > 0
    assert result.summary.verdict.word == result.best.verdict.word == "unproven"
    assert "too good to be true" in result.warnings[-1]


def test_the_walk_has_one_bankroll_and_stops_at_ruin():
    result = ranks(range(6, 10), bankroll=3000)
    assert result.ruin == result.ledger["date"].iloc[-1].date()
    assert -3000 <= result.summary.totals.profit < -2990
    assert result.walk["cell"].iloc[-1] == -1


def test_a_cell_without_bets_is_never_chosen_over_a_losing_one():
    result = ranks([99, 0])
    assert result.cells["bets"][0] == 0
    assert (set(result.walk["cell"]), result.best.cell) == ({-1, 1}, 1)


def test_with_no_bets_at_all_there_is_no_best_cell():
    result = ranks([98, 99])
    assert (result.best, result.summary.verdict.word) == (None, "unproven")
    assert "No cell made a bet" in result.no_bets


def test_a_single_day_leaves_nothing_to_walk(history):
    result = ranks(end=str(history.days[0]))
    assert result.summary.verdict.word == "unproven"
    assert "before the last race day" in result.no_bets


def test_races_where_a_pool_is_closed_are_counted(keep, history):
    dividends = history.dividends
    keep(replace(history, dividends=dividends[(dividends["pool"] != "place") | (dividends["race"] >= 200)]))
    result = api.sweep("top-pick", {"pool": "win,place"}, model="market", jobs=1)
    assert result.cells["closed"].tolist() == [0, history.sound[:200].sum()]
    assert "no dividends" in result.warnings[0]


@pytest.mark.slow
def test_models_are_compared_on_the_races_that_all_forecast():
    result = api.sweep("top-pick", {"model": "market,logit"}, jobs=1)
    assert result.cells["bets"].tolist() == [result.source.races] * 2
    assert "every model forecasts" in result.warnings[0]


def test_local_processes_and_a_cluster_give_the_result_of_one_process(tmp_path, cluster):
    (tmp_path / "short.py").write_text(OWN_STRATEGY)
    alone, *others = (
        api.sweep(tmp_path / "short.py", {"longest": "2:6:1", "pool": "win,place"}, model="market", **workers)
        for workers in ({"jobs": 1}, {"jobs": 2}, {"scheduler": cluster.scheduler_address})
    )
    assert len(alone.ledger) > 100
    for other in others:
        pd.testing.assert_frame_equal(other.cells, alone.cells, check_exact=True)
        pd.testing.assert_frame_equal(other.ledger, alone.ledger, check_exact=True)


def test_a_strategy_that_keeps_state_in_a_global_is_suspected_of_look_ahead(keep, simulated):
    keep(simulated)
    seen = []

    @dataclass
    class Remembering(api.Strategy):
        number: int = 0

        def on_race(self, race, bankroll):
            seen.append(race)
            return api.Bet.win(race.numbers[self.number], 10 * (1 + len(seen) // 900))

    [warning] = api.sweep(Remembering, {"number": [0, 1]}, model="market", jobs=1).warnings
    assert "two results" in warning
