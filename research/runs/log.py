"""The log of runs. Writers need no lock: each takes a number by creating its file, and adds a line."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gayau.data.store import Store
from gayau.support.digests import digest
from gayau.support.errors import GayauError
from gayau.support.files.disk import replacing


@dataclass(frozen=True)
class LogEntry:
    """A line of the log."""

    id: int
    when: str
    kind: str
    command: str
    data: str
    """The kind of races."""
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
    arrays: dict[str, str]
    """The names of the files that hold its races and its money."""
    variants: list[str] = field(default_factory=list)
    """For each of the `results`, a digest of what was tried. Empty in the entries of 0.2.0."""


@dataclass(frozen=True)
class Log:
    folder: Path

    @classmethod
    def of(cls, store: Store) -> "Log":
        return cls(store.folder / "runs")

    def entries(self) -> list[LogEntry]:
        """In order, without any line that a kill or a full disk cut short."""
        found, decoder = [], msgspec.json.Decoder(LogEntry)
        with suppress(OSError):
            for line in (self.folder / "log.jsonl").read_bytes().splitlines():
                with suppress(msgspec.DecodeError, UnicodeError):
                    found.append(decoder.decode(line))
        return sorted(found, key=lambda entry: entry.id)

    def entry(self, number: int) -> LogEntry:
        entries = self.entries()
        for entry in entries:
            if entry.id == number:
                return entry
        latest = (
            f"The latest is {entries[-1].id}: see 'gayau runs'." if entries else "None has been logged yet."
        )
        raise GayauError(f"There is no run {number}. {latest}")

    def add(self, entry: LogEntry, figures: dict[str, Any], arrays: dict[str, np.ndarray]) -> int | None:
        """Log a run under the first free number from its `id`. None if the store cannot be written to."""
        with suppress(OSError, GayauError):
            self.folder.mkdir(exist_ok=True)
            names = {part: self._keep(values) for part, values in arrays.items()}
            for number in count(entry.id):
                with suppress(FileExistsError), (self.folder / f"{number}.json").open("x") as file:
                    file.write(json.dumps(figures | {"run_id": number}, default=_plain))
                    break
            # The line break comes first, so that a line which was cut short spoils no other.
            line = "\n" + json.dumps(asdict(replace(entry, id=number, arrays=names)))
            with (self.folder / "log.jsonl").open("ab", buffering=0) as log:
                log.write(line.encode())
            return number
        return None

    def figures(self, entry: LogEntry) -> dict[str, Any]:
        try:
            return json.loads((self.folder / f"{entry.id}.json").read_bytes())
        except (OSError, ValueError) as error:
            raise _damaged(entry) from error

    def array(self, entry: LogEntry, part: str) -> np.ndarray:
        with suppress(OSError, ValueError, EOFError):
            values = np.load(self.folder / f"{entry.arrays[part]}.npy")
            if _name(values) == entry.arrays[part]:
                return values
        raise _damaged(entry)

    def _keep(self, values: np.ndarray) -> str:
        """Named by its content, so that runs on the same races share one file."""
        name = _name(values)
        with replacing(self.folder / f"{name}.npy") as file:
            np.save(file, values)
        return name


def _name(values: np.ndarray) -> str:
    return digest(values.tobytes())[:24]


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _damaged(entry: LogEntry) -> GayauError:
    return GayauError(f"The record of run {entry.id} is damaged. Run it again:\n{entry.command}")
