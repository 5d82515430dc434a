"""The same races in other containers and shapes."""

import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gayau import api
from gayau.data.importing.sheets.files import read_sheets
from gayau.support import limits
from gayau.support.files.output import write_table
from tests.data.invented import KEY, dividends, in_chinese, meetings, result_page
from tests.errors import refused

RUNNERS = meetings()
COMPARED = ["race_no", "number", "horse", "jockey", "win_odds", "position"]


def assert_stored(runners=RUNNERS, columns=COMPARED):
    expected = runners.sort_values([*KEY, "number"], ignore_index=True)[columns]
    pd.testing.assert_frame_equal(api.tables().runners[columns], expected, check_dtype=False)


def renamed(words):
    return RUNNERS.assign(horse=[words[number % len(words)] + str(number) for number in RUNNERS["number"]])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("big5", ["紙鳶", "蘆葦床", "錫燈籠", "青苔"]),
        ("gbk", ["纸鸢", "芦苇床", "锡灯笼", "青苔"]),
        ("shift_jis", ["ペーパーカイト", "アシノトコ", "ブリキランタン"]),
        ("euc_jp", ["ペーパーカイト", "アシノトコ", "ブリキランタン"]),
        ("cp1252", ["Café Noir", "Señor Roseau", "Fête d’Été"]),
        ("cp1252", ["Half 2½f", "Plain", "Worth £5"]),
        ("utf-8", ["紙鳶", "Café Noir"]),
        ("utf-8-sig", ["紙鳶", "Café Noir"]),
        ("utf-16", ["紙鳶", "Café Noir"]),
        ("utf-16-le", ["紙鳶", "Café Noir"]),
    ],
)
def test_text_is_read_in_the_encoding_that_it_was_saved_in(tmp_path, encoding, words):
    renamed(words).drop(columns="horse_id").to_csv(tmp_path / "t.csv", encoding=encoding)
    guessed = any("--encoding" in remark for remark in api.import_data(tmp_path / "t.csv").remarks)
    assert guessed != encoding.startswith("utf-8")
    assert_stored(renamed(words))


def test_the_user_may_name_the_encoding(tmp_path):
    runners = renamed(["Бумажный змей"])
    runners.drop(columns="horse_id").to_csv(tmp_path / "t.csv", encoding="koi8-r")
    with refused("unknown_name", "'hex'"):
        api.import_data(tmp_path / "t.csv", encoding="hex")
    with refused("not_a_table", "line 2", "--encoding"):
        api.import_data(tmp_path / "t.csv", encoding="UTF8")
    api.import_data(tmp_path / "t.csv", encoding="koi8-r")
    assert_stored(runners)


@pytest.mark.parametrize(
    "faults",
    [{0: '"ran on'}, {0: '"ran on', 9: '"faded'}, {0: '"ran on', 1: 'by 5"'}, {0: '"ran on', 9: 'by 5"'}],
)
@pytest.mark.parametrize("place", [3, 11])
def test_a_quotation_mark_left_open_is_refused_by_its_row(faults, place):
    rows = [line.split(",") for line in RUNNERS.to_csv(index=False).splitlines()]
    for row, cells in enumerate(rows, -1):
        cells.insert(place, faults.get(row, "comment" if row < 0 else "even"))
    with refused("not_a_table", "row 2", "quotation mark"):
        read_sheets("t.csv", "\n".join(map(",".join, rows)).encode())


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text('a ,"\n', max_size=8), min_size=8, max_size=8))
def test_cells_that_are_properly_quoted_lose_no_row(comments):
    text = RUNNERS[:8].assign(comment=comments).to_csv(index=False)
    [sheet] = read_sheets("t.csv", text.encode())
    assert sheet.numbers("number").tolist() == RUNNERS["number"][:8].tolist()


def test_a_large_file_of_uneven_rows_is_refused_unread(monkeypatch):
    monkeypatch.setattr(limits, "UNEVEN_BYTES", 100)
    with refused("too_large", "t.csv"):
        read_sheets("t.csv", RUNNERS.to_csv().encode() + b"1,2\n")


def widened(runners, by, header):
    fields = {"horse": "name", "jockey": "jockey", "win_odds": "odds", "position": "place"}
    wide = runners.pivot(index=[*KEY, "venue"], columns=by, values=list(fields))
    return wide.set_axis([header.format(n=n, field=fields[name]) for name, n in wide], axis=1).reset_index()


@pytest.mark.parametrize("header", ["horse_{n}_{field}", "{field}{n}", "Runner {n} {field}"])
def test_a_table_with_a_set_of_columns_for_each_horse_is_unfolded(tmp_path, header):
    runners = RUNNERS.drop(15)
    widened(runners, "number", header).assign(name="THE CUP").to_csv(tmp_path / "t.csv")
    api.import_data(tmp_path / "t.csv")
    assert_stored(runners)


