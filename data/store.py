"""The store: a history as Parquet files, swapped whole by rewriting one small manifest."""

import json
import os
import shutil
import uuid
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from gayau.data.history import History
from gayau.support.disk import locked, read_parquet, replacing, write_parquet
from gayau.support.errors import GayauError

FORMAT = 1
_FRAMES = ("races", "starters", "withdrawn", "dividends", "odds")


@dataclass(frozen=True)
class Manifest:
    format: int
    generation: str
    """The folder under `tables/` that holds the current files. Every write makes a new one."""
    planted_edge: float | None
    notes: list[str]
    """Names of further frames that were written with the history."""


@dataclass(frozen=True)
class Store:
    folder: Path

    @classmethod
    def home(cls) -> "Store":
        """The store in `GAYAU_HOME`, by default the user's data folder."""
        if folder := os.environ.get("GAYAU_HOME"):
            return cls(Path(folder).expanduser())
        from platformdirs import user_data_path

        return cls(user_data_path("gayau", appauthor=False))

    def manifest(self) -> Manifest | None:
        """What the store holds, or None if it is empty."""
        try:
            entries = json.loads((self.folder / "store.json").read_bytes())
            if entries["format"] > FORMAT:
                raise GayauError(
                    f"The store in {self.folder} has format {entries['format']}, from a newer gayau; "
                    f"this one reads up to {FORMAT}.\nUpgrade gayau, or set GAYAU_HOME to another folder."
                )
            return Manifest(**entries)
        except FileNotFoundError:
            return None
        except NotADirectoryError:
            raise GayauError(f"{self.folder} is not a folder. Set GAYAU_HOME to one.") from None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._damaged("store.json") from error

    def read(self) -> tuple[History, Manifest] | None:
        """The stored history, or None if there is none."""
        while manifest := self.manifest():
            try:
                frames = [self._frame(manifest, name) for name in _FRAMES]
            except GayauError:
                # Readers take no lock, so a writer may have retired these files in the meantime.
                if self.manifest() == manifest:
                    raise
            else:
                return History(*frames, planted_edge=manifest.planted_edge), manifest  # type: ignore[misc]
        return None

    def notes(self) -> dict[str, pd.DataFrame]:
        """The further frames given to the last `write`. Hold the lock."""
        manifest = self.manifest()
        return {name: self._frame(manifest, name) for name in manifest.notes} if manifest else {}

    def lock(self) -> AbstractContextManager[None]:
        """Hold this from reading a history to writing its successor."""
        return locked(self.folder)

    def write(self, history: History, notes: dict[str, pd.DataFrame] | None = None) -> Manifest:
        """Replace what is stored, wholly or not at all. Hold the lock."""
        notes = notes or {}
        manifest = Manifest(FORMAT, uuid.uuid4().hex, history.planted_edge, list(notes))
        try:
            for name, frame in ({name: getattr(history, name) for name in _FRAMES} | notes).items():
                write_parquet(frame, self._path(manifest, name))
            with replacing(self.folder / "store.json") as file:
                file.write(json.dumps(asdict(manifest), indent=2).encode())
        finally:
            self._retire_unused()
        return manifest

    def _retire_unused(self) -> None:
        current = self.manifest()
        # GAYAU_HOME may be a folder with the user's own files in it, so match only generations' names.
        for folder in self.folder.glob("tables/" + "[0-9a-f]" * 32):
            if current is None or folder.name != current.generation:
                shutil.rmtree(folder, ignore_errors=True)

    def _path(self, manifest: Manifest, name: str) -> Path:
        return self.folder / "tables" / manifest.generation / f"{name}.parquet"

    def _frame(self, manifest: Manifest, name: str) -> pd.DataFrame:
        try:
            return read_parquet(self._path(manifest, name))
        except (OSError, ValueError) as error:
            raise self._damaged(f"{name}.parquet") from error

    def _damaged(self, file: str) -> GayauError:
        return GayauError(
            f"The store in {self.folder} is damaged: {file} cannot be read.\n"
            "Restore the folder from a backup, or move it aside and import your data again."
        )
