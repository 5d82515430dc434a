import numpy as np
import pandas as pd
import pytest

from gayau.data.history import History
from gayau.data.importing.readers.forecasts import read_forecasts
from gayau.data.store import Store
from gayau.data.tables import Tables
from tests.data.invented import KEY, import_frames, meetings
from tests.errors import refused


@pytest.fixture(scope="module")
def history():
    """Two races of eight, the first with its no. 8 withdrawn."""
    runners = meetings(days=1).assign(status="finished").sort_values([*KEY, "number"], ignore_index=True)
    runners.loc[7, ["status", "position"]] = "WV", np.nan
    runners["win_odds"], runners["position"] = 7 / 1.2, runners["number"]
    runners.loc[8:, "win_odds"] = 8 / 1.2
    return History.of(Tables.of(races=runners[[*KEY, "venue"]].drop_duplicates(), runners=runners))


@pytest.fixture
def forecasts():
    keys = {"date": "2021-09-12", "race_no": np.repeat([1, 2], 8), "number": np.tile(np.arange(1, 9), 2)}
    return pd.DataFrame(keys | {"probability": keys["number"] / 36})


def test_rows_in_any_order_line_up_and_a_withdrawn_horses_share_is_spread(tmp_path, history, forecasts):
    forecasts.sample(frac=1, random_state=0).to_csv(tmp_path / "f.csv", sep=";", decimal=",")
    probability, share = read_forecasts(tmp_path / "f.csv", history)
    assert probability == pytest.approx([*np.arange(1, 8) / 28, *np.arange(1, 9) / 36])
    assert share is None


def test_a_race_that_does_not_sum_to_1_is_rescaled_with_a_notice(history, forecasts, capsys):
    halved = forecasts.assign(probability=forecasts["probability"] / 2)
    assert read_forecasts(halved, history)[0] == pytest.approx(read_forecasts(forecasts, history)[0])
    assert "In 1 race the probabilities do not sum to 1 (0.50" in capsys.readouterr().err


def test_percentages_are_probabilities(history, forecasts):
    percent = forecasts.assign(probability=forecasts["probability"].map("{:.6%}".format))
    assert read_forecasts(percent, history)[0] == pytest.approx(read_forecasts(forecasts, history)[0])


def test_a_race_without_forecasts_is_nan_and_unknown_races_are_counted(history, forecasts, capsys):
    forecasts.loc[8:, "race_no"] = 9
    probability, share = read_forecasts(forecasts.assign(share=0.1), history)
    assert np.isnan(probability).tolist() == np.isnan(share).tolist() == [False] * 7 + [True] * 8
    assert "8 of 16 rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("corrupt", "kind", "fact"),
    [
        (lambda f: f.assign(probability=-f["probability"]), "invalid_cell", "row 1, column 'probability'"),
        (lambda f: f.assign(probability=100 * f["probability"]), "invalid_cell", "25%"),
        (lambda f: f.assign(probability=np.nan), "no_data", "probability"),
        (lambda f: pd.concat([f, f[2:3]]), "inconsistent_data", "row 17"),
        (lambda f: f.assign(number=f["number"] + 1), "inconsistent_data", "row 8, column 'number': '9'"),
        (lambda f: f.drop(10), "inconsistent_data", "no. 3 in 2021-09-12 ST race 2"),
        (lambda f: f.assign(probability=0), "inconsistent_data", "2021-09-12 ST race 1"),
        (lambda f: f.assign(date="2020-01-01"), "no_data", "2021-09-12"),
        (lambda f: f.assign(share=0.5), "inconsistent_data", "shares"),
        (lambda f: f.drop(columns="number"), "missing_column", "number"),
    ],
    ids=range(10),
)
def test_faulty_forecasts_are_refused_with_their_cause(history, forecasts, corrupt, kind, fact):
    with refused(kind, fact):
        read_forecasts(corrupt(forecasts), history)


def test_horses_may_be_named_in_the_place_of_their_numbers(history, forecasts):
    runners = history.tables().runners
    named = forecasts.assign(horse=runners["horse"].str.title())
    expected, _ = read_forecasts(forecasts, history)
    assert np.array_equal(read_forecasts(named.drop(columns="number"), history)[0], expected)
    with refused("inconsistent_data", "row 1,", "another number"):
        read_forecasts(named.assign(number=9 - named["number"]), history)
    with refused("inconsistent_data", "'Nobody'"):
        read_forecasts(named.drop(columns="number").assign(horse="Nobody"), history)


def test_forecasts_are_never_matched_to_numbers_that_were_made_up(tmp_path, home):
    runners = meetings(days=1)
    import_frames(tmp_path, runners.drop(columns="number"))
    history, _ = Store(home).read()
    forecasts = runners[[*KEY, "number", "horse"]].assign(probability=runners["position"].eq(1) * 1.0)
    with refused("missing_column", "horse column"):
        read_forecasts(forecasts.drop(columns="horse"), history)
    assert np.array_equal(read_forecasts(forecasts, history)[0], history.starters["position"] == 1)
