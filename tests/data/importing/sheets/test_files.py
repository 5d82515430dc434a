import gzip
import pickle
import zipfile

import pandas as pd
import pytest

from gayau import api
from gayau.data.importing.readers.finding import find
from gayau.data.importing.readers.hints import Hints
from gayau.data.importing.sheets.files import read_table
from gayau.support import limits
from gayau.support.files.archives import files_in
from gayau.support.files.output import check_destination, write_table
from tests.data import invented
from tests.errors import refused

RUNNERS = invented.meetings(days=2)
CSV = RUNNERS.to_csv(index=False)
HEADER, *LINES = CSV.splitlines()


def dated(form):
    return RUNNERS.assign(date=pd.to_datetime(RUNNERS["date"]).dt.strftime(form)).to_csv(index=False)


CSV_VARIANTS = {
    "semicolons and decimal commas": RUNNERS.to_csv(index=False, sep=";", decimal=","),
    "tabs": RUNNERS.to_csv(index=False, sep="\t"),
    "byte-order mark and Windows line ends": "\ufeff" + CSV.replace("\n", "\r\n"),
    "title rows": "My results\nExported,2021-10-01\n\n" + CSV,
    "empty rows": "\n".join([HEADER, "", *LINES[:5], "  ", ",,,,,,,,,,", *LINES[5:], ""]),
    "repeated header": "\n".join([HEADER, *LINES[:8], HEADER, *LINES[8:]]),
    "capital headers": "\n".join([HEADER.upper().replace("_", " "), *LINES]),
    "spaces and quotes": "\n".join(", ".join(f'"{c}"' for c in line.split(",")) for line in [HEADER, *LINES]),
    "trailing separators": "\n".join([HEADER, *(line + ",," for line in LINES)]),
    "an index column": RUNNERS.to_csv(),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%Y"),
    "month names": dated("%d %b %Y"),
}


def assert_same_as_clean(path):
    clean = path.with_name("clean.csv")
    clean.write_text(CSV)
    [saved], [expected] = (find([file], Hints()).parts(Hints()) for file in (path, clean))
    pd.testing.assert_frame_equal(saved.frame, expected.frame, check_exact=True)


@pytest.mark.parametrize("text", CSV_VARIANTS.values(), ids=CSV_VARIANTS)
def test_a_csv_saved_another_way_gives_the_same_tables(tmp_path, text):
    (tmp_path / "saved.txt").write_bytes(text.encode())
    assert_same_as_clean(tmp_path / "saved.txt")


@pytest.mark.parametrize(
    "save",
    [
        lambda frame, path: frame.to_excel(path, index=False, startrow=2, engine="openpyxl"),
        lambda frame, path: frame.astype({"win_odds": "float32", "horse": "category"}).to_parquet(path),
        lambda frame, path: path.write_bytes(gzip.compress(CSV.encode())),
    ],
    ids=["excel", "parquet", "gzip"],
)
def test_a_file_is_recognised_by_its_content_not_its_name(tmp_path, save):
    save(RUNNERS.assign(date=pd.to_datetime(RUNNERS["date"])), tmp_path / "saved.xlsx")
    assert_same_as_clean(tmp_path / "saved.xlsx")


@pytest.mark.parametrize(
    ("content", "kind", "fact"),
    [
        (b"", "not_a_table", "empty"),
        (gzip.compress(CSV.encode())[:-30], "damaged", "cut short"),
        (b"PAR1 and no more", "damaged", "cut short"),
        (b"PK\x03\x04 and no more", "damaged", "cut short"),
        (CSV.replace("PAPER KITE A", "PAPER, KITE").encode(), "not_a_table", "12 cells under 11"),
        (HEADER.encode(), "no_data", "no rows"),
    ],
    ids=range(6),
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, content, kind, fact):
    (tmp_path / "bad.csv").write_bytes(content)
    with refused(kind, "bad.csv", fact):
        api.import_data(tmp_path / "bad.csv")


def test_an_empty_name_is_not_the_working_folder():
    with refused("invalid_argument", "empty name"):
        api.import_data("")


def test_a_bad_cell_is_named_by_its_row_in_the_file(tmp_path):
    (tmp_path / "t.csv").write_text("Title\n\ndate,odds\n2021-09-12,4\n\n2021-09-12,four\n")
    with refused("invalid_cell", "t.csv, row 6, column 'odds': 'four'"):
        read_table(tmp_path / "t.csv").numbers("odds")


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def test_nothing_is_unpickled(tmp_path):
    (tmp_path / "runners.pkl").write_bytes(pickle.dumps(Trap(tmp_path / "sprung")))
    with refused("not_a_table", "runners.pkl"):
        api.import_data(tmp_path / "runners.pkl")
    assert not (tmp_path / "sprung").exists()


def test_an_archive_entry_that_points_outside_is_read_but_written_nowhere(tmp_path, home, monkeypatch):
    (tmp_path / "in").mkdir()
    monkeypatch.chdir(tmp_path / "in")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("../escaped.csv", CSV)
    assert api.import_data("a.zip").added["runners"] == len(RUNNERS)
    assert not list(tmp_path.rglob("escaped.csv"))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with refused("too_large", "huge.csv", "1 GB"):
        api.import_data(tmp_path / "huge.csv")


def test_files_that_unpack_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 20_000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"0" * 30_000))
    pd.DataFrame({"date": [0] * 30_000}).to_parquet(tmp_path / "a.parquet")
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "0" * 30_000)
    for name in ("a.gz", "a.parquet", "a.zip"):
        with refused("too_large", name):
            api.import_data(tmp_path / name)


def test_an_archive_of_too_many_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILES", 2)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in "abc":
            archive.writestr(name, "")
    with refused("too_large", "a.zip", "2 files"):
        files_in(tmp_path / "a.zip")


def test_text_that_a_spreadsheet_would_run_is_guarded_and_read_back(tmp_path):
    names = ["=1+1", "+SUM(A1)", "@x", "-2+3", "--", "plain"]
    write_table(pd.DataFrame({"horse": names, "profit": -1.5}), tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["horse"].tolist() == ["'=1+1", "'+SUM(A1)", "'@x", "'-2+3", "--", "plain"]
    assert (written["profit"] == -1.5).all()
    assert read_table(tmp_path / "out.csv").text("horse", str).tolist() == names


@pytest.mark.parametrize(
    ("name", "kind", "fact"),
    [("out.xlsx", "invalid_argument", ".csv"), ("file/out.csv", "storage", "not a folder")],
)
def test_a_bad_destination_is_refused_before_any_work(tmp_path, name, kind, fact):
    (tmp_path / "file").touch()
    with refused(kind, fact):
        check_destination(tmp_path / name)