@pytest.mark.slow
def test_sets_in_finishing_order_are_not_taken_for_numbers(tmp_path):
    widened(RUNNERS.assign(set=RUNNERS["position"]), "set", "{field}_{n}").to_csv(tmp_path / "t.csv")
    api.import_data(tmp_path / "t.csv")
    assert_stored(RUNNERS.assign(number=RUNNERS.groupby(KEY)["horse"].rank()))


def races_with_runners():
    for (day, race_no), race in RUNNERS.groupby(KEY):
        runners = [
            {"number": r.number, "name": r.horse, "jockey": {"name": r.jockey}, "odds": r.win_odds}
            | {"result": {"position": r.position}, "form": [{"date": "2020-01-01", "position": 9}]}
            for r in race.itertuples()
        ]
        paid = dividends(race).drop(columns=KEY).to_dict("records")
        race = {"number": int(race_no), "name": "THE CUP", "status": "official", "distance": 1200}
        yield day, race | {"runners": runners, "payouts": paid}


def by_day():
    days = {}
    for day, race in races_with_runners():
        days.setdefault(day, []).append(race)
    return days


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([{"date": day} | race for day, race in races_with_runners()]),
        "\n".join(json.dumps({"date": day} | race) for day, race in races_with_runners()),
        json.dumps(
            {"data": {"meetings": [{"date": day, "races": races} for day, races in by_day().items()]}}
        ),
        json.dumps(by_day()),
    ],
    ids=["races", "lines", "meetings", "keyed by day"],
)
def test_nested_json_gives_its_races_runners_and_dividends(tmp_path, text):
    (tmp_path / "t.json").write_text(text)
    assert api.import_data(tmp_path / "t.json").added["dividends"] == len(dividends(RUNNERS))
    assert_stored()
    assert (api.tables().races["distance"] == 1200).all()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("[" * 10**5 + "]" * 10**5, "not_a_table"),
        ('{"a":' * 900 + "1" + "}" * 900, "missing_column"),
        ('[{"a": 1}, {', "damaged"),
    ],
    ids=["deep lists", "deep objects", "truncated"],
)
def test_json_that_is_too_deep_or_cut_short_is_refused(tmp_path, text, kind):
    (tmp_path / "t.json").write_text(text)
    with refused(kind, "t.json"):
        api.import_data(tmp_path / "t.json")


@pytest.mark.slow
def test_a_databases_tables_are_joined_by_race_id_even_while_it_is_open(tmp_path):
    runners = RUNNERS.assign(race_id=RUNNERS.groupby(KEY).ngroup() + 70)
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        runners[["race_id", *KEY]].drop_duplicates().to_sql("races", database)
        runners.drop(columns=KEY).to_sql('the "runs"', database, index=False)
        pd.DataFrame({"note": ["grey"]}).to_sql("notes", database)
        imported = api.import_data(tmp_path / "t.db")
    assert list(imported.skipped) == [f"{tmp_path / 't.db'}, table notes"]
    assert_stored()
    assert not api.import_data(tmp_path / "t.db").changed


def test_result_pages_that_are_joined_in_one_file_are_all_read(tmp_path):
    pages = [f"<!DOCTYPE html>\n{result_page(race)}\n" for _, race in RUNNERS.groupby(KEY)]
    (tmp_path / "all.html").write_text("".join([*pages, "<html><body>Not found</body></html>"]))
    assert list(api.import_data(tmp_path / "all.html").skipped) == [f"{tmp_path / 'all.html'}, page 7"]
    assert_stored()


def test_a_csv_file_tells_excel_its_encoding_and_keeps_times_of_day(tmp_path):
    frame = in_chinese(RUNNERS[:1])[["馬場"]].assign(
        date=pd.Timestamp("2021-09-12"), off=pd.Timestamp("2021-09-12 13:05")
    )
    write_table(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text(
        "utf-8"
    ) == '\ufeff馬場,date,off\n"沙田",2021-09-12,2021-09-12 13:05:00\n'


@pytest.mark.slow
def test_json_may_be_keyed_by_number_or_laid_out_by_column(tmp_path):
    races = [
        {"date": day, "race": int(n), "runners": race.drop(columns=KEY).set_index("number").to_dict("index")}
        for (day, n), race in RUNNERS.groupby(KEY)
    ]
    (tmp_path / "keyed.json").write_text(json.dumps(races))
    api.import_data(tmp_path / "keyed.json")
    assert_stored()
    RUNNERS.assign(date=pd.to_datetime(RUNNERS["date"]).astype("datetime64[ms]").astype(int)).to_json(
        tmp_path / "frame.json"
    )
    assert not api.import_data(tmp_path / "frame.json").changed
