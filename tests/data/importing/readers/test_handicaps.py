import pytest

from gayau import api
from gayau.data.circuits.exchange.markets import _handicap as market_handicap
from gayau.data.importing.cells.conditions import handicap
from tests.data.invented import import_frames, meetings
from tests.data.invented_race_days import LAST, written


def test_the_clubs_chinese_titles_say_which_races_are_handicaps(tmp_path):
    api.import_data(written(tmp_path, LAST))
    assert api.tables().races["handicap"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("name", "said"),
    [("紙鳶讓賽", 1), ("Maiden H'cap", 1), ("紙鳶平磅賽", 0), ("Kite Maiden Stakes", 0), ("Kite Cup", None)],
)
def test_a_name_says_no_only_if_it_states_other_terms(name, said):
    assert handicap(name) == said


def test_a_name_that_does_not_say_is_stored_as_unknown(tmp_path):
    import_frames(tmp_path, meetings().assign(race_name="Kite Cup"))
    assert api.tables().races["handicap"].isna().all()


@pytest.mark.parametrize(
    ("market", "said"), [("R7 3200m Grp1", None), ("R7 2040m WFA", 0), ("R2 1200m Hcap", 1), ("1m Grp1", 0)]
)
def test_an_australian_market_may_not_say_whether_it_is_a_handicap(market, said):
    assert market_handicap(market) == said
