import pickle
import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gayau import api
from gayau.data.checks.scramble import scramble
from gayau.data.history import History
from gayau.data.horses import Horse
from gayau.data.store import Store
from gayau.data.store.recordings import Reading, Recordings
from gayau.research.look_ahead import temporary_store
from gayau.research.stored_races import open_races
from gayau.support.files.database import Database
from tests.data.invented import import_frames, meetings
from tests.errors import refused

pytestmark = pytest.mark.slow

DAY, POST = date(2021, 9, 12), datetime(2021, 9, 12, 13)
RUNNERS = meetings(days=1, start=str(DAY))
MARKET = {"strategy": "top-pick", "model": "market"}


def reading(seconds_to_go, race_no=1, delay=0, named=True, unpriced=0):
    """A board that differs from every other, at so many seconds before the first post time."""
    runners = RUNNERS[RUNNERS["race_no"] == race_no].sort_values("number")
    final = 1 / runners["win_odds"].to_numpy()
    chance = final * np.random.default_rng(abs(seconds_to_go)).uniform(0.7, 1.3, len(final))
    odds = (chance.sum() / chance / final.sum()).round(2)
    win = dict(zip(runners["number"].astype(str), odds.tolist(), strict=True))
    quinella = {f"{a}-{b}": round(win[a] * win[b] / 2, 1) for a, b in combinations(win, 2)}
    post = POST + timedelta(minutes=30 * (race_no - 1))
    return Reading(
        (DAY, race_no, "ST"),
        post + timedelta(minutes=delay),
        post - timedelta(seconds=seconds_to_go),
        {"win": dict(list(win.items())[unpriced:]), "quinella": quinella},
        {"win": 1e6 - seconds_to_go},
        {runner.number: Horse(runner.horse_id, runner.horse) for runner in runners.itertuples() if named},
    )


def seconds_to_go(at=None):
    return (np.datetime64(POST) - open_races().history.board("preoff", at).read_at[0]) / np.timedelta64(
        1, "s"
    )


def execute(recordings, script):
    with closing(sqlite3.connect(recordings.database.path)) as db:
        db.executescript(script)


@pytest.fixture
def recordings(home):
    return Recordings.of(Store(home))


@pytest.fixture
def night(recordings, tmp_path):
    """Both races are stored, and were recorded every ten seconds for ten minutes."""
    import_frames(tmp_path, RUNNERS)
    recordings.add(reading(seconds, race_no) for race_no in (1, 2) for seconds in range(600, 0, -10))
    return recordings


@pytest.fixture
def fetched(monkeypatch):
    """The pool of each board that is taken from the file."""
    pools, read = [], Database.read

    def counted(self, *query):
        rows = read(self, *query)
        pools.extend(rows["pool"] if "combinations" in rows else [])
        return rows

    monkeypatch.setattr(Database, "read", counted)
    return pools


def test_a_run_reads_only_the_boards_that_it_decides_on(night, fetched):
    api.info(), api.check(), api.fits(), api.runs()
    api.backtest(**MARKET, odds="final")
    open_races().history.board("none")
    assert (fetched, api.info().preoff, night.count(DAY)) == ([], 2, (2, 120))
    board = open_races().history.board("preoff", "2m")
    assert fetched == ["win"] * 2
    assert len(board.pool("quinella")) == 2 * 28
    assert fetched.count("quinella") == 2


def test_recordings_of_an_older_release_are_read_and_added_to(night):
    execute(night, "DROP TABLE horses; DROP TABLE post_times")
    assert seconds_to_go("2m") == 120
    night.add([reading(5)])
    assert (seconds_to_go("2m"), seconds_to_go()) == (120, 5)


@settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.integers(-100, 900), st.booleans(), min_size=1, max_size=40), st.integers(0, 700))
def test_recorded_boards_are_judged_and_chosen_as_imported_ones_are(recordings, tmp_path, partial, seconds):
    if not Store.home().manifest():
        import_frames(tmp_path, RUNNERS)
    recordings.database.path.unlink(missing_ok=True)
    recordings.add(reading(to_go, unpriced=int(lacks)) for to_go, lacks in partial.items())
    odds, _ = recordings.readings(DAY, DAY, thinned=True)
    imported = History.of(type(api.tables())(**dict(api.tables()) | {"odds": odds}))
    for at in (None, f"{seconds}s", "12:55"):
        ours, theirs = open_races().history.board("preoff", at), imported.board("preoff", at)
        np.testing.assert_array_equal(ours.odds, theirs.odds)
        np.testing.assert_array_equal(ours.minutes, theirs.minutes)
        pd.testing.assert_frame_equal(ours.pool("quinella"), theirs.pool("quinella"))
        for race, pool in ((0, "win"), (0, "quinella"), (1, "win")):
            pd.testing.assert_frame_equal(ours.so_far(race, pool), theirs.so_far(race, pool))


