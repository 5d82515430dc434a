import shutil
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from gayau import api
from gayau.data.circuits import downloads
from gayau.data.circuits.hong_kong.circuit import REPOSITORIES
from gayau.data.store import Store
from gayau.data.tables import SECTIONS
from gayau.support.web import client as web
from tests.data import invented
from tests.data import invented_race_days as days
from tests.data import invented_sets as sets
from tests.errors import refused

pytestmark = pytest.mark.slow

RUNNERS = sets.timed(invented.meetings(days=7))
DALEY, HEODI, PENGUIN, TIANXI, LAOMIAO = (repository.name for repository in REPOSITORIES)
KEY = ["date", "race_no"]


def on(*days):
    return RUNNERS[RUNNERS["date"].isin(RUNNERS["date"].unique()[list(days)])]


def others(runners):
    """What looks like races, but lies among a repository's checkpoints and test sets."""
    [copy] = sets.by_season(runners).values()
    paths = ["data/raw/.ipynb_checkpoints/merge_s2122.csv", "data/test/merge_s2122.csv"]
    return dict.fromkeys(paths, copy) | {"runners.csv": "broken", "model.pkl": b"\x80\x04"}


@pytest.fixture
def github(monkeypatch):
    """A local server that redirects as GitHub does, with a meeting that only it has in each repository."""
    files = {
        DALEY: sets.anonymous(on(0, 1)),
        HEODI: sets.by_season(on(1, 2)) | others(on(6)),
        PENGUIN: sets.by_race(on(2, 3)),
        TIANXI: sets.chinese_meetings(on(3, 4)) | sets.records(on(3, 4, 5)),
        LAOMIAO: sets.json_meetings(on(4, 5)),
    }
    archives = {name: sets.zipped(held) for name, held in files.items()}
    github = SimpleNamespace(archives=archives, sent={}, cut=set())

    def answer(request):
        _, owner, repository, kind, ref = request.path.split("/")
        name, archive = f"{owner}/{repository}", github.archives.get(f"{owner}/{repository}")
        if archive is None:
            return 404, {}, "Not Found"
        if kind == "archive":
            return 302, {"Location": f"/{name}/zip/{ref.removesuffix('.zip')}"}, ""
        tag = {"ETag": f'"{sha256(archive).hexdigest()}"'}
        if request.headers["If-None-Match"] == tag["ETag"]:
            return 304, tag, ""
        start = int(request.headers["Range"][6:-1]) if request.headers["If-Range"] == tag["ETag"] else 0
        github.sent[name] = (ref, start)
        body = archive[start : 500 if name in github.cut else None]
        return 206 if start else 200, tag | {"Content-Length": len(archive) - start}, body

    monkeypatch.setattr(web, "INTERVAL", 0)
    with invented.serving(answer) as url:
        monkeypatch.setenv("GAYAU_GITHUB_URL", url)
        yield github


def test_the_five_are_merged_and_a_second_run_brings_only_what_is_new(github, home, capsys):
    imported = api.import_data("hong-kong")
    assert "Jockey Club's, and have no open licence" in capsys.readouterr().err
    assert github.sent == {repository.name: (repository.commit or "HEAD", 0) for repository in REPOSITORIES}
    assert (imported.check.info.sound, imported.check.info.horses, imported.skipped) == (12, 16, {})
    runners = api.tables().runners.sort_values([*KEY, "position"])
    columns = ["horse_id", "horse", "jockey", "win_odds", "lengths_behind"]
    known = on(*range(6))[columns]
    assert (
        runners[columns].drop(columns="jockey").to_numpy().tolist()
        == known.drop(columns="jockey").to_numpy().tolist()
    )

    github.sent.clear()
    before = Store(home).manifest()
    again = api.import_data("hong-kong")
    assert (again.read, again.changed, github.sent, Store(home).manifest()) == ({}, False, {}, before)

    github.archives[LAOMIAO] = sets.zipped(sets.json_meetings(on(4, 5, 6)))
    later = api.import_data("hong-kong")
    assert (later.read, later.added["races"], [*github.sent]) == ({"JSON meetings": 3}, 2, [LAOMIAO])


def test_the_archives_are_read_again_once_the_readers_have_changed(github, monkeypatch, tmp_path):
    first = api.import_data("hong-kong").read
    monkeypatch.setattr(downloads, "_READERS", tmp_path)
    assert api.import_data("hong-kong").read == first


def test_a_store_of_format_2_gains_the_pools_over_several_races(github, home):
    shutil.copytree(Path(__file__).parents[1] / "store/format_2", home)
    files, name = days.files(days.LAST), "data/2026/dividends_2026-05-20.csv"
    winners = "/".join(days.LAST.query("position == 1")["number"].astype(str))
    files[name] += f"2026-05-20,2,第一口孖寶,{winners},321.5,沙田\n"
    github.archives = {TIANXI: sets.zipped(files)}
    assert api.import_data("hong-kong").added["dividends"] == 1
    assert api.tables().dividends.query("pool == 'double'")["combination"].tolist() == [winners]


