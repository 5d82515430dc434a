"""Each published set, imported alone, against the history that pandas reads. Every difference is named."""

import numpy as np
import pytest

from gayau import api
from gayau.data.tables import NON_FINISHERS, WITHDRAWN, single_race

KEY = ["date", "race_no"]
AMENDED = "2017-06-21"
"""Race 3's winner was disqualified long after some sets were collected."""
SETS = {
    "published/meetings-json.zip": (3221, 38_722),
    "published/meetings-chinese.zip": (2322 + 27, 13_834),  # 27 races were abandoned.
    "published/kaggle-gdaley.zip": (6349, 25_406),
    "published/kaggle-lantanacamara.zip": (2367, 0),
    "pages/results-english.zip": (47, 518),
}


@pytest.fixture(scope="module")
def history(hong_kong):
    return hong_kong.tables()


@pytest.mark.parametrize("name", SETS)
def test_a_published_set_agrees_with_the_history(real_data, history, name):
    added = api.import_data(real_data / "hkjc" / name).added
    ours = api.tables()
    assert (added["races"], single_race(ours.dividends)["dividend"].count()) == SETS[name]
    theirs = history.runners.merge(ours.runners[KEY].drop_duplicates())
    both = theirs.merge(ours.runners, on=[*KEY, "number"], how="left", suffixes=("", "_set"))

    absent = both["horse_id_set"].isna()
    assert both["status"][absent].isin([*WITHDRAWN, *NON_FINISHERS]).all()
    both = both[~absent]
    capped = both["win_odds"].clip(upper=99 if "kaggle" in name else None)
    assert np.array_equal(capped, both["win_odds_set"], equal_nan=True)
    assert (both["date"][both["position"].fillna(0) != both["position_set"].fillna(0)] == AMENDED).all()
    assert len(both[["horse_id", "horse_id_set"]].drop_duplicates()) == both["horse_id"].nunique()
    assert both["horse_id_set"].nunique() == both["horse_id"].nunique()

    def in_shared_pools(dividends, others):
        shared = dividends.merge(others[[*KEY, "pool"]].drop_duplicates()).drop(columns=["venue", "legs"])
        return set(shared.itertuples(index=False))

    assert in_shared_pools(ours.dividends, history.dividends) == in_shared_pools(
        history.dividends, ours.dividends
    )


def test_the_history_is_imported_whole_and_other_sets_add_no_second_horse_or_race(real_data, history):
    api.import_data(real_data / "hkjc/published/kaggle-gdaley.zip")
    api.import_data(real_data / "hkjc/history", real_data / "hkjc/pages/results-chinese.zip")
    ours = api.tables()
    missing_meetings, pages = 32, 20
    assert len(ours.races) == len(history.races) + missing_meetings + pages
    kept = history.runners[[*KEY, "number"]].merge(ours.runners)
    for column in ("horse_id", "jockey", "trainer", "win_odds", "position", "comment"):
        assert kept[column].equals(history.runners[column])
    assert len(ours.dividends.merge(history.dividends)) == len(history.dividends)
    assert "Z Purton" in ours.runners["jockey"][ours.runners["date"] > "2026"].tolist()
