"""Hong Kong's whole history, from the five public repositories that between them hold it."""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from gayau.data.circuits.hong_kong import kaggle, meetings, records, scrapes
from gayau.data.circuits.hong_kong.club import CLUB
from gayau.data.importing.merging.merge import Merged, merge
from gayau.data.importing.readers.finding import Found, search
from gayau.data.importing.readers.formats import Format
from gayau.data.importing.readers.hints import Hints
from gayau.data.store import Store
from gayau.data.store.circuit import rules_for
from gayau.support import digests
from gayau.support.errors import GayauError
from gayau.support.files.archives import matching
from gayau.support.files.disk import locked, replacing
from gayau.support.progress import say
from gayau.support.web.client import Client, Unreachable, connect
from gayau.support.web.github import LATEST, Archive

T = TypeVar("T")

_CODE = Path(__file__).parents[3]
_RESUMABLE_SECONDS = 24 * 3600
"""An archive that an interrupted run downloaded so lately is not asked for again."""


@dataclass(frozen=True)
class Repository:
    name: str
    ref: str
    files: str
    """A pattern for the paths of its race data. The rest is code, checkpoints, test sets and the like."""
    formats: tuple[Format, ...]


# Of two sources of equal rank, the later one here wins.
REPOSITORIES = (
    Repository(
        "pbovard63/Predicting_Hong_Kong_Horse_Racing_Finishes",
        "31fd6a6c195399fdd3876f183b2b665c365e923c",
        r"/Data/(races|runs)\.csv$",
        (kaggle.GDALEY,),
    ),
    Repository(
        "heodi510/hk-horse-racing",
        "688948e37ea6f1d54b8e2bfbc8d44e8866d5a796",
        r"/data/raw/merge_s\d{4}\.csv$",
        (scrapes.SEASONS,),
    ),
    # Its files from before 2000 would lengthen every fit, and have no body weights until 1997.
    Repository(
        "penguinnnnn/HKJCData",
        "01c289ae613758073b4eaf38cf8ee71303057d47",
        r"/data/raw/race_info_[0-2]\ds\.csv$",
        (scrapes.WIDE,),
    ),
    Repository(
        "sleepingarhat/tianxi-database",
        LATEST,
        r"/(data/\d{4}/(results|dividends|sectional_times|commentary)_[\d-]+"
        r"|horses/form_records/form_\w+|horses/profiles/horse_profiles)\.csv$",
        (meetings.CHINESE, records.FORM, records.PROFILES),
    ),
    Repository(
        "SuperLaomiao/hkjc-local-horse-model",
        LATEST,
        r"/data/raw/[\d-]+-(ST|HV)\.json$",
        (meetings.JSON,),
    ),
)


def import_history(store: Store, own: Found, keep: Callable[[Found], T], afresh: bool, dry_run: bool) -> T:
    """Download what has changed, and give `keep` what the store does not yet hold, with the user's files."""
    rules_for(store, shown=[meetings.JSON.circuit])
    say(f"{CLUB} They were collected by {', '.join(repository.name for repository in REPOSITORIES)}.")
    folder = store.folder / "downloads"
    with locked(folder), connect() as client:
        run = _Downloads(folder, client, {} if afresh else _last_run(store, folder))
        for repository in REPOSITORIES:
            run.add(repository)
        try:
            kept = keep(run.found(own))
        except GayauError:
            if not run.drop_the_faulty():
                raise
            kept = keep(run.found(own))
        if not dry_run:
            with replacing(folder / "merged.json") as file:
                file.write(json.dumps([_state(store), run.digests]).encode())
    return kept


class _Downloads:
    def __init__(self, folder: Path, client: Client, digests: dict[str, str]) -> None:
        self._folder, self._client = folder, client
        self.digests = digests
        """Of the archives that the store holds, or will once this run is kept."""
        self._read: dict[str, Found] = {}
        self._faults: dict[str, str] = {}

    def add(self, repository: Repository) -> None:
        name, archive = repository.name, Archive(repository.name, repository.ref, self._folder)
        try:
            if not self._left_by_an_interrupted_run(archive):
                archive.update(self._client)
        except GayauError as error:
            self._faults[name] = error.brief
            if isinstance(error, Unreachable) and error.status is None:
                # The whole host is likely out of reach, which five long waits would only confirm.
                self._client.attempts = 2
            if not archive.path.exists():
                return
            self._faults[name] += " Its last download is used."
        if (digest := _digest(archive.path)) == self.digests.get(name):
            return
        try:
            found = search(name, matching(name, archive.path, repository.files), Hints())
        except GayauError as error:
            archive.path.unlink()
            self._faults[name] = error.brief
            return
        self._read[name], self.digests[name] = _only(found, repository.formats), digest
        if lacking := [format.name for format in repository.formats if format not in found.files.values()]:
            self._faults[name] = f"It has changed, and holds no {' or '.join(lacking)} that gayau can read."
            del self.digests[name]
            archive.path.unlink()

    def found(self, own: Found) -> Found:
        faults = [f"The source {name} failed. {fault}" for name, fault in self._faults.items()]
        found = Found()
        for read in self._read.values():
            found.absorb(read)
        if not (found.sheets or self.digests):
            raise GayauError(f"None of Hong Kong's sources could be read.\n{faults[0]}")
        found.absorb(own)
        found.tally.remarks += faults
        return found

    def drop_the_faulty(self) -> bool:
        """Leave out each source that cannot be imported even by itself, and say whether there was one."""
        before = len(self._read)
        for name, found in list(self._read.items()):
            try:
                merge(Merged.of(None, {}), found.parts(Hints()))
            except GayauError as error:
                self._faults[name] = f"It has changed. {error.brief}"
                self.digests.pop(name, None)
                del self._read[name]
        return len(self._read) < before

    def _left_by_an_interrupted_run(self, archive: Archive) -> bool:
        lately = archive.path.exists() and time.time() - archive.path.stat().st_mtime < _RESUMABLE_SECONDS
        ended = self._folder / "merged.json"
        return lately and not (ended.exists() and ended.stat().st_mtime >= archive.path.stat().st_mtime)


def _only(found: Found, formats: tuple[Format, ...]) -> Found:
    """A file of some other form must not pass for the user's own table, which would outrank all the rest."""
    others = [name for name, format in found.files.items() if format not in formats]
    found.skipped |= dict.fromkeys(others, "it is not in the form of the set's other files")
    found.files = {name: format for name, format in found.files.items() if format in formats}
    found.sheets = [(format, sheet) for format, sheet in found.sheets if format in formats]
    return found


def _last_run(store: Store, folder: Path) -> dict[str, str]:
    """The digests of the archives that were merged last, if neither store nor readers have changed since."""
    with suppress(OSError, ValueError):
        state, merged = json.loads((folder / "merged.json").read_bytes())
        if state == _state(store):
            return merged
    return {}


def _state(store: Store) -> str:
    """A digest of the store's generation and of the readers, since a later release may read more."""
    manifest = store.manifest()
    code = [path.read_bytes() for path in sorted(_CODE.rglob("*")) if path.suffix in (".py", ".toml")]
    return digests.digest(manifest.generation if manifest else "", *code)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
