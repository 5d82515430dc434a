import pandas as pd
import pytest

from gayau.data.horses import Horse, match_horses, same_field

FIELD = [Horse("A1", "Golden Sixty"), Horse("A2", "Lucky"), Horse("A3", "Lucky"), Horse(None, "Beauty")]


@pytest.mark.parametrize(
    ("race", "horse", "row"),
    [
        (0, Horse("a1", None), 0),
        (0, Horse("other", "GOLDEN-SIXTY"), 0),
        (0, Horse("A3", "Beauty"), 2),
        (0, Horse(None, "Lucky"), -1),
        (0, Horse(None, None), -1),
        (1, Horse("A1", "Golden Sixty"), -1),
    ],
)
def test_a_horse_matches_by_id_and_then_by_a_name_that_is_unique_in_its_race(race, horse, row):
    wanted, known = pd.DataFrame([horse]).assign(race=race), pd.DataFrame(FIELD).assign(race=0)
    assert match_horses(wanted, known).tolist() == [row]


def test_fields_are_the_same_if_most_horses_match():
    assert same_field(FIELD, FIELD[:3])
    assert not same_field(FIELD, [FIELD[0], FIELD[3]])
    assert not same_field([], FIELD)
    assert not same_field(FIELD, [])
