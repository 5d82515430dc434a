"""The store: a history as Parquet files, swapped whole by rewriting one small manifest."""

import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import msgspec
import pandas as pd

from gayau.data.history import BY_RACE, History, move_preoff_odds
from gayau.data.rules import DEFAULT_CIRCUIT, Rules, load_rules, parse_rules
from gayau.data.store import homes
from gayau.data.store.migration.databases import adopt_stray_file
from gayau.data.tables import COLUMNS, by_race, with_columns
from gayau.support.errors import GayauError
from gayau.support.files.database import Database
from gayau.support.files.disk import locked, read_parquet, replacing, write_parquet
from gayau.support.progress import say

FORMAT = 3
_IN_MEMORY = f"-as-{FORMAT}"
"""Ends the generation of races that migration changed but could not write, to keep their caches apart."""
_FRAMES = ("races", *BY_RACE)
_RUNNERS = {name: kind for name, kind in by_race("runners").items() if name != "preoff_odds"}
_TYPES = {"races": COLUMNS["races"], "starters": _RUNNERS, "withdrawn": _RUNNERS}


@dataclass(frozen=True)
class Manifest:
    format: int
    generation: str
    """The folder under `tables/` that holds the current files. Every write makes a new one."""
    planted_edge: float | None
    notes: list[str]
    """Names of further frames that were written with the history."""
    circuit: str = DEFAULT_CIRCUIT
    rules: str = ""
    """The user's changes to the circuit's rules, as TOML."""
    races: int = 0
    period: tuple[date, date] | None = None
    change: str = ""
    """What made this generation, if that can be undone."""
    previous: "Manifest | None" = None
    """What undoing it goes back to; None for an empty store."""


@dataclass(frozen=True)
class _Format:
    format: int


