import pytest

from tests.data.fair_races import fair_races, paid
from tests.data.invented import import_frames
from tests.errors import refused

RACES = fair_races(40)
ODDS = RACES["win_odds"]


@pytest.mark.parametrize(
    ("columns", "cure"),
    [
        ({"win_odds": 1 / ODDS}, "--odds-unit probability"),
        ({"win_odds": 100 / ODDS}, "--odds-unit percent"),
        ({"win_odds": 1 / ODDS / 1.23}, "--odds-unit probability"),
        ({"win_odds": 100 / ODDS / 1.23}, "--odds-unit percent"),
        ({"win_odds": (ODDS - 1).mask(ODDS.min() == ODDS, 0.8)}, "--odds-unit to-1"),
        ({"win_odds": ODDS.mask(ODDS.max() == ODDS, 0.8)}, "Correct it"),
        ({"distance": 6}, "--distance-unit furlongs"),
        ({"distance": 1.2}, "--distance-unit km"),
    ],
)
def test_figures_that_cannot_be_right_are_refused_with_their_likely_unit(tmp_path, columns, cure):
    with refused("invalid_cell", cure):
        import_frames(tmp_path, RACES.assign(**columns))


@pytest.mark.parametrize("stake", [1, 2, 5])
def test_dividends_on_a_small_stake_are_refused_with_that_stake(tmp_path, stake):
    dividends = paid(RACES)
    with refused("invalid_cell", f"--dividend-stake {stake}."):
        import_frames(tmp_path, RACES, dividends.assign(dividend=dividends["dividend"] * stake / 10))
