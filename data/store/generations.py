"""The store: a history as Parquet files, replaced atomically by rewriting one small manifest."""

import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import msgspec
import pandas as pd

from gayau.data.history import BY_RACE, History
from gayau.data.rules import DEFAULT_CIRCUIT, Rules, load_rules, parse_rules
from gayau.data.store import homes
from gayau.data.store.migration.on_open import adopt_stray_file, upgrade_frames
from gayau.data.tables import by_race, with_columns
from gayau.support.errors import GayauError
from gayau.support.files.database import Database
from gayau.support.files.disk import atomic_write, locked, read_parquet, write_parquet
from gayau.support.messages import say

FORMAT = 3
SOURCES = "sources"
"""The note of each `file` of a circuit's archive that has been merged, and of its `version`."""
_IN_MEMORY_SUFFIX = f"-as-{FORMAT}"
"""Appended to a generation that was migrated but could not be written, to keep its caches separate."""
_FRAMES = ("races", *BY_RACE)
_STARTER_TYPES = {name: kind for name, kind in by_race("runners").items() if name != "preoff_odds"}
"""Wholly blank columns are restored and not read, which saves 130 MB and 0.1 s on 700,000 runners."""


@dataclass(frozen=True)
class Manifest:
    """The content of `store.json`."""

    format: int
    generation: str
    """The folder under `tables/` that holds the current files. Every write makes a new one."""
    planted_edge: float | None
    notes: list[str]
    """The names of the frames of metadata that were written with the history (see `Merged.notes`)."""
    circuit: str = DEFAULT_CIRCUIT
    rules: str = ""
    """The user's changes to the circuit's rules, as TOML."""
    races: int = 0
    period: tuple[date, date] | None = None
    change: str = ""
    """The change that made this generation, in words, or the empty string if it cannot be undone."""
    previous: "Manifest | None" = None
    """The manifest that `undo` restores; None for an empty store."""


