import numpy as np
import pandas as pd
import pytest

from gayau.data.earlier_runs import NO_RUN, EarlierRuns
from gayau.data.history import History
from gayau.data.tables import Tables


def three_races(second_off="14:30", positions=(1, 2)):
    """Horse A runs in each. Its rival has no id."""
    races = pd.DataFrame({"date": pd.Timestamp("2020-01-01"), "venue": "ST", "race_no": [1, 2, 3]})
    races["off_time"] = pd.to_datetime([f"2020-01-01 {time}" for time in ("14:00", second_off, "14:35")])
    field = pd.DataFrame({"number": [1, 2], "horse_id": ["A", None], "position": positions, "win_odds": 1.7})
    runners = races.drop(columns="off_time").merge(field, how="cross")
    return History.of(Tables.of(races=races, runners=runners))


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        (three_races("14:20"), [[], [], [0], [], [2, 0], []]),
        (three_races("14:30"), [[], [], [0], [], [0], []]),
        (three_races(positions=(np.nan, np.nan)), [[]] * 6),
    ],
    ids=["official", "not yet official", "not run"],
)
def test_only_runs_with_an_official_result_count(history, expected):
    runs = EarlierRuns(history)
    assert [runs.of(starter).tolist() for starter in range(6)] == expected


@pytest.mark.parametrize("column", ["horse_id", "trainer"])
def test_the_lookups_agree_with_a_plain_search(simulated, column):
    starters = simulated.starters
    runs = EarlierRuns(simulated, None if column == "horse_id" else starters[column].factorize()[0])
    official = simulated.known_from[starters["race"]]
    for starter in range(0, len(starters), 499):
        race, key = starters.loc[starter, ["race", column]]
        earlier = starters[(starters[column] == key) & (official <= race)]
        expected = earlier.drop_duplicates("race", keep="last").index[::-1].tolist()
        padded = [*expected, *[NO_RUN] * 3][:3]
        assert runs.of(starter).tolist() == expected
        assert runs.latest(3)[starter].tolist() == padded
        assert runs.nth(3)[starter] == padded[2]
