import pandas as pd

from gayau.support.files.output import write_table


def test_a_table_that_was_joined_to_an_empty_one_is_written_whole(tmp_path):
    rows = pd.DataFrame({"pool": ["win"] * 50, "odds": range(50)})
    write_table(pd.concat([rows[:0], rows], ignore_index=True), tmp_path / "odds.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "odds.csv"), rows)
