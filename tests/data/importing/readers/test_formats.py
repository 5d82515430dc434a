import io
import json
import zipfile

import pandas as pd
import pytest

from gayau import api
from gayau.data.importing.readers.finding import find
from gayau.data.importing.readers.formats import Format, has_headers
from gayau.data.importing.readers.hints import Hints
from tests.data import invented
from tests.data.invented import KEY, meeting_json, meetings, serving
from tests.errors import refused

RUNNERS = meetings()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_a_whole_repository_imports_from_a_url_and_says_what_it_skipped():
    trials = meetings(start="2020-09-13", seed=3).rename(columns={"horse": "Horse Name"})
    repository = {
        "repo/data/raw/results.json": json.dumps(meeting_json(RUNNERS)),
        "repo/data/upcoming/card.json": json.dumps(meeting_json(meetings(1, "2021-10-10"), run=False)),
        "repo/data/trials.csv": trials.to_csv(index=False),
        "repo/data/sires.csv": "sire,wins\nOAK,3\n",
        "repo/package.json": '{"name": "scraper"}',
        "repo/index.html": "<html><body>Tips</body></html>",
        "repo/logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\xff",
        "repo/README.md": '# Scraper\n\nIt scrapes, "daily',
        "repo/.gitignore": "*.log",
    }
    with serving(lambda _: zipped(repository)) as url:
        imported = api.import_data(f"{url}/archive/HEAD.zip")
    assert imported.read == {"JSON meetings": 1, "race cards": 1}
    assert "Hong Kong Jockey Club" in imported.credits[0]
    assert (imported.check.info.races, imported.check.info.sound) == (8, 6)
    why = {name.rpartition("/")[2]: why for name, why in imported.skipped.items()}
    assert why.keys() == {"trials.csv", "sires.csv", "package.json", "index.html", "logo.png", "README.md"}
    assert "no column for date" in why["sires.csv"]
    assert "name it to import it" in why["trials.csv"]


def test_damaged_files_and_quoted_tables_beside_ones_own_are_skipped_with_their_reasons(tmp_path):
    files = {
        "results.csv": RUNNERS.to_csv(),
        "README.md": f"```\n{RUNNERS[:2].to_csv()}```",
        "backup.tar.gz": b"\x1f\x8b and no more",
        "model.pt": b"PK\x03\x04 and no more",
    }
    (tmp_path / "a.zip").write_bytes(zipped(files))
    imported = api.import_data(tmp_path / "a.zip")
    assert imported.added["runners"] == len(RUNNERS)
    assert ["damaged" in why for why in imported.skipped.values()] == [False, True, True]