def test_a_placeholder_is_left_out_and_the_real_meeting_comes_whole_on_the_next_run(github):
    github.archives = {TIANXI: sets.zipped(days.files(days.LAST) | days.files(days.placeholder()))}
    assert api.import_data("hong-kong").check.info.races == 2
    github.archives = {TIANXI: sets.zipped(days.files(days.LAST) | days.files(days.TODAY))}
    api.import_data("hong-kong")
    days.assert_stored(days.LAST, days.TODAY)


def test_each_set_says_which_races_are_handicaps(github):
    api.import_data("hong-kong")
    handicap = api.tables().races.groupby("date")["handicap"].first()
    # A band says so in the first two sets. The third calls its races "A CUP", and the rest do not say.
    assert handicap.fillna(-1).tolist() == [1, 1, 0, 0, -1, -1]


def test_a_download_that_was_cut_short_goes_on_from_its_last_byte(github):
    github.archives, github.cut = {name: github.archives[name] for name in (HEODI, PENGUIN)}, {PENGUIN}
    assert any(PENGUIN in remark for remark in api.import_data("hong-kong").remarks)
    github.cut, github.sent = set(), {}
    assert api.import_data("hong-kong").read == {"results by race": 1}
    assert github.sent == {PENGUIN: (REPOSITORIES[2].commit, 499)}


def test_a_download_that_was_whole_but_not_yet_renamed_is_completed(github, home):
    github.archives = {HEODI: github.archives[HEODI]}
    api.import_data("hong-kong", dry_run=True)
    [whole] = (home / "downloads").glob("*.zip")
    part = whole.rename(whole.with_suffix(".part"))
    whole.with_suffix(".zip.etag").rename(part.with_suffix(".part.etag"))
    assert api.import_data("hong-kong").check.info.sound == 4
    assert github.sent[HEODI][1] == len(github.archives[HEODI]) - 1


def test_an_interrupted_run_downloads_nothing_twice(github, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Store, "write", interrupt)
        with pytest.raises(KeyboardInterrupt):
            api.import_data("hong-kong")
    github.archives.clear()
    imported = api.import_data("hong-kong")
    assert imported.check.info.sound == 12
    assert not any("failed" in remark for remark in imported.remarks)


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (None, "404 Not Found"),
        (b"<html>Sign in</html>", "not a whole zip archive"),
        (sets.zipped({"Data/races.csv": on(6).to_csv()}), "has changed"),
        (sets.zipped({"Data/runs.csv": sets.anonymous(on(0))["Data/runs.csv"]}), "half of the set"),
    ],
    ids=["gone", "no archive", "another form", "a file short"],
)
def test_a_source_that_is_gone_or_changed_is_named_and_the_rest_are_used(github, archive, cause):
    github.archives = {DALEY: archive, HEODI: github.archives[HEODI]}
    imported = api.import_data("hong-kong")
    assert imported.check.info.sound == 4
    [fault] = [remark for remark in imported.remarks if DALEY in remark]
    assert cause in fault


def test_replace_reads_every_source_again_and_overrules_the_store(github, tmp_path):
    github.archives = {name: github.archives[name] for name in (TIANXI, LAOMIAO)}
    invented.import_frames(tmp_path, on(4).assign(lengths_behind=0.05))
    api.import_data("hong-kong")
    assert api.import_data("hong-kong", replace=True).changed
    runners = api.tables().runners.sort_values([*KEY, "position"])
    assert runners["lengths_behind"].tolist() == on(3, 4, 5)["lengths_behind"].tolist()


def test_with_no_source_at_all_nothing_is_stored(github, home):
    github.archives.clear()
    with refused("network", "Hong Kong"):
        api.import_data("hong-kong")
    assert Store(home).manifest() is None


def test_the_real_archives_give_the_reference_history(github, real_data, hong_kong):
    for name in github.archives:
        github.archives[name] = (real_data / f"hkjc/archives/{name.replace('/', '+')}.zip").read_bytes()
    findings = api.import_data("hong-kong").check.findings
    ours, theirs = api.tables(), hong_kong.tables()
    absent = theirs.races[KEY].merge(ours.races[KEY], how="left", indicator=True)["_merge"] == "left_only"
    assert not absent.any()
    starters = theirs.runners.dropna(subset="win_odds")
    both = starters.merge(ours.runners, how="left", on=[*KEY, "number"], suffixes=("", "_ours"))
    for column in ("win_odds", "position", "draw", "finish_time", "gear", "comment", *SECTIONS):
        pd.testing.assert_series_equal(both[column], both[f"{column}_ours"], check_names=False, rtol=1e-9)
    assert (both["lengths_behind"] - both["lengths_behind_ours"]).abs().max() <= 0.2
    assert len(theirs.dividends.merge(ours.dividends)) == len(theirs.dividends)
    several = {"double": 6281, "treble": 862, "double_trio": 2307, "triple_trio": 1209, "six_up": 749}
    assert ours.dividends["pool"].value_counts()[list(several)].to_dict() == several
    assert ours.dividends["legs"].isna().all()
    assert "dividend_legs" not in [finding.kind for finding in findings]
