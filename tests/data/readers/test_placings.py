"""Columns that may or may not be the order of finish."""

import numpy as np
import pytest

from gayau import api
from gayau.support.errors import GayauError
from tests.data.invented import KEY, bring, meetings

FIELDS = meetings(days=30).drop(columns="position")


def ranked(values):
    return values.groupby([FIELDS[name] for name in KEY]).rank(method="first").astype(int)


_RNG = np.random.default_rng(0)
BY_ODDS = ranked(FIELDS["win_odds"])
FINISH = ranked(np.log(FIELDS["win_odds"]) - _RNG.gumbel(size=len(FIELDS)) / 2)
STALL = ranked(FIELDS["win_odds"] * 0 + _RNG.random(len(FIELDS)))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"rank": BY_ODDS}, "'rank' is the order of the odds"),
        ({"position": BY_ODDS}, "'position' is the order of the odds"),
        ({"rank": STALL, "arrivee": FINISH}, "other winners than 'arrivee'"),
        ({"rank": STALL, "finish_time": 70 + FINISH}, "not the order of 'finish_time'"),
        ({"pos": STALL, "result": FINISH}, "other winners than 'result'"),
        ({"rank": STALL, "won": (FINISH == 1).astype(int)}, "other winners than 'won'"),
    ],
)
def test_a_doubtful_placing_is_asked_about(tmp_path, columns, cause):
    with pytest.raises(GayauError, match=f"which column is the placing.*{cause}"):
        bring(tmp_path, FIELDS.assign(**columns))
    assert bring(tmp_path, FIELDS.assign(**columns), mapping={next(iter(columns)): "position"}).changed


@pytest.mark.parametrize(
    "columns",
    [
        {"rank": FINISH},
        {"rank": FINISH, "popularity": BY_ODDS, "box": STALL, "won": (FINISH == 1).astype(int)},
        {"pos": FINISH, "rank": BY_ODDS},
        {"fin": FINISH, "rank": BY_ODDS},
    ],
)
def test_a_true_placing_is_read_whatever_stands_beside_it(tmp_path, columns):
    bring(tmp_path, FIELDS.assign(**columns))
    expected = FIELDS.assign(position=FINISH).sort_values([*KEY, "number"])["position"]
    assert api.tables().runners["position"].tolist() == expected.tolist()