@dataclass(frozen=True)
class Store:
    folder: Path

    @classmethod
    def home(cls) -> "Store":
        """The store that `GAYAU_STORE` names in `GAYAU_HOME`, which is by default the user's data folder."""
        return cls(homes.folder_of(homes.chosen_name()))

    def database(self, kind: str, tables: Mapping[str, str], indexes: tuple[str, ...] = ()) -> Database:
        """Return the store's `journal` or `recordings`. No import, removal or undo touches these files."""
        database = Database(self.folder / homes.FILES[kind], tables, indexes)
        adopt_stray_file(database, kind)
        return database

    def manifest(self) -> Manifest | None:
        """What the store holds, or None if nothing was ever written to it."""
        try:
            written = (self.folder / "store.json").read_bytes()
            if (format := msgspec.json.decode(written, type=_Format).format) > FORMAT:
                raise GayauError(
                    f"The store in {self.folder} has format {format}, from a newer gayau; "
                    f"this one reads up to {FORMAT}.\nUpgrade gayau, or set GAYAU_HOME to another folder."
                )
            return msgspec.json.decode(written, type=Manifest)
        except FileNotFoundError:
            return None
        except NotADirectoryError:
            raise GayauError(f"{self.folder} is not a folder. Set GAYAU_HOME to one.") from None
        except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
            raise self._damaged("store.json") from error

    def rules(self) -> Rules:
        """The store's circuit, or the default one if it is empty."""
        manifest = self.manifest()
        return _rules(manifest) if manifest else load_rules()

    def read(self) -> tuple[History, Manifest] | None:
        """The stored history, or None if there is none."""
        if (manifest := self.manifest()) and manifest.format < FORMAT:
            # Taking the lock migrates. A store that cannot be written is converted as it is read.
            with suppress(GayauError), self.lock():
                pass
        while manifest := self.manifest():
            try:
                history, migrated = self._migrated(manifest)
            except GayauError:
                # Readers take no lock, so a writer may have retired these files in the meantime.
                if self.manifest() == manifest:
                    raise
            else:
                if migrated is not None:
                    manifest = replace(manifest, generation=manifest.generation + _IN_MEMORY)
                return (history, manifest) if len(history.races) else None
        return None

    def notes(self, manifest: Manifest | None = None) -> dict[str, pd.DataFrame]:
        """The further frames given to the last `write`. Hold the lock, or give the manifest that was read."""
        manifest = manifest or self.manifest()
        if manifest is None:
            return {}
        migrated = self._migrated(manifest)[1] if manifest.format < FORMAT else None
        return self._notes(manifest) if migrated is None else migrated

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold this from reading a history to writing its successor."""
        with locked(self.folder):
            if (manifest := self.manifest()) and manifest.format < FORMAT:
                history, notes = self._migrated(manifest, say)
                if notes is None:
                    self._point_to(replace(manifest, format=FORMAT))
                else:
                    self._write(history, notes, manifest.change, manifest.previous)
            yield

    def write(
        self, history: History, notes: dict[str, pd.DataFrame] | None = None, change: str = "an import"
    ) -> Manifest:
        """Replace what is stored, wholly or not at all, keeping what it was for `undo`. Hold the lock."""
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
            frames = _to_write(history) | notes
            with ThreadPoolExecutor(2) as pool:
                list(
                    pool.map(write_parquet, frames.values(), (self._path(manifest, name) for name in frames))
                )
            self._point_to(manifest)
        finally:
            self._retire_unused()
        return manifest

    def undo(self) -> Manifest:
        """Go back to before the last change, and give the manifest that is undone. Hold the lock."""
        manifest = self.manifest()
        if manifest is None or not manifest.change:
            raise GayauError("There is no change to undo. Only the last one can be, and only once.")
        if manifest.previous:
            # Damage to the older files must show while the newer ones are still there.
            self._migrated(manifest.previous)
            self._point_to(manifest.previous)
        else:
            (self.folder / "store.json").unlink()
        self._retire_unused()
        return manifest

    def _migrated(
        self, manifest: Manifest, tell: Callable[[str], object] = lambda _: None
    ) -> tuple[History, dict[str, pd.DataFrame] | None]:
        """The history in the current format, and its notes if it differs from the one in the files."""
        if manifest.format == FORMAT:
            return self._history(manifest), None
        # Migration imports the readers, which most commands do without.
        from gayau.data.store.migration import formats as migration

        notes = self._notes(manifest)
        if manifest.format == 1:
            frames = {name: self._frame(manifest, name) for name in migration.FORMAT_1_FRAMES} | notes
            return migration.from_format_1(frames, manifest.planted_edge), notes
        stored = self._history(manifest)
        history, notes = migration.from_format_2(stored, notes, tell)
        return history, None if history is stored else notes

    def _notes(self, manifest: Manifest) -> dict[str, pd.DataFrame]:
        return {name: self._frame(manifest, name) for name in manifest.notes}

    def _history(self, manifest: Manifest) -> History:
        frames = {name: self._frame(manifest, name) for name in _FRAMES}
        if "from_runners" not in frames["odds"]:
            # Earlier layouts hold `preoff_odds` among the runners. Moving it is quick, so the files stay.
            names = ("starters", "withdrawn", "odds")
            frames |= zip(names, move_preoff_odds(*(frames[name] for name in names)), strict=True)
        for name, types in _TYPES.items():
            if not types.keys() <= set(frames[name]):
                frames[name] = with_columns(frames[name], types)
        return History(**frames, rules=_rules(manifest), planted_edge=manifest.planted_edge)

    def _point_to(self, manifest: Manifest) -> None:
        with replacing(self.folder / "store.json") as file:
            file.write(msgspec.json.format(msgspec.json.encode(manifest)))

    def _retire_unused(self) -> None:
        current = self.manifest()
        used = [each.generation for each in (current, current and current.previous) if each]
        # GAYAU_HOME may be a folder with the user's own files in it, so match only generations' names.
        for folder in self.folder.glob("tables/" + "[0-9a-f]" * 32):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)

    def _path(self, manifest: Manifest, name: str) -> Path:
        return self.folder / "tables" / manifest.generation.removesuffix(_IN_MEMORY) / f"{name}.parquet"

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


def _to_write(history: History) -> dict[str, pd.DataFrame]:
    """Most sources leave most of the runners' columns blank. Reading puts those back at no cost."""
    starters = history.starters
    blank = [name for name in _TYPES["starters"] if not starters[name].notna().any()]
    return {name: getattr(history, name) for name in _FRAMES} | {"starters": starters.drop(columns=blank)}


def _rules(manifest: Manifest) -> Rules:
    return parse_rules(manifest.rules, load_rules(manifest.circuit))