def test_the_search_for_a_sound_board_goes_back_to_the_first(recordings, tmp_path):
    import_frames(tmp_path, RUNNERS)
    recordings.add([reading(1800), *(reading(seconds, unpriced=1) for seconds in range(1740, 0, -60))])
    assert seconds_to_go() == 1800


def test_pool_sizes_are_the_last_by_the_board_and_the_last_of_all(night):
    history = open_races().history
    sizes = history.pool_sizes_at(["win"], history.board("preoff", "2m").read_at)
    assert sorted(sizes.query("race == 0")["size"]) == [1e6 - 120, 1e6 - 10]


def test_boards_after_post_time_are_exported_and_never_bet_on(night, tmp_path):
    # Once the race is off, the feed may give the real off as its post time.
    night.add([reading(0), reading(-100), reading(-200, delay=3)])
    night.add([Reading((DAY, 1, "ST"), POST + timedelta(minutes=4), POST + timedelta(minutes=3), {}, {})])
    assert [seconds_to_go(at) for at in ("2m", None, "0m", "13:03")] == [120, 10, 10, 10]
    api.export(tmp_path / "out")
    assert "2021-09-12 13:03:20" in (tmp_path / "out/odds.csv").read_text()


@pytest.mark.parametrize(("announced", "decided"), [(60, 120), (-30, 120), (200, -480)])
def test_a_delay_moves_the_cut_off_only_if_it_was_announced_before_it(
    recordings, tmp_path, announced, decided
):
    import_frames(tmp_path, RUNNERS)
    recordings.add(reading(to_go, delay=10 * (to_go <= announced)) for to_go in range(600, -700, -10))
    assert (seconds_to_go("2m"), seconds_to_go()) == (decided, -590)
    assert open_races().history.board("preoff", "2m").minutes[0] == 2


def test_scrambling_covers_recorded_boards_wherever_they_are_read(night):
    history = open_races().history
    board = history.board("preoff", "2m")
    scrambled = scramble(history, board, 0)
    after = scrambled.board("preoff", "2m")
    assert (after.odds == board.odds).tolist() == [True] * 8 + [False] * 8
    assert (after.pool("quinella")["odds"] == board.pool("quinella")["odds"]).tolist() == [True] * 28 + [
        False
    ] * 28
    assert after.so_far(0).equals(board.so_far(0))
    assert (after.so_far(1) != board.so_far(1)).all(axis=None)
    assert (scrambled.board("preoff").odds != history.board("preoff").odds).all()
    before = api.tables().odds
    with temporary_store(scrambled):
        same = api.tables().odds["odds"] == before["odds"]
    assert same.equals((before["race_no"] == 1) & (before["read_at"] <= POST - timedelta(minutes=2)))


@pytest.fixture
def unnumbered(recordings, tmp_path):
    """The horses are named in the first race's recordings alone."""
    import_frames(tmp_path, RUNNERS.drop(columns="number"))
    recordings.add([reading(120), reading(120, race_no=2, named=False)])
    board = reading(120)
    return {horse.horse: board.odds["win"][str(number)] for number, horse in board.horses.items()}


def odds_by_horse(history):
    return dict(zip(history.starters["horse"][:8], history.board("preoff").odds[:8], strict=True))


def test_boards_follow_the_horses_where_numbers_were_made_up(unnumbered):
    history = open_races().history
    assert odds_by_horse(history) == unnumbered
    assert history.board("preoff").priced(history.fields).tolist() == [True, False]
    assert api.info().preoff == 1
    win, quinella = history.board("preoff").odds, history.board("preoff").pool("quinella")
    assert quinella.set_index("combination")["odds"]["1-2"] == round(win[0] * win[1] / 2, 1)
    assert odds_by_horse(History.of(api.tables())) == unnumbered
    assert set(api.tables().odds["race_no"]) == {1}


def test_an_export_gives_made_up_runners_the_numbers_on_their_boards(unnumbered, tmp_path):
    api.export(tmp_path / "out")
    runners = pd.read_csv(tmp_path / "out/runners.csv").merge(RUNNERS, on=["race_no", "horse"])
    assert (runners["number_x"] == runners["number_y"]).tolist() == [True] * 8 + [False] * 8
    assert runners["number_x"][8:].isna().all()
    assert len(pd.read_csv(tmp_path / "out/odds.csv")) == 2 * (8 + 28)


