"""The log of backtests and sweeps, in one SQLite file."""

import io
import json
import sqlite3
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from gayau.data.store import Store
from gayau.support.cache import digest
from gayau.support.errors import GayauError
from gayau.support.files.database import Database
from gayau.support.messages import say
from gayau.support.notebook import Displayed

_TABLES = {"runs": "id INTEGER PRIMARY KEY, entry TEXT NOT NULL, figures TEXT, races BLOB, money BLOB"}
"""`entry` and `figures` are JSON. The arrays are compressed `.npy` files, whose checksums show any damage."""
_ARRAYS = "races", "money"
_LISTED = ["id", "when", "kind", "command", "data", "first", "last", "races", "odds", "hindsight", "bets"]


@dataclass(frozen=True, kw_only=True)
class LogEntry:
    """The summary of a run. The fields are the keys of its JSON in the log."""

    id: int = 0
    """The run's number, which the log gives it."""
    when: str
    kind: str
    command: str
    data: str
    """The kind of races, such as simulated ones."""
    generation: str
    """The state of the store."""
    first: str
    last: str
    races: int
    odds: str
    hindsight: bool
    """Whether any bet was chosen on final odds."""
    bets: int
    staked: float
    profit: float
    verdict: str
    results: list[str]
    """A digest of each result that was seen: the run's own, and then its cells'."""
    variants: list[str] = field(default_factory=list)
    """For each of the `results`, a digest of what was tried. Empty in the entries of 0.2.0."""


@dataclass(frozen=True, eq=False, repr=False)
class LoggedRun(Displayed):
    id: int
    when: str
    command: str
    data: str
    figures: dict[str, Any]
    """What `--json` gave at the time."""

    def __repr__(self) -> str:
        return f"Run {self.id}: {self.command}\n{self.figures['no_bets'] or self.figures['sentence']}"


@dataclass(frozen=True)
class RunLog:
    database: Database
    scratch: TemporaryDirectory[str] | None = None
    """The folder that holds the log of 0.2.0 once converted, if the store cannot be written to."""

    @classmethod
    def of(cls, store: Store) -> "RunLog":
        """Open the store's log, first converting any that 0.2.0 wrote.

        The old files are set aside and never deleted, since some may have been damaged or unreadable.
        """
        log, old = cls(Database(store.folder / "runs.sqlite", _TABLES)), store.folder / "runs"
        if not (old / "log.jsonl").exists():
            return log
        try:
            log._import(old)
        except GayauError:
            scratch = TemporaryDirectory()
            log = cls(Database(Path(scratch.name, "runs.sqlite"), _TABLES), scratch)
            with suppress(GayauError):
                log._import(old)
        else:
            with suppress(OSError):
                aside = old.rename(old.with_name("runs-0.2.0"))
                say(f"The log of runs is now in {log.database.path.name}. You may delete {aside}.")
        return log

    def entries(self) -> list[LogEntry]:
        """Return the readable entries in order. A damaged log draws a notice, and stops no backtest."""
        try:
            rows = self.database.rows("SELECT id, entry FROM runs ORDER BY id")
        except GayauError as error:
            say(str(error))
            return []
        entries, decoder = [], msgspec.json.Decoder(LogEntry)
        for number, text in rows:
            with suppress(msgspec.DecodeError, UnicodeError):
                entries.append(replace(decoder.decode(text), id=number))
        return entries

    def entry(self, number: int) -> LogEntry:
        entries = {entry.id: entry for entry in self.entries()}
        if number not in entries:
            hint = (
                f"The latest is {max(entries)}: see 'gayau runs'." if entries else "None has been logged yet."
            )
            raise GayauError(f"There is no run {number}. {hint}", "not_found")
        return entries[number]

    def table(self) -> pd.DataFrame:
        frame = pd.DataFrame(map(vars, self.entries()), columns=[*_LISTED, "staked", "profit", "verdict"])
        roi = frame["profit"] / frame["staked"].where(frame["staked"] > 0)
        frame.insert(len(frame.columns) - 1, "roi", roi)
        return frame

    def run(self, given: int | str) -> LoggedRun:
        if (number := parse_run_number(given)) is None:
            raise GayauError(f"'{given}' is not the number of a run. See 'gayau runs'.")
        entry = self.entry(number)
        return LoggedRun(entry.id, entry.when, entry.command, entry.data, self.figures(entry))

    def figures(self, entry: LogEntry) -> dict[str, Any]:
        for (text,) in self.database.rows("SELECT figures FROM runs WHERE id = ?", entry.id):
            with suppress(ValueError, TypeError):
                return json.loads(text) | {"run_id": entry.id}
        raise _damaged(entry)

    def array(self, entry: LogEntry, part: str) -> np.ndarray:
        """Return the run's `races` or its `money`."""
        for (blob,) in self.database.rows(f"SELECT {part} FROM runs WHERE id = ?", entry.id):
            with suppress(zlib.error, TypeError):
                return np.load(io.BytesIO(zlib.decompress(blob)))
        raise _damaged(entry)

    def add(self, entry: LogEntry, figures: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> int | None:
        """Log a run and return its number, or None if the store cannot be written to."""
        if self.scratch:
            return None
        try:
            with self.database.writing() as db:
                return _insert(db, None, entry, json.dumps(figures, default=_to_json), arrays)
        except GayauError:
            return None

    def _import(self, folder: Path) -> None:
        """Add the runs in a folder of 0.2.0 after any that are logged, skipping those already added."""
        with self.database.writing() as db, suppress(FileNotFoundError):
            logged = {text for (text,) in db.execute("SELECT entry FROM runs")}
            (latest,) = db.execute("SELECT coalesce(max(id), 0) FROM runs").fetchone()
            for line in (folder / "log.jsonl").read_bytes().splitlines():
                with suppress(msgspec.DecodeError, UnicodeError, sqlite3.IntegrityError):
                    entry = msgspec.json.decode(line, type=LogEntry)
                    if json.dumps(vars(entry)) not in logged:
                        files = _read_old_files(folder, entry.id, json.loads(line).get("arrays"))
                        _insert(db, latest + entry.id, entry, *files)


def parse_run_number(given: object) -> int | None:
    text = str(given).strip().removeprefix("#")
    return int(text) if text.isdecimal() and len(text) < 20 else None


def _read_old_files(folder: Path, number: int, names: Any) -> tuple[str, dict[str, np.ndarray]]:
    """Return the figures and the arrays of a run of 0.2.0, leaving out any that are damaged."""
    figures, arrays = "", {}
    with suppress(OSError, ValueError):
        figures = (folder / f"{number}.json").read_text(encoding="utf-8")
    for part in _ARRAYS:
        with suppress(OSError, ValueError, EOFError, KeyError, TypeError):
            values = np.load(folder / f"{names[part]}.npy")
            # Each file was named by the digest of its values.
            if digest(values.tobytes()).startswith(names[part]):
                arrays[part] = values
    return figures, arrays


def _insert(
    db: sqlite3.Connection,
    number: int | None,
    entry: LogEntry,
    figures: str,
    arrays: Mapping[str, np.ndarray],
) -> int | None:
    """Insert a run under this number, or else the next, and return its number."""
    blobs = [_compress(arrays[part]) if part in arrays else None for part in _ARRAYS]
    row = number, json.dumps(vars(entry)), figures, *blobs
    return db.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", row).lastrowid


def _compress(values: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, values)
    return zlib.compress(file.getvalue(), zlib.Z_BEST_SPEED)


def _to_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _damaged(entry: LogEntry) -> GayauError:
    return GayauError(f"The record of run {entry.id} is damaged. Run it again:\n{entry.command}", "damaged")
