"""Dividends of pools over several races. In race N, horse N wins, N + 1 is second, and so on."""

from dataclasses import replace

import pandas as pd
import pytest

from gayau import api
from gayau.data.store import Store
from tests.data.invented import assert_same_tables, dividends, import_frames, meetings, result_page
from tests.errors import refused

RUNNERS = meetings(days=1, races=6).assign(number=lambda r: (r["race_no"] + r["position"] - 2) % 8 + 1)
DAY = RUNNERS["date"].iloc[0]
COLUMNS = ["race_no", "pool", "combination", "dividend", "legs"]


def paid(*rows):
    return pd.DataFrame(rows, columns=COLUMNS[: len(rows[0])]).assign(date=DAY)


def stored(*columns):
    rows = api.tables().dividends.query("pool not in ['win', 'place', 'quinella']")
    return list(
        rows[list(columns or COLUMNS[:4])].astype(object).fillna("").itertuples(index=False, name=None)
    )


def faults(imported):
    return [finding.kind for finding in imported.check.findings]


@pytest.fixture
def add(tmp_path):
    import_frames(tmp_path, RUNNERS)
    return lambda *rows, **options: import_frames(tmp_path, paid(*rows), **options)


def test_every_prize_is_kept_under_its_pool_and_no_race_changes(add):
    imported = add(
        (2, "1ST DOUBLE", "1/2", "90.50"),
        (2, "1ST DOUBLE", "1/3", "20"),
        (3, "三T", "3,2,1/2,3,4/3,4,5", "40,042,600.00"),
        (3, "TRIPLE TRIO(Consolation)", "1,2,3/2,3,4/Any combination", "50.5/$1.0"),
        (4, "第一口孖T", "-", "退款"),
        (4, "All Up", "3/4", "100"),
    )
    assert stored() == [
        (2, "double", "1/2", 90.5),
        (2, "double", "1/3", 20),
        (3, "triple_trio", "1-2-3/2-3-4/3-4-5", 40_042_600),
        (3, "triple_trio", "1-2-3/2-3-4/F", 505),
        (4, "double_trio", "REFUND", ""),
    ]
    assert imported.rows.left_out == {"of pools without dividends in the circuit's rules": 1}
    assert (imported.check.info.sound, faults(imported)) == (6, [])
    assert imported.check.coverage["double_dividends"].item() == 1 / 6


@pytest.mark.parametrize("cell", ["Not Win", "未能勝出", None, 0, "$0.00"])
def test_a_pool_that_nobody_won_is_kept_without_a_dividend(add, cell):
    imported = add((3, "treble", "1/2/3", cell), (4, "treble", None, "Not Win"), (5, "treble", None, None))
    assert ("read as a pool not won" in str(imported.remarks)) == (cell is None)
    assert stored() == [(3, "treble", "1/2/3", ""), (4, "treble", "F/F/F", "")]


def test_a_dividend_on_an_absent_horse_is_kept_and_reported_and_its_race_stays_sound(add):
    imported = add((2, "double", "1/12", 90))
    assert (len(stored()), imported.check.info.sound, faults(imported)) == (1, 6, ["dividend_legs"])


def test_a_withdrawn_horse_beside_the_favourite_fits_the_placings(add):
    assert faults(add((2, "double", "1,12/2", 90))) == []


def test_stated_legs_are_kept_and_shared_and_the_dividend_goes_under_the_last(add):
    add((2, "double", "2/5", 90, "R2, R5"), (5, "double", "2/6", 20, None), (3, "win", "3", None, "3"))
    assert stored("race_no", "legs") == [(5, "2/5"), (5, "2/5")]
    with refused("invalid_cell", "does not have the row's race"):
        add((4, "double", "2/5", 90, "2/5"))


def test_the_placings_show_legs_that_are_not_consecutive_once_they_are_imported(tmp_path):
    late, early = (RUNNERS[RUNNERS["race_no"].isin(races)] for races in ([2, 5, 6], [1, 3, 4]))
    import_frames(tmp_path, late, paid((5, "double", "2/5", 90), (6, "double", "5/6", 90)))
    assert stored("legs") == [("",), ("",)]
    imported = import_frames(tmp_path, early)
    assert (stored("legs"), faults(imported)) == ([("2/5",), ("",)], [])
    assert "not consecutive" in imported.remarks[-1]


def test_placings_that_were_amended_after_payment_do_not_move_a_leg(tmp_path):
    amended = RUNNERS["position"].mask(RUNNERS["race_no"] == 4, RUNNERS["position"].replace({1: 2, 2: 1}))
    # Horse 4 now seems to have won only race 1.
    runners = RUNNERS.assign(number=RUNNERS["number"].mask(RUNNERS["race_no"] == 1, RUNNERS["number"] + 3))
    imported = import_frames(
        tmp_path, runners.assign(position=amended), dividends(runners), paid((5, "double", "4/5", 90))
    )
    assert (stored("legs"), faults(imported)) == ([("",)], ["dividend_placings"])


