import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gayau.model.folds import MIN_RACES, folds


def test_each_race_is_forecast_once_from_earlier_days_of_its_own_or_earlier_seasons(simulated):
    made = folds(simulated, simulated.sound)
    assert len(made[0].train) >= MIN_RACES
    assert np.concatenate([fold.races for fold in made]).tolist() == list(range(made[0].races[0], 900))
    for fold in made:
        assert simulated.days[fold.train].max() < simulated.days[fold.races].min()
        assert simulated.races["season"][fold.races].nunique() == 1


@given(cut=st.integers(0, 899))
def test_later_races_never_move_a_fold(simulated, cut):
    def firsts(usable):
        return [fold.races[0] for fold in folds(simulated, usable) if fold.races[0] <= cut]

    assert firsts(simulated.sound & (np.arange(900) < cut)) == firsts(simulated.sound)
