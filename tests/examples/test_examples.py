from pathlib import Path

import pytest

from gayau.model.features.table import named_features
from gayau.research.strategies import load_strategy
from tests.backtest.racing import run, tote

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def bets(simulated):
    def bets(file, **settings):
        ledger = run(tote(simulated), load_strategy(EXAMPLES / file, settings), stake=20).ledger
        assert len(ledger) > 20
        assert (ledger["stake"] == 20).all()
        return ledger

    return bets


def test_short_prices_backs_exactly_the_runners_under_its_limit(bets, simulated):
    short = simulated.starters.index[simulated.board("any").odds <= 2.5]
    assert bets("short_prices.py", longest="2.5")["runner"].tolist() == short.tolist()


def test_inside_banker_plays_the_quinella_in_happy_valley_sprints(bets, simulated):
    ledger = bets("inside_banker.py")
    assert set(zip(ledger["pool"], ledger["venue"], strict=True)) == {("quinella", "HV")}
    assert simulated.races["distance"][ledger["race"]].max() <= 1200
    assert set(ledger.groupby("race").size()) <= {1, 2, 3}


def test_hot_jockey_waits_for_two_earlier_wins_that_day(bets, simulated):
    starters = simulated.with_race_keys(simulated.starters).assign(won=lambda it: it["position"] == 1)
    earlier = starters.groupby(["date", "jockey"])["won"].cumsum() - starters["won"]
    assert earlier[bets("hot_jockey.py", least_value=-0.3)["runner"]].min() == 2


def test_dropping_winners_backs_last_start_winners_in_a_lower_class(simulated):
    prepared = tote(simulated, features=lambda: named_features(simulated))
    ledger = run(prepared, load_strategy(EXAMPLES / "dropping_winners.py", {})).ledger
    grade = simulated.races["race_class"].str.extract(r"(\d)$")[0].astype(float)
    runs = simulated.starters.assign(grade=grade.to_numpy()[simulated.fields.race])
    last = runs.groupby("horse_id")[["position", "grade"]].shift()
    wanted = runs.index[(last["position"] == 1) & (runs["grade"] > last["grade"])]
    assert ledger["runner"].tolist() == wanted.tolist() != []
