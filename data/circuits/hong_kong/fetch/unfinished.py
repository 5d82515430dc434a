"""The meetings that are not yet wholly fetched and stored, each a folder of the pages read so far."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from gayau.support.files.disk import replacing


@dataclass(frozen=True)
class Unfinished:
    folder: Path
    today: date

    def days(self) -> list[date]:
        return sorted(date.fromisoformat(day.name) for day in self.folder.glob("[0-9]*-[01][0-9]-[0-3][0-9]"))

    def begin(self, day: date) -> None:
        self.keep(day, "begun", b"")

    def keep(self, day: date, page: str, content: bytes) -> None:
        with replacing(self._path(day, page)) as file:
            file.write(content)

    def kept(self, day: date, page: str) -> bytes | None:
        path = self._path(day, page)
        return path.read_bytes() if path.exists() else None

    def finish(self, days: Iterable[date]) -> None:
        for day in days:
            shutil.rmtree(self.folder / str(day), ignore_errors=True)

    def _path(self, day: date, page: str) -> Path:
        # The Club fills in and corrects a page after the last race, so an earlier copy is good only that day.
        return self.folder / str(day) / (f"early-{page}" if day >= self.today else page)
