"""Columns that may or may not be the order of finish."""

import numpy as np
import pytest

from gayau import api
from gayau.data.cards import read_card
from gayau.data.store import Store
from tests.data.invented import KEY, dividends, import_frames, meetings
from tests.errors import refused

FIELDS = meetings(days=30).drop(columns="position")


def ranked(values):
    return values.groupby([FIELDS[name] for name in KEY]).rank(method="first").astype(int)


_RNG = np.random.default_rng(0)
BY_ODDS = ranked(FIELDS["win_odds"])
FINISH = ranked(np.log(FIELDS["win_odds"]) - _RNG.gumbel(size=len(FIELDS)) / 2)
TIP = ranked(np.log(FIELDS["win_odds"]) + _RNG.normal(size=len(FIELDS)) / 3)
STALL = ranked(FIELDS["win_odds"] * 0 + _RNG.random(len(FIELDS)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"rank": BY_ODDS}, "'rank' is the order of the odds"),
        ({"position": BY_ODDS}, "'position' is the order of the odds"),
        ({"rank": TIP}, "may be a tip"),
        ({"rank": TIP, "arrivee": FINISH}, "may be a tip"),
        ({"rank": FINISH, "winner": FIELDS["horse"]}, "may be a tip"),
        ({"rank": TIP, "lbw": FINISH - 1}, "other winners than 'lbw'"),
        ({"place": TIP, "finish_time": 70 + FINISH}, "other winners than 'finish_time'"),
        ({"pos": STALL, "result": FINISH}, "other winners than 'result'"),
        ({"pos": STALL, "fp": FINISH}, "other winners than 'fp'"),
        ({"position": STALL, "draw": STALL}, "is the same as 'draw'"),
    ],
)
def test_a_doubtful_placing_is_refused_until_it_is_mapped(tmp_path, columns, cause):
    with refused("ambiguous", cause, "--map"):
        import_frames(tmp_path, FIELDS.assign(**columns))
    assert import_frames(
        tmp_path, FIELDS.assign(**columns), mapping={next(iter(columns)): "position"}
    ).changed


@pytest.mark.slow
@pytest.mark.parametrize(
    "columns",
    [
        {"rank": FINISH, "lbw": FINISH - 1},
        {"rank": FINISH, "finish_time": 70 + FINISH},
        {"rank": FINISH, "winner": np.where(FINISH == 1, "Y", "N")},
        {"rank": TIP, "fp": FINISH},
        {"pos": FINISH, "draw": STALL, "fp": "5/2"},
        {"rank": FINISH, "popularity": BY_ODDS, "box": STALL, "won": (FINISH == 1).astype(int)},
        {"pos": FINISH, "rank": BY_ODDS},
        {"fin": FINISH, "rank": BY_ODDS},
    ],
)
def test_a_true_placing_is_read_whatever_other_columns_there_are(tmp_path, columns):
    import_frames(tmp_path, FIELDS.assign(**columns))
    expected = FIELDS.assign(position=FINISH).sort_values([*KEY, "number"])["position"]
    assert api.tables().runners["position"].tolist() == expected.tolist()


@pytest.mark.parametrize(("header", "marks"), [("winner", ["Y", "N"]), ("won", [1, 0])])
def test_a_column_of_winners_is_used_instead_of_a_tipsters_rank(tmp_path, header, marks):
    import_frames(tmp_path, FIELDS.assign(rank=TIP, **{header: np.where(FINISH == 1, *marks)}))
    runners = api.tables().runners
    expected = FIELDS.assign(won=FINISH == 1, rank=TIP).sort_values([*KEY, "number"])
    assert (runners["position"] == 1).tolist() == expected["won"].tolist()
    assert runners["rank"].tolist() == expected["rank"].tolist()


def test_dividends_confirm_a_rank_only_if_they_pay_its_winners(tmp_path):
    paid = dividends(FIELDS.assign(position=FINISH))
    with refused("ambiguous", "'rank'", "--map"):
        import_frames(tmp_path, FIELDS.assign(rank=TIP), paid)
    assert import_frames(tmp_path, FIELDS.assign(rank=FINISH), paid).changed


def test_a_card_keeps_its_rank_as_the_users_own_column():
    assert read_card(FIELDS.assign(rank=BY_ODDS), Store.home()).runners["rank"].notna().all()
