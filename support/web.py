"""A polite HTTP client: it names itself, paces its requests, and backs off when asked or refused."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from importlib.metadata import version

import httpx

from gayau.support import limits
from gayau.support.errors import GayauError
from gayau.support.progress import say

INTERVAL = 1.0
"""Seconds between requests, and the first wait after a failure."""
TIMEOUT = 30.0
_ATTEMPTS = 5
_LONGEST_WAIT = 600
_PASSING = {408, 425, 429, 500, 502, 503, 504}


@dataclass
class Client:
    http: httpx.Client
    not_before: float = 0.0

    def get(self, url: str) -> bytes:
        for attempt in range(1, _ATTEMPTS + 1):
            wait = INTERVAL * 2 ** (attempt - 1)
            try:
                return self._download(url)
            except httpx.HTTPStatusError as error:
                fault = f"it answered {error.response.status_code} {error.response.reason_phrase}"
                if error.response.status_code not in _PASSING:
                    break
                wait = max(wait, _retry_after(error.response))
                if wait > _LONGEST_WAIT:
                    fault += f", and asks for a wait of {wait / 60:.0f} minutes"
                    break
            except (httpx.UnsupportedProtocol, httpx.TooManyRedirects, httpx.InvalidURL) as error:
                fault = str(error)
                break
            except httpx.RequestError as error:
                fault = str(error).rstrip(".") or type(error).__name__
            if attempt < _ATTEMPTS:
                say(f"{url}: {fault}. Trying again in {wait:.0f} s.")
                self.not_before = time.monotonic() + wait
        raise GayauError(f"Cannot get {url}: {fault.rstrip('.')}. Check the address, or try again later.")

    def pace(self, _: httpx.Request) -> None:
        time.sleep(max(0, self.not_before - time.monotonic()))
        self.not_before = time.monotonic() + INTERVAL

    def _download(self, url: str) -> bytes:
        with self.http.stream("GET", url) as response:
            response.raise_for_status()
            limits.check_size(url, int(response.headers.get("Content-Length", 0)))
            return limits.gather(url, response.iter_bytes())


@contextmanager
def connect() -> Iterator[Client]:
    agent = f"gayau/{version('gayau')} (open-source race backtester; one request a second)"
    with httpx.Client(headers={"User-Agent": agent}, timeout=TIMEOUT, follow_redirects=True) as http:
        client = Client(http)
        # As a hook, the pace holds for redirects too.
        http.event_hooks["request"].append(client.pace)
        yield client


def _retry_after(response: httpx.Response) -> float:
    asked = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return int(asked) if asked.isdigit() else parsedate_to_datetime(asked).timestamp() - time.time()
    return 0
