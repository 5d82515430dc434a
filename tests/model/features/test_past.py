import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from gayau.model.features.past import Past, group_codes
from gayau.model.features.smoothing import Smoothing

rows = st.lists(
    st.tuples(st.integers(-1, 3), st.integers(-5, 9), st.sampled_from([np.nan, -2.5, 0.0, 0.3, 7.0])),
    min_size=1,
    max_size=30,
).map(lambda rows: [np.array(column) for column in zip(*sorted(rows, key=lambda row: row[1]), strict=True)])


def earlier(key, time):
    return (key[:, None] == key) & (time[:, None] > time) & (key >= 0)


@given(rows)
def test_a_mean_decays_with_age_and_is_shrunk_to_zero(rows):
    key, time, values = rows
    weights = earlier(key, time) * 0.5 ** ((time[:, None] - time) / 4) * ~np.isnan(values)
    expected = np.where(key < 0, np.nan, weights @ np.nan_to_num(values) / (weights.sum(1) + 2))
    np.testing.assert_allclose(
        Past(key, time).mean(values, Smoothing(half_life=4, prior_count=2)), expected, atol=1e-5
    )


@given(rows)
def test_a_total_leaves_out_rows_of_the_same_time(rows):
    key, time, values = rows
    expected = np.where(key < 0, np.nan, earlier(key, time) @ np.nan_to_num(values))
    np.testing.assert_allclose(Past(key, time).total(values), expected, atol=1e-4)


@given(rows)
def test_the_latest_row_is_the_last_matching_one_of_an_earlier_time(rows):
    key, time, values = rows
    expected = np.where(earlier(key, time) & (values > 0), np.arange(len(key)), -1).max(1)
    assert Past(key, time).latest(values > 0).tolist() == expected.tolist()


@given(rows, st.integers(1, 30))
def test_later_rows_move_no_bit_of_a_mean(rows, kept):
    key, time, values = rows
    smoothing = Smoothing(half_life=3, prior_count=1)
    whole = Past(key, time).mean(values, smoothing)
    np.testing.assert_array_equal(Past(key[:kept], time[:kept]).mean(values[:kept], smoothing), whole[:kept])


def test_a_key_is_unknown_if_any_part_is():
    key = group_codes(pd.Series(["a", "a", None, "b", "a", "a"]), np.array([0, 1, 0, 0, -1, 0]))
    assert key[0] == key[5]
    assert len({*key[[0, 1, 3]]}) == 3
    assert key[[2, 4]].tolist() == [-1, -1]