@dataclass(frozen=True)
class Store:
    """A store's folder. Readers take no lock, and writers hold `lock`."""

    folder: Path

    @classmethod
    def home(cls) -> "Store":
        """Return the store that `GAYAU_STORE` names in `GAYAU_HOME` (by default the user's data folder)."""
        return cls(homes.folder_of(homes.chosen_name()))

    def database(self, kind: str, tables: Mapping[str, str], indexes: tuple[str, ...] = ()) -> Database:
        """Return the store's `journal` or `recordings`. No import, removal or undo touches these files."""
        database = Database(self.folder / homes.FILES[kind], tables, indexes)
        adopt_stray_file(database, kind)
        return database

    def manifest(self) -> Manifest | None:
        """Return the current manifest, or None if nothing was ever written to the store."""
        try:
            entries = msgspec.json.decode(self._manifest_path.read_bytes())
            if (format := entries["format"]) > FORMAT:
                raise GayauError(
                    f"The store in {self.folder} has format {format}, from a newer gayau; "
                    f"this one reads up to {FORMAT}.\nUpgrade gayau, or set GAYAU_HOME to another folder.",
                    "storage",
                )
            return msgspec.convert(entries, Manifest)
        except FileNotFoundError:
            return None
        except NotADirectoryError:
            raise GayauError(f"{self.folder} is not a folder. Set GAYAU_HOME to one.", "storage") from None
        except (OSError, ValueError, LookupError, TypeError, RecursionError, msgspec.DecodeError) as error:
            raise self._damaged(self._manifest_path) from error

    def rules(self) -> Rules:
        """Return the rules of the store's circuit, or the default ones if it is empty."""
        manifest = self.manifest()
        return _rules(manifest) if manifest else load_rules()

    def read(self) -> tuple[History, Manifest] | None:
        """Return the stored history and its manifest, or None if there are no races."""
        if (manifest := self.manifest()) and manifest.format < FORMAT:
            # Taking the lock migrates. A store that cannot be written is converted as it is read.
            with suppress(GayauError), self.lock():
                pass
        while manifest := self.manifest():
            try:
                history = self._read_any_format(manifest)
            except GayauError:
                # Readers take no lock, so a writer may have deleted these files in the meantime.
                if self.manifest() == manifest:
                    raise
            else:
                if manifest.format < FORMAT:
                    manifest = replace(manifest, generation=manifest.generation + _IN_MEMORY_SUFFIX)
                return (history, manifest) if len(history.races) else None
        return None

    def notes(self, manifest: Manifest | None = None) -> dict[str, pd.DataFrame]:
        """Return the notes given to the last `write`. Hold the lock, or pass the manifest that was read."""
        manifest = manifest or self.manifest()
        if manifest is None:
            return {}
        return self._migrate(manifest)[1] if manifest.format < FORMAT else self._read_notes(manifest)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Lock the store, and migrate it if need be. Hold this from reading a history to writing the next."""
        with locked(self.folder):
            if (manifest := self.manifest()) and manifest.format < FORMAT:
                history, notes = self._migrate(manifest, say)
                self._write(history, notes, manifest.change, manifest.previous)
            yield

    def write(
        self, history: History, notes: dict[str, pd.DataFrame] | None = None, change: str = "an import"
    ) -> Manifest:
        """Replace the history atomically, keeping the old one for `undo`. Hold the lock."""
        before = self.manifest() if change else None
        return self._write(history, notes or {}, change, before and replace(before, change="", previous=None))

    def _write(
        self, history: History, notes: dict[str, pd.DataFrame], change: str, previous: Manifest | None
    ) -> Manifest:
        manifest = Manifest(
            format=FORMAT,
            generation=uuid.uuid4().hex,
            planted_edge=history.planted_edge,
            notes=list(notes),
            circuit=history.rules.name,
            rules=history.rules.source,
            races=len(history.races),
            period=history.period if len(history.races) else None,
            change=change,
            previous=previous,
        )
        try:
            frames = {name: getattr(history, name) for name in _FRAMES} | notes
            blank = [name for name in _STARTER_TYPES if history.starters[name].isna().all()]
            frames["starters"] = history.starters.drop(columns=blank)
            for name, frame in frames.items():
                write_parquet(frame, self._path(manifest, name))
            self._write_manifest(manifest)
        finally:
            self._delete_unused_generations()
        return manifest

    def undo(self) -> Manifest:
        """Restore the previous generation, and return the manifest that is undone. Hold the lock."""
        manifest = self.manifest()
        if manifest is None or not manifest.change:
            raise GayauError(
                "There is no change to undo. Only the last one can be, and only once.", "no_data"
            )
        if manifest.previous:
            # Damage to the older files must show while the newer ones are still there.
            self._read_any_format(manifest.previous)
            self._write_manifest(manifest.previous)
        else:
            self._manifest_path.unlink()
        self._delete_unused_generations()
        return manifest

    def _read_any_format(self, manifest: Manifest) -> History:
        return self._migrate(manifest)[0] if manifest.format < FORMAT else self._read_history(manifest)

    def _migrate(
        self, manifest: Manifest, notify: Callable[[str], object] = lambda _: None
    ) -> tuple[History, dict[str, pd.DataFrame]]:
        """Return an older format's history and notes, converted in memory to the current one."""
        # Migration imports the readers, which most commands do without.
        from gayau.data.store.migration import formats

        notes = self._read_notes(manifest)
        if manifest.format == 1:
            frames = {name: self._read_frame(manifest, name) for name in formats.FORMAT_1_FRAMES} | notes
            return formats.from_format_1(frames, manifest.planted_edge), notes
        return formats.from_format_2(self._read_history(manifest), notes, notify)

    def _read_notes(self, manifest: Manifest) -> dict[str, pd.DataFrame]:
        return {name: self._read_frame(manifest, name) for name in manifest.notes}

    def _read_history(self, manifest: Manifest) -> History:
        frames = {name: self._read_frame(manifest, name) for name in _FRAMES}
        if "from_runners" not in frames["odds"]:
            frames = upgrade_frames(frames)
        frames["starters"] = with_columns(frames["starters"], _STARTER_TYPES)
        frames["withdrawn"] = with_columns(frames["withdrawn"], _STARTER_TYPES)
        frames["dividends"] = with_columns(frames["dividends"], by_race("dividends"))
        return History(**frames, rules=_rules(manifest), planted_edge=manifest.planted_edge)

    def _write_manifest(self, manifest: Manifest) -> None:
        with atomic_write(self._manifest_path) as file:
            file.write(msgspec.json.format(msgspec.json.encode(manifest)))

    def _delete_unused_generations(self) -> None:
        current = self.manifest()
        used = [each.generation for each in (current, current and current.previous) if each]
        # GAYAU_HOME may be a folder with the user's own files in it, so match only generations' names.
        for folder in self.folder.glob("tables/" + "[0-9a-f]" * 32):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)

    @property
    def _manifest_path(self) -> Path:
        return self.folder / homes.FILES["races"]

    def _path(self, manifest: Manifest, name: str) -> Path:
        generation = manifest.generation.removesuffix(_IN_MEMORY_SUFFIX)
        return self.folder / "tables" / generation / f"{name}.parquet"

    def _read_frame(self, manifest: Manifest, name: str) -> pd.DataFrame:
        path = self._path(manifest, name)
        try:
            return read_parquet(path)
        except (OSError, ValueError) as error:
            raise self._damaged(path) from error

    def _damaged(self, file: Path) -> GayauError:
        return GayauError(
            f"The store in {self.folder} is damaged: {file.name} cannot be read.\n"
            "Restore the folder from a backup, or move it aside and import your data again.",
            "damaged",
        )


def _rules(manifest: Manifest) -> Rules:
    return parse_rules(manifest.rules, load_rules(manifest.circuit))
