"""Downloading a circuit's archive, and reading the repositories that the store does not yet hold."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from gayau.data.circuits.circuit import Archive, Repository, published_formats
from gayau.data.importing.merging.merge import Merged, merge
from gayau.data.importing.readers.finding import Found, search
from gayau.data.importing.readers.formats import Format
from gayau.data.importing.readers.hints import Hints
from gayau.data.rules import Rules
from gayau.data.store import Store
from gayau.support.cache import digest, file_digest
from gayau.support.errors import GayauError
from gayau.support.files.archives import matching_members
from gayau.support.files.disk import atomic_write, locked
from gayau.support.messages import say
from gayau.support.web.client import Client, Unreachable, connect
from gayau.support.web.github import download_zip

T = TypeVar("T")

_READERS = Path(__file__).parents[1]
_LAST_IMPORT = "merged.json"
_RESUMABLE_SECONDS = 24 * 3600
"""A zip that an interrupted run downloaded this recently is not requested again. Sources change daily."""


def import_archive(
    archive: Archive,
    rules: Rules,
    store: Store,
    own_files: Found,
    merge_found: Callable[[Found], T],
    reread: bool,
    dry_run: bool,
) -> T:
    """Download what has changed, and pass it to `merge_found` with the user's own files.

    A repository that fails is reported and left out. With `reread`, unchanged ones are read too.
    """
    say(f"{archive.credit} They were collected by {', '.join(each.name for each in archive.repositories)}.")
    folder = store.folder / "downloads"
    with locked(folder), connect() as client:
        downloads = _Downloads(rules, folder, client, {} if reread else _imported_digests(store, folder))
        for repository in archive.repositories:
            downloads.add(repository)
        try:
            result = merge_found(downloads.found(own_files))
        except GayauError:
            if not downloads.drop_unmergeable():
                raise
            result = merge_found(downloads.found(own_files))
        if not dry_run:
            with atomic_write(folder / _LAST_IMPORT) as file:
                file.write(json.dumps([_state(store), downloads.digests]).encode())
    return result


@dataclass
class _Downloads:
    rules: Rules
    folder: Path
    client: Client
    digests: dict[str, str]
    """By repository, the digest of the zip that the store holds, or will hold after this import."""
    _read: dict[str, Found] = field(default_factory=dict)
    _faults: dict[str, str] = field(default_factory=dict)

    def add(self, repository: Repository) -> None:
        name, commit = repository.name, repository.commit
        path = self.folder / f"{name.replace('/', '+')}@{(commit or 'HEAD')[:7]}.zip"
        try:
            if not self._left_by_an_interrupted_run(path):
                download_zip(self.client, name, commit, path)
        except GayauError as error:
            self._faults[name] = error.brief
            if isinstance(error, Unreachable) and error.status is None:
                # The whole host is probably out of reach, which more long waits would only confirm.
                self.client.attempts = 2
            if not path.exists():
                return
            self._faults[name] += " Its last download is used."
        if (current := file_digest(str(path))) == self.digests.get(name):
            return
        try:
            files = matching_members(name, path, repository.files)
            found = search(name, files, Hints(formats=published_formats()))
        except GayauError as error:
            path.unlink()
            self._faults[name] = error.brief
            return
        self._read[name], self.digests[name] = _only_formats(found, repository.formats), current
        if missing := [format.name for format in repository.formats if format not in found.files.values()]:
            self._faults[name] = f"It has changed, and holds no {' or '.join(missing)} that gayau can read."
            del self.digests[name]
            path.unlink()

    def found(self, own_files: Found) -> Found:
        faults = [f"The source {name} failed. {fault}" for name, fault in self._faults.items()]
        found = Found()
        for read in self._read.values():
            found.extend(read)
        if not (found.sheets or self.digests):
            raise GayauError(f"None of {self.rules.title}'s sources could be read.\n{faults[0]}", "network")
        found.extend(own_files)
        found.tally.remarks += faults
        return found

    def drop_unmergeable(self) -> bool:
        """Leave out each repository that cannot be imported even alone, and return whether there was one."""
        before = len(self._read)
        for name, found in list(self._read.items()):
            try:
                merge(Merged.of(None, {}, self.rules), found.parts(Hints()))
            except GayauError as error:
                self._faults[name] = f"It has changed. {error.brief}"
                self.digests.pop(name, None)
                del self._read[name]
        return len(self._read) < before

    def _left_by_an_interrupted_run(self, path: Path) -> bool:
        recent = path.exists() and time.time() - path.stat().st_mtime < _RESUMABLE_SECONDS
        last_import = self.folder / _LAST_IMPORT
        return recent and not (last_import.exists() and last_import.stat().st_mtime >= path.stat().st_mtime)


def _only_formats(found: Found, formats: tuple[Format, ...]) -> Found:
    """Skip the files of other formats. One that passed for a user's own table would outrank all the rest."""
    others = [name for name, format in found.files.items() if format not in formats]
    found.skipped |= dict.fromkeys(others, "it is not in the form of the set's other files")
    found.files = {name: format for name, format in found.files.items() if format in formats}
    found.sheets = [(format, sheet) for format, sheet in found.sheets if format in formats]
    return found


def _imported_digests(store: Store, folder: Path) -> dict[str, str]:
    """Return the digests of the zips last imported, unless the store or the readers have changed."""
    with suppress(OSError, ValueError):
        state, digests = json.loads((folder / _LAST_IMPORT).read_bytes())
        if state == _state(store):
            return digests
    return {}


def _state(store: Store) -> str:
    """Return a digest of the store's generation and of the readers, since a later release may read more."""
    manifest = store.manifest()
    code = [path.read_bytes() for path in sorted(_READERS.rglob("*")) if path.suffix in (".py", ".toml")]
    return digest(manifest.generation if manifest else "", *code)
