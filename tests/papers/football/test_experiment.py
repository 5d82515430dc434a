import json

import pandas as pd
import pytest

from gayau import api
from gayau.cli import reports
from tests.errors import refused
from tests.papers.football.invented import article_file, season_file

pytestmark = pytest.mark.slow


def test_a_real_tip_is_found_and_survives_commission(tmp_path, capsys):
    result = api.reproduce_profit_loss(article_file(tmp_path / "a.csv", 200, tip=60), splits=10, jobs=1)
    assert [claim.verdict for claim in result.claims[:3]] == ["holds"] * 3
    assert "made money" in result.verdict
    assert (result.splits["after_commission"] < result.splits["validation"]).all()
    assert "25%" in result.notes[0]
    reports.show(reports.reproduce.profit_loss_report(result))
    assert "spread of splits" in capsys.readouterr().out


def test_on_fair_odds_the_command_finds_profit_only_in_training(tmp_path, gayau):
    file = article_file(tmp_path / "a.csv")
    result = json.loads(gayau("reproduce", "profit-loss", file, "--splits", 10, "--jobs", 1, "--json").stdout)
    splits = pd.DataFrame(result["splits"]).groupby("network").mean()
    assert (splits["train"] > splits["validation"] + 0.1).all()
    assert result["claims"][0]["verdict"] == "unproven"
    assert [row["published"] for row in result["table"][:3]] == [0.05, 0.08, None]


def test_a_bookmakers_margin_makes_the_draw_profitable_only_at_derived_odds(tmp_path):
    for year in (2020, 2021, 2022):
        season_file(tmp_path / f"{year}.csv", year)
    result = api.reproduce_profit_loss(tmp_path, jobs=1)
    table = result.table.set_index("experiment")
    assert table.loc["Profit loss", "matches"] == 760
    assert table.loc["Always the draw", "low"] < 0 < table.loc["Always the draw, derived odds", "low"]
    assert result.claims[0].verdict != "holds"


def test_one_season_walks_by_month_and_later_results_move_no_earlier_bet(tmp_path):
    file = season_file(tmp_path / "season.csv", 2020, 240)
    before = api.reproduce_profit_loss(file, jobs=1)
    frame = pd.read_csv(file)
    frame.loc[230:, "FTHG"] = 9
    frame.to_csv(file, index=False)
    after = api.reproduce_profit_loss(file, jobs=1)
    assert "each month" in before.method
    pd.testing.assert_frame_equal(after.running[:-1], before.running[:-1])
    assert not after.running.equals(before.running)


@pytest.mark.parametrize(
    ("write", "options", "refusal"),
    [
        (lambda path: article_file(path, 20), {}, ("no_data", "20", "40")),
        (lambda path: season_file(path, 2020, 100), {}, ("no_data", "100", "150")),
        (lambda path: path, {}, ("not_found", "a.csv")),
        (article_file, {"splits": 1}, ("invalid_argument", "--splits")),
        (article_file, {"commission": 5}, ("invalid_argument", "--commission")),
    ],
)
def test_what_cannot_be_tested_is_refused(tmp_path, write, options, refusal):
    with refused(*refusal):
        api.reproduce_profit_loss(write(tmp_path / "a.csv"), **options)
