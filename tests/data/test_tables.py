import pandas as pd

from gayau.data.tables import conform


def test_writing_to_one_added_blank_column_leaves_the_others_blank():
    runners = conform("runners", pd.DataFrame({"date": ["2024-01-07"] * 2, "race_no": 1, "number": [1, 2]}))
    runners.loc[0, "last_600"], runners.loc[0, "stable"] = 35.0, "East"
    assert runners[["last_600", "place_volume", "dam_sire", "stable"]].count().tolist() == [1, 0, 0, 1]