def test_an_export_reads_a_day_at_a_time_and_replaces_only_its_own(night, tmp_path, monkeypatch):
    other = reading(10)
    night.add([Reading((date(2021, 9, 19), 1, "HV"), other.off_time, other.read_at, other.odds, {})])
    days, rows = [], Recordings.rows

    def watched(self, table, races):
        days.append(races["date"].nunique())
        return rows(self, table, races)

    monkeypatch.setattr(Recordings, "rows", watched)
    for _ in range(2):
        assert api.export(tmp_path / "out")[tmp_path / "out/odds.csv"] == 121 * 36
    assert set(days) == {1}
    with (tmp_path / "out/odds.csv").open("a") as file:
        file.write("2020-01-01,1,ST,,win,1,2.5\n")
    with refused("storage", "odds.csv"):
        api.export(tmp_path / "out")


@pytest.mark.parametrize(
    "damage",
    [
        "odds = 'x' || odds",
        "odds = odds || ' 2'",
        "odds = NULL",
        "odds = x'00ff'",
        "odds = '0 0 0 0 0 0 0 0'",
        "combinations = '1 2 3 4 5 6 7 99999999999999999999'",
        "read_at = '2021-09-12T12:57:99'",
    ],
)
def test_a_damaged_board_is_passed_over_with_a_remark(night, tmp_path, capsys, damage):
    execute(night, f"UPDATE boards SET {damage} WHERE pool = 'win' AND read_at = '2021-09-12T12:58:00'")
    before = night.database.path.read_bytes()
    assert seconds_to_go("2m") in (130, 180)
    assert api.export(tmp_path / "out")[tmp_path / "out/odds.csv"] == 120 * 36 - 8
    assert capsys.readouterr().err.count("has damaged rows") == 1
    assert night.database.path.read_bytes() == before


@pytest.mark.parametrize(
    "damage", ["races SET off_time = 'soon'", "races SET race_no = 'x'", "pool_sizes SET size = 'x'"]
)
def test_a_damaged_race_or_size_leaves_the_other_races_whole(night, tmp_path, damage):
    execute(night, f"UPDATE {damage} WHERE race = 1")
    assert len(api.backtest(**MARKET, at="2m").ledger)
    assert api.export(tmp_path / "out")[tmp_path / "out/pool_sizes.csv"] == 60


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_corrupt_file_stops_only_the_commands_that_need_its_boards(night, tmp_path, kept):
    whole = night.database.path.read_bytes()
    corrupt = whole[: int(len(whole) * kept)].ljust(len(whole), b"?")
    night.database.path.write_bytes(corrupt)
    api.info(), api.check(), api.fits(), api.backtest(**MARKET, odds="final"), open_races(recorded=False)
    for command in (lambda: api.backtest(**MARKET, at="12:58"), lambda: api.export(tmp_path / "out")):
        with refused("damaged", "recordings.sqlite"):
            command()
    assert night.database.path.read_bytes() == corrupt


def test_has_board_counts_only_sound_recorded_boards(recordings, tmp_path):
    import_frames(tmp_path, RUNNERS)
    recordings.add([reading(120, unpriced=1), reading(120, race_no=2)])
    assert api.backtest(**MARKET, odds="final", where="has_board").ledger["race_no"].tolist() == [2]


def test_recordings_left_beside_the_simulation_join_the_users_own(recordings, home, tmp_path):
    recordings.add([reading(120, race_no=2)])
    Recordings.of(Store(home / "simulation")).add([reading(120)])
    import_frames(tmp_path, RUNNERS)
    assert open_races().history.board("preoff").minutes.tolist() == [2, 2]
    assert len(api.tables().pool_sizes) == 2


def test_imported_boards_are_judged_by_the_recorded_post_time(recordings, tmp_path):
    late = reading(-60)
    board = pd.DataFrame(late.odds["win"].items(), columns=["combination", "odds"])
    import_frames(
        tmp_path, RUNNERS, board.assign(date=DAY, race_no=1, venue="ST", pool="win", read_at=late.read_at)
    )
    assert seconds_to_go() == -60
    recordings.add([reading(120)])
    assert seconds_to_go() == 120


def test_a_worker_that_cannot_see_the_file_has_what_was_preloaded_and_refuses_the_rest(night):
    history = open_races().history
    history.preload(board := history.board("preoff", "2m"))
    history, board = pickle.loads(pickle.dumps((history, board)))
    night.database.path.unlink()
    assert len(board.pool("quinella")) == 2 * 28
    assert len(history.pool_sizes_at(["win", "place"], board.read_at)) == 4
    with refused("not_found", "recordings.sqlite"):
        board.so_far(0)


def test_boards_follow_the_horses_where_stored_numbers_differ_from_the_feeds(recordings, tmp_path):
    import_frames(tmp_path, RUNNERS.assign(number=RUNNERS["number"].replace({7: 8, 8: 7})))
    recordings.add([board := reading(120)])
    expected = {horse.horse: board.odds["win"][str(number)] for number, horse in board.horses.items()}
    assert odds_by_horse(open_races().history) == expected
