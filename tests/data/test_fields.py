import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gayau.data.fields import Fields

races = st.lists(st.lists(st.integers(-3, 3).map(float), max_size=6), min_size=1, max_size=8)


def flat(races):
    return Fields.of_sizes(np.array([len(race) for race in races])), np.array([v for r in races for v in r])


@given(races)
def test_sums_agree_with_a_loop_even_over_empty_races(races):
    fields, values = flat(races)
    assert fields.sum(values).tolist() == [sum(race) for race in races]


@given(races)
def test_the_best_runner_is_the_first_of_equals(races):
    fields, values = flat(races)
    best = [start + r.index(max(r)) if r else -1 for start, r in zip(fields.offsets, races, strict=False)]
    assert fields.argmax(values).tolist() == best


@given(races, st.data())
def test_rows_and_padding_pick_out_the_same_runners(races, data):
    fields, values = flat(races)
    chosen = np.array(data.draw(st.lists(st.integers(0, len(races) - 1))), dtype=int)
    rows, mask = fields.padded(chosen)
    assert values[fields.rows(chosen)].tolist() == [value for race in chosen for value in races[race]]
    assert rows[mask].tolist() == fields.rows(chosen).tolist()


@given(races)
def test_a_softmax_sums_to_one_in_every_field(races):
    fields, values = flat(races)
    assert np.allclose(fields.sum(fields.softmax(1000 * values)), fields.sizes > 0)