def test_a_users_pool_needs_only_its_entry_and_may_span_venues(tmp_path, monkeypatch):
    (rules := tmp_path / "rules.toml").write_text("[pools.pick3]\nlegs = 3\npaid_out = 0.7\n")
    runners = RUNNERS.assign(venue=RUNNERS["race_no"].mod(2).map({0: "ST", 1: "HV"}))
    runners = runners.assign(off_time=[f"{12 + n}:00" for n in runners["race_no"]])
    runners["race_no"] = (runners["race_no"] + 1) // 2
    rows = paid((3, "Pick 3", "4-5-6", 900), (2, "Pick 3", "1-2-4", "Not Win")).assign(venue="ST")
    import_frames(tmp_path, runners, rows, rules=rules)
    assert stored("combination", "legs") == [("1/2/4", "HV 1/ST 1/ST 2"), ("4/5/6", "ST 2/HV 3/ST 3")]

    tables = api.tables()
    api.export(tmp_path / "export")
    monkeypatch.setenv("GAYAU_STORE", "copy")
    api.import_data(tmp_path / "export")
    assert_same_tables(tables, api.tables())


def test_a_page_adds_the_consolation_and_the_archive_does_not_take_it_away(add, tmp_path):
    page, archive = tmp_path / "page.html", tmp_path / "dividends_2021-09-12.csv"
    lines = [["1ST DOUBLE", "1/2", "95.00"], ["1/3", "20.00"]]
    page.write_text(result_page(RUNNERS[RUNNERS["race_no"] == 2], other_pools=lines))
    archive.write_text(
        f"date,venue,race_no,pool,combination,dividend_hkd\n{DAY},沙田,2,第一口孖寶,1/2,90.00\n", "utf-8"
    )
    api.import_data(archive)
    api.import_data(page)
    assert not api.import_data(archive).changed
    assert stored("combination", "dividend") == [("1/2", 95), ("1/3", 20)]


@pytest.mark.parametrize(
    ("correction", "expected"),
    [
        (("1/2", 99), [("1/2", 99), ("1/3", 20)]),
        (("1/3", 25), [("1/2", 90), ("1/3", 25)]),
        (("1,12/2", 99), [("1,12/2", 99), ("1/3", 20)]),
        (("REFUND", None), [("REFUND", "")]),
    ],
)
def test_a_correction_replaces_only_its_own_prize_and_can_be_undone(add, correction, expected):
    add((2, "double", "1/2", 90), (2, "double", "1/3", 20))
    add((2, "double", *correction))
    assert stored("combination", "dividend") == expected
    api.undo()
    assert stored("dividend") == [(90,), (20,)]


def test_a_bonus_alone_joins_the_main_prize_unless_it_is_to_replace_it(add):
    main, bonus = (6, "Six Up", "1,2/2,3/3,4/4,5/5,6/6,7", 500), (6, "Six Win Bonus", "1/2/3/4/5/6", 9000)
    add(main)
    add(bonus)
    assert stored("dividend") == [(500,), (9000,)]
    add(bonus, replace=True)
    assert stored("dividend") == [(9000,)]


def test_dividends_on_another_stake_are_remarked_on_and_converted(tmp_path):
    runners = meetings(days=9)
    winners = runners.query("position == 1").astype({"number": str}).groupby("date", as_index=False)
    per_100 = winners.agg(combination=("number", "/".join), dividend=("win_odds", lambda o: 100 * o.prod()))
    per_100 = per_100.assign(race_no=2, pool="double").round()
    assert "--dividend-stake" in import_frames(tmp_path, runners, per_100).remarks[-1]
    assert import_frames(tmp_path, per_100, dividend_stake=100).remarks == []
    assert api.tables().dividends["dividend"].tolist() == (per_100["dividend"] / 10).tolist()


def test_a_store_without_the_legs_column_opens_and_gains_it(add, home):
    history = Store(home).read()[0]
    Store(home).write(replace(history, dividends=history.dividends.drop(columns="legs")))
    assert Store(home).read()[0].dividends.equals(history.dividends)
    add((5, "double", "2/5", 90, "2-5"))
    assert stored("legs") == [("2/5",)]


@pytest.mark.parametrize(("language", "doubles", "six_ups"), [("english", 84, 9), ("chinese", 36, 4)])
def test_the_real_pages_give_every_prize_and_fit_their_placings(real_data, language, doubles, six_ups):
    imported = api.import_data(real_data / f"hkjc/pages/results-{language}.zip")
    pools = api.tables().dividends["pool"].value_counts()
    assert (pools["double"], pools["six_up"]) == (doubles, six_ups)
    assert "dividend_legs" not in faults(imported)
