import json

from tests.data.invented import dividends, import_frames, meetings


def test_an_import_says_what_it_read_and_ends_with_the_check(gayau, tmp_path):
    runners = meetings()
    import_frames(tmp_path, runners)
    (tmp_path / "in").mkdir()
    runners.assign(jockey="[red]").rename(columns={"date": "When"})[:1].to_csv(tmp_path / "in/new.csv")
    (tmp_path / "in/notes.txt").write_text("Back the grey.")
    report = gayau("data", "import", "in", "--map", "When=date").stdout
    assert "1 file: your tables" in report
    assert "notes.txt: it is not race data" in report
    assert "[red] (your tables)" in report
    assert "6 races from 2021-09-12 to 2021-09-26; 6 can be scored." in report


def test_reports_fit_80_columns_and_json_is_one_object(gayau, tmp_path):
    runners = meetings()
    import_frames(tmp_path, runners, dividends(runners))
    report = gayau("data", "check").stdout
    assert "2021/22" in report
    assert max(map(len, report.splitlines())) <= 80
    assert "16 horses" in gayau("data", "info").stdout
    assert json.loads(gayau("data", "check", "--json").stdout)["coverage"]["2021/22"]["win_dividends"] == 1


def test_a_missing_file_exits_2_with_one_line(gayau):
    assert gayau("data", "import", "nothing.csv", status=2).stderr.count("\n") == 1