def test_a_folder_with_no_race_data_is_an_error(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/notes.txt").write_text("Back the grey.")
    with refused("no_data", str(tmp_path / "in")):
        api.import_data(tmp_path / "in")


def test_a_broken_table_in_a_folder_is_not_passed_over(tmp_path):
    (tmp_path / "in").mkdir()
    RUNNERS.to_csv(tmp_path / "in/runners.csv")
    invented.dividends(RUNNERS).drop(columns="pool").to_csv(tmp_path / "in/dividends.csv")
    with refused("missing_column", "dividends.csv", "pool"):
        api.import_data(tmp_path / "in")


def test_a_quartet_with_cents_was_quoted_on_one_dollar_and_a_faulty_cell_is_left_empty(tmp_path):
    [race] = meeting_json(meetings(days=1, races=1))
    first = [runner["horseNo"] for runner in race["runners"][:4]]
    race["dividends"] = {"quartet": [{"pool": "QUARTET", "combination": first, "dividendPer10": 447998.4}]}
    race["runners"][0]["actualWeight"] = 9000
    (tmp_path / "m.json").write_text(json.dumps([race]))
    imported = api.import_data(tmp_path / "m.json")
    assert api.tables().dividends["dividend"].tolist() == [4_479_984]
    assert api.tables().runners["carried_weight"].isna().sum() == 1
    assert "'9000' is not a weight" in imported.remarks[0]


@pytest.mark.slow
def test_a_result_page_gives_its_race_runners_and_dividends(tmp_path):
    race = meetings(days=1, races=1)
    (tmp_path / "page.html").write_text(invented.result_page(race))
    api.import_data(tmp_path / "page.html")
    tables = api.tables()
    assert tables.races.iloc[0, 1:].dropna().tolist() == [
        *(1, "ST", "Class 4", "60-40", 1200, "TURF", "C+3", "GOOD TO FIRM", 800_000, 1)
    ]
    assert tables.dividends["pool"].tolist() == ["win", "place", "place", "place", "quinella"]
    assert not invented.import_frames(tmp_path, race, invented.dividends(race)).changed


@pytest.mark.slow
def test_the_disguised_kaggle_set_gets_its_real_dates_and_joins_named_horses(tmp_path):
    runners = meetings(start="2010-09-12")
    race_id = runners.groupby(KEY).ngroup()
    winners = runners[runners["position"] == 1]
    races = pd.DataFrame(
        {"race_id": range(6), "date": pd.to_datetime(winners["date"]) - pd.Timedelta(days=4123)}
        | {"venue": "ST", "race_no": winners["race_no"], "config": "A", "surface": 1, "distance": 1200}
        | {"going": "GOOD", "horse_ratings": "G", "prize": 1e6, "race_class": 11}
        | {"win_combination1": winners["number"], "win_dividend1": 10 * winners["win_odds"]}
    )
    runs = pd.DataFrame(
        {"race_id": race_id, "horse_no": runners["number"], "result": runners["position"], "won": 0}
        | {f"{role}_id": runners[role].factorize()[0] for role in ("horse", "jockey", "trainer")}
        | {"lengths_behind": 999, "declared_weight": 1100, "actual_weight": runners["carried_weight"]}
        | {"draw": runners["number"], "finish_time": 70, "win_odds": runners["win_odds"], "horse_gear": "B"}
        | {f"{name}{n}": None for name in ("position_sec", "time") for n in range(1, 7)}
    )
    with refused("no_data", "Kaggle"):
        invented.import_frames(tmp_path, runs)
    invented.import_frames(tmp_path, races, runs)
    assert invented.import_frames(tmp_path, runners[runners["date"] == "2010-09-26"]).added["races"] == 0
    tables = api.tables()
    stored = tables.runners.sort_values([*KEY, "position"])
    for column in ("horse_id", "horse", "jockey", "trainer"):
        assert stored[column].tolist() == runners[column].tolist()
    assert stored[["gear", "lengths_behind"]].isna().all(axis=None)
    assert tables.races.loc[0, ["race_class", "surface"]].tolist() == ["Group One", "AWT"]


@pytest.mark.parametrize("parsed_by_format", [False, True])
@pytest.mark.parametrize(
    ("cell", "order", "day"),
    [
        ("04.01.2021", "dmy", "2021-01-04"),
        ("04.01.2021", "mdy", "2021-04-01"),
        ("14.01.2021", "mdy", "2021-01-14"),
    ],
)
def test_the_date_order_decides_only_a_published_formats_ambiguous_dates(
    tmp_path, parsed_by_format, cell, order, day
):
    def convert(sheets):
        [sheet] = sheets
        date = sheet.dates("sun") if parsed_by_format else "sun"
        return [sheet.with_only_columns({"date": date, "race_no": "dash", "horse": "beast"})]

    hints = Hints(
        date_order=order, formats=(Format("dashes", 3, is_table=has_headers({"sun"}), convert=convert),)
    )
    (tmp_path / "t.csv").write_text(f"sun,dash,beast\n{cell},1,KITE\n")
    [part] = find([tmp_path / "t.csv"], hints).parts(hints)
    assert part.frame["date"].tolist() == [pd.Timestamp(day)]
