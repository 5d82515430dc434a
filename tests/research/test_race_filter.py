import pytest

from gayau import api
from tests.errors import refused


@pytest.fixture
def run(keep, simulated):
    keep(simulated)
    return lambda **choices: api.backtest("top-pick", model="market", **choices)


@pytest.mark.parametrize(
    "choices",
    [
        {"venues": "hv", "where": "distance >= 1650"},
        {"where": "venue == 'HV' and distance >= 1650"},
        {"where": ["Venue = hv", "distance=1650,1800,2200"]},
        {"where": "venue != 'ST' and not distance < 1650"},
    ],
)
def test_every_spelling_selects_the_same_races(run, simulated, choices):
    wanted = simulated.races.query("venue == 'HV' and distance >= 1650").index
    result = run(**choices)
    assert result.ledger["race"].tolist() == wanted.tolist()
    assert result.source.left_out == {}


def test_class_may_be_written_though_python_reserves_the_word(run, simulated):
    races = (simulated.races["race_class"] == "Class 4").sum()
    assert run(where="class == 'Class 4'").source.races == run(where="class=class 4").source.races == races


@pytest.mark.parametrize(
    ("choices", "kind", "fact"),
    [
        ({"where": "position == 1"}, "invalid_argument", "'position' is not known"),
        ({"where": "win_odds < 3"}, "invalid_argument", "'win_odds' is not known"),
        ({"where": "draw < 3"}, "invalid_argument", "--by draw"),
        ({"where": "distnce > 1"}, "unknown_name", "'distance'"),
        ({"where": "distance >"}, "invalid_argument", "'distance >'"),
        ({"where": "distance"}, "invalid_argument", "--where 'distance'"),
        ({"where": "distance > 9000"}, "no_data", "distance > 9000"),
        ({"venues": "Ascot"}, "unknown_name", "HV, ST"),
        ({"by": "finish_time"}, "invalid_argument", "finish_time"),
    ],
)
def test_a_condition_that_cannot_select_is_explained(run, choices, kind, fact):
    with refused(kind, fact):
        run(**choices)


def test_a_breakdown_sets_winners_beside_those_that_the_final_market_expected(run, simulated):
    result = run(by="draw")
    table, final = result.breakdowns["draw"], simulated.board("final").market
    inside = result.ledger["runner"][simulated.starters["draw"].to_numpy()[result.ledger["runner"]] == 1]
    assert table.loc[0, "draw"] == "1"
    assert table.loc[0, "expected"] == pytest.approx(final[inside].sum())
