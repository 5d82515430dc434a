"""A repository's zip archive from GitHub, cached on disk so that nothing is downloaded twice."""

import os
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import httpx

from gayau.support import limits
from gayau.support.errors import GayauError
from gayau.support.messages import track
from gayau.support.web.client import Client, Unreachable

_MEGABYTE = 10**6


@dataclass(frozen=True)
class RepositoryZip:
    repository: str
    commit: str | None
    """None stands for the latest commit of the default branch."""
    folder: Path

    @property
    def ref(self) -> str:
        return self.commit or "HEAD"

    @property
    def path(self) -> Path:
        return self.folder / f"{self.repository.replace('/', '+')}@{self.ref[:7]}.zip"

    @property
    def url(self) -> str:
        host = os.environ.get("GAYAU_GITHUB_URL", "https://github.com").rstrip("/")
        return f"{host}/{self.repository}/archive/{self.ref}.zip"

    def update(self, client: Client) -> None:
        """Download the archive to `path` if it has changed. A failure leaves the earlier one in place."""
        complete = zipfile.is_zipfile(self.path)
        if complete and self.commit:
            return
        try:
            self._download(client, _etag(self.path) if complete else "")
        except OSError as error:
            raise GayauError(f"Cannot write in {self.folder}: {error.strerror}.", "storage") from error

    def _download(self, client: Client, cached_etag: str) -> None:
        part = self.path.with_suffix(".part")
        etag = _etag(part)
        # A download may be resumed only with a strong ETag, which is in quotes.
        resume_at = part.stat().st_size if etag.startswith('"') and part.exists() else 0
        headers = {"Accept-Encoding": "identity"} | ({"If-None-Match": cached_etag} if cached_etag else {})
        headers |= {"Range": f"bytes={resume_at}-", "If-Range": etag} if resume_at else {}

        def save(reply: httpx.Response, body: Iterator[bytes]) -> bool:
            if reply.status_code == HTTPStatus.NOT_MODIFIED:
                return False
            start = resume_at if reply.status_code == HTTPStatus.PARTIAL_CONTENT else 0
            length = int(reply.headers.get("Content-Length", 0))
            limits.check_size(self.url, start + length, limits.ARCHIVE_BYTES)
            with part.open("ab") as file:
                file.truncate(start)
                _etag_file(part).write_text(reply.headers.get("ETag", ""))
                written = (file.write(chunk) for chunk in body)
                steps = self._megabytes(written, start)
                for _ in track(steps, f"Downloading {self.repository} (MB)", length // _MEGABYTE or None):
                    pass
            return True

        try:
            if not client.request("GET", self.url, save, headers=headers):
                return
        except Unreachable as error:
            if not (resume_at and error.status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
                raise
            part.unlink()
            self._download(client, cached_etag)
            return
        if not zipfile.is_zipfile(part):
            part.unlink()
            raise GayauError(f"{self.url} is not a whole zip archive.", "damaged")
        part.replace(self.path)
        _etag_file(part).replace(_etag_file(self.path))

    def _megabytes(self, sizes: Iterator[int], total: int) -> Iterator[int]:
        for size in sizes:
            limits.check_size(self.url, total + size, limits.ARCHIVE_BYTES)
            yield from range(total // _MEGABYTE, (total + size) // _MEGABYTE)
            total += size


def _etag_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.etag")


def _etag(path: Path) -> str:
    """Return the ETag that the server gave this version of the file, if any."""
    return _etag_file(path).read_text() if _etag_file(path).exists() else ""
