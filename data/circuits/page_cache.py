"""The pages fetched for days that are not yet completely stored, so that a fetch can be resumed."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from gayau.support.files.disk import atomic_write


@dataclass(frozen=True)
class PageCache:
    """A folder of pages for each unfinished day."""

    folder: Path
    today: date
    """The date on the circuit."""

    def unfinished_days(self) -> list[date]:
        return sorted(date.fromisoformat(day.name) for day in self.folder.glob("[0-9]*-[01][0-9]-[0-3][0-9]"))

    def begin(self, day: date) -> None:
        """Mark the day as unfinished, so that the next fetch tries it again even if no page is cached."""
        self.put(day, "begun", b"")

    def put(self, day: date, page: str, content: bytes) -> None:
        with atomic_write(self._path(day, page)) as file:
            file.write(content)

    def get(self, day: date, page: str) -> bytes | None:
        path = self._path(day, page)
        return path.read_bytes() if path.exists() else None

    def remove(self, days: Iterable[date]) -> None:
        for day in days:
            shutil.rmtree(self.folder / str(day), ignore_errors=True)

    def _path(self, day: date, page: str) -> Path:
        # A page is completed and corrected after the last race, so a copy made on race day expires with it.
        return self.folder / str(day) / (f"early-{page}" if day >= self.today else page)
