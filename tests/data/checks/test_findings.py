import pandas as pd
import pytest

from gayau import api
from tests.data.invented import dividends, import_frames, meetings


def changed(frame, row, **cells):
    frame = frame.copy()
    for column, value in cells.items():
        frame.loc[row, column] = value
    return frame


RUNNERS = meetings(days=5)
PAID = dividends(RUNNERS)
FAULTS = {
    "incomplete": [RUNNERS.drop(RUNNERS["win_odds"][9:16].idxmin())],
    "unpriced": [changed(RUNNERS, 9, win_odds=None)],
    "unrun": [changed(RUNNERS, range(8, 16), position=None)],
    "unsound_preoff": [changed(RUNNERS, 9, preoff_odds=3.0)],
    "repeated": [changed(RUNNERS, 9, horse_id=RUNNERS["horse_id"][0])],
    "misplaced": [changed(RUNNERS, range(8, 13), position=1)],
    "mispriced": [RUNNERS, changed(PAID, 5, dividend=PAID["dividend"][5] * 10)],
    "impossible_draw": [changed(RUNNERS, [8, 9], draw=3)],
    "impossible_time": [changed(RUNNERS.assign(distance=1200), 9, finish_time=30.0)],
    "dividend_odds": [RUNNERS, changed(PAID, 5, dividend=PAID["dividend"][5] * 1.3)],
    "dividend_placings": [RUNNERS, changed(PAID, 6, combination=str(RUNNERS["number"][14]))],
}


@pytest.mark.slow
def test_clean_races_have_no_findings(tmp_path):
    assert import_frames(tmp_path, RUNNERS, PAID).check.findings == []


@pytest.mark.slow
@pytest.mark.parametrize("kind", FAULTS)
def test_each_fault_is_found_in_its_race(tmp_path, kind):
    found = {finding.kind: finding for finding in import_frames(tmp_path, *FAULTS[kind]).check.findings}
    assert (found[kind].races, found[kind].examples) == (1, ["2021-09-12 ST race 2"])


def test_one_race_repeated_under_another_date_is_left_out(tmp_path):
    imported = import_frames(tmp_path, pd.concat([RUNNERS, RUNNERS[:8].assign(date="2021-12-25")]))
    assert (imported.check.info.races, imported.check.findings) == (10, [])
    assert "2021-12-25 ST race 1 is 2021-09-12 ST race 1" in imported.remarks[0]


def test_coverage_is_by_season_and_column(tmp_path):
    later = meetings(days=2, start="2022-09-11", seed=1)
    import_frames(tmp_path, RUNNERS, changed(later, range(8), jockey=None), PAID)
    coverage = api.check().coverage[["races", "jockey", "place_dividends"]]
    assert coverage.T.to_dict("list") == {"2021/22": [10, 1, 1], "2022/23": [4, 0.75, 0]}
