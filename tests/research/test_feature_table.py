import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.data.checks.scramble import ending_at, scramble
from gayau.model.features.table import identifiers
from tests.errors import refused


@pytest.mark.slow
def test_only_the_marked_columns_know_how_a_race_went(keep, simulated):
    keep(simulated)
    whole = api.features()
    keep(ending_at(scramble(simulated, simulated.board("none"), 500), 500))
    cut = api.features()
    moved = {name for name in cut if not cut[name].equals(whole[name][: len(cut)])}
    assert "result_position" in moved
    assert all(name.startswith("result_") for name in moved)
    assert all(name.isidentifier() for name in whole)
    assert len(whole) == len(simulated.starters)


def test_a_feature_means_what_its_name_says(keep, simulated, tmp_path):
    keep(simulated)
    (tmp_path / "mine.py").write_text(
        "def features(runners):\n    return {'Last Place': runners.groupby('horse_id')['position'].shift()}"
    )
    table = api.features(start=simulated.days[300].item(), features=tmp_path / "mine.py")
    assert table["date"].min() == simulated.days[300]
    ran = table[table["own_last_place"].notna()]
    by_last_place = ran.groupby(ran["own_last_place"] == 1)["recent_form_last_won"]
    assert by_last_place.min()[True] > by_last_place.max()[False]
    assert table.attrs["groups"]["own_last_place"] == "your own features"
    assert np.array_equal(table["result_won"], table["result_position"] == 1)


def test_a_feature_that_looks_ahead_is_not_exported(keep, simulated, tmp_path):
    keep(simulated)
    (tmp_path / "mine.py").write_text("def features(runners):\n    return runners[['position']]")
    with refused("user_code", "mine.py", "'position'"):
        api.features(features=tmp_path / "mine.py")


def test_names_stay_apart():
    names = [
        "the race: all-weather",
        "your own features: A b",
        "your own features: a-b",
        "jockey: rider's edge",
    ]
    assert identifiers(names) == ["race_all_weather", "own_a_b", "own_a_b__2", "jockey_rider_edge"]


def test_the_command_writes_the_frame(keep, simulated, gayau, tmp_path):
    keep(simulated)
    day = str(simulated.days[-1])
    assert "result_won" in gayau("features", "--from", day, "--export", "out.csv").stdout
    assert list(pd.read_csv(tmp_path / "out.csv")) == list(api.features(start=day))
