from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gayau.data.checks.scramble import scramble
from gayau.data.history import History
from gayau.data.tables import Tables
from gayau.model.features.ga_yau import ga_yau_features, raw_runs

NAN = np.nan
BUILDERS = pytest.mark.parametrize("build", [ga_yau_features, lambda history: raw_runs(history, 8)])


@pytest.fixture(scope="module")
def meetings():
    races = pd.DataFrame(
        [
            ("2020-01-01", 1, "ST", 1200, "GOOD", "Class 4"),
            ("2020-01-11", 1, "ST", 1400, "GOOD", "Class 3"),
            ("2020-01-31", 1, "HV", 1200, "GOOD", "Class 3"),
            ("2020-01-31", 2, "ST", 1200, "SOFT", "Class 3"),
            ("2020-01-31", 3, "ST", 1200, "GOOD", "Class 3"),
        ],
        columns=["date", "race_no", "venue", "distance", "going", "race_class"],
    )
    runners = pd.DataFrame(
        [
            (0, "A", "Ann", "Tom", 120, 1, 70.0, 0),
            (0, "B", "Bob", "Tom", 125, 2, 70.7, 2.5),
            (0, "C", "Cat", "Uma", 130, NAN, NAN, NAN),
            (1, "B", "Bob", "Tom", 125, 1, 80.0, 0),
            (1, "A", "Ann", "Tom", 118, 2, 81.6, 4),
            (2, "D", "Dan", "Uma", 120, 1, 70.0, 0),
            (2, "E", "Eve", "Tom", 120, 2, 71.0, 1),
            (3, "F", "Ann", "Uma", 120, 1, 70.0, 0),
            (3, "C", "Cat", "Uma", 120, 2, 71.0, 1),
            (4, "A", "Ann", "Tom", 123, 1, 70.0, 0),
            (4, "B", "Bob", "Tom", 125, 2, 71.0, 1),
        ],
        columns=[
            "race",
            "horse_id",
            "jockey",
            "trainer",
            "carried_weight",
            "position",
            "finish_time",
            "lengths_behind",
        ],
    )
    runners = runners.assign(number=runners.groupby("race").cumcount() + 1, win_odds=1.6)
    runners = runners.join(races[["date", "race_no", "venue"]], on="race").drop(columns="race")
    return History.of(Tables.of(races=races, runners=runners))


@pytest.fixture(scope="module")
def form(meetings):
    inputs = ga_yau_features(meetings)
    return pd.DataFrame(inputs.runner["form"], columns=inputs.names["form"])


def test_the_papers_features_match_values_worked_out_on_paper(form):
    expected = {
        "d_actual_weight": 5,
        "horse_rec_1": 2,
        "horse_rec_2": 1,
        "horse_rec_3": NAN,
        "horse_relative_finish_time_1": 1.02,
        "horse_relative_finish_time_2": 1,
        "d_horse_date": 20,
        "horse_seniority": 30,
        "horse_dist_rec_1": 1,
        "horse_dist_rec_2": NAN,
        "horse_dist_course_going_rec_1": 1,
    }
    assert form.loc[9, list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)


def test_a_jockeys_earlier_ride_counts_where_the_order_of_the_day_is_known(meetings, form):
    lone = meetings.subset((meetings.races["venue"] == "ST").to_numpy())
    inputs = ga_yau_features(lone)
    alone = pd.DataFrame(inputs.runner["form"], columns=inputs.names["form"])
    assert alone.filter(like="jockey_rec").loc[7].tolist() == [1, 2, 1]
    np.testing.assert_array_equal(form.filter(like="jockey_rec").loc[9], [2, 1, NAN])


def test_a_trainer_is_lagged_by_race_and_not_by_another_venues_that_day(form):
    assert form.loc[:1, "trainer_rec_1"].isna().all()
    for row in (9, 10):
        np.testing.assert_array_equal(form.filter(like="trainer_rec").loc[row], [1, 1, NAN])


def test_a_non_finisher_came_last(form):
    assert form.loc[8, "horse_rec_1"] == 3


def test_raw_runs_hold_what_figure_5_needs_latest_first(meetings):
    inputs = raw_runs(meetings, 3)
    runs = pd.DataFrame(inputs.runner["runs"][9].astype(float), columns=inputs.names["runs"])
    assert runs["position"][:2].tolist() == [2, 1]
    assert runs["class against today's"][:2].tolist() == [0, 1]
    assert runs["weight against today's"][:2].tolist() == [-5, -3]
    assert np.sinh(runs["margin"][:2]).tolist() == pytest.approx([-4, 2.5], abs=0.01)
    assert runs.loc[2].isna().all()


def assert_same_until(first, second, end):
    for key, values in first.runner.items():
        assert values[:end].tobytes() == second.runner[key][:end].tobytes(), key


@BUILDERS
@pytest.mark.parametrize("cut", [37, 604])
def test_nothing_from_after_the_off_moves_a_feature(simulated, build, cut):
    whole, end = build(simulated), simulated.fields.offsets[cut + 1]
    assert_same_until(whole, build(scramble(simulated, simulated.board(), cut)), end)
    withdrawn = simulated.withdrawn[simulated.withdrawn["race"] <= cut]
    shorter = replace(
        simulated, races=simulated.races[: cut + 1], starters=simulated.starters[:end], withdrawn=withdrawn
    )
    assert_same_until(whole, build(shorter), end)


@BUILDERS
def test_a_value_missing_for_one_runner_does_not_single_it_out(simulated, build):
    start, end = simulated.fields.offsets[[700, 701]]

    def blanked(row):
        starters = simulated.starters.copy()
        starters.loc[row, ["draw", "body_weight", "carried_weight", "jockey", "trainer"]] = NAN
        return build(replace(simulated, starters=starters))

    assert_same_until(blanked(start), blanked(start + 1), end)
