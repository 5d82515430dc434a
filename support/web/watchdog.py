"""Cutting off a server that drips. httpx times each read, not their sum, and a byte is a read."""

import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

LEAST_RATE = 2000
"""Bytes a second: a third of what a dial-up modem gave."""


class Stalled(Exception):
    pass


class Watchdog:
    """Shuts a client's sockets once a whole period has brought too little of a reply's body."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._received = 0
        self._stalled = False

    def trace(self, event: str, info: dict[str, Any]) -> None:
        """httpcore's `trace` extension, which shows each socket as it is opened."""
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._sockets.add(info["return_value"].get_extra_info("socket"))

    def counting(self, body: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in body:
            self._received += len(chunk)
            yield chunk
        # A body of unstated length ends without an error when its socket is shut.
        self._check()

    @contextmanager
    def watching(self) -> Iterator[None]:
        over = threading.Event()
        self._received, self._stalled = 0, False
        threading.Thread(target=self._watch, args=(over,), daemon=True).start()
        try:
            yield
        except Exception:
            self._check()
            raise
        finally:
            over.set()

    def _watch(self, over: threading.Event) -> None:
        while not over.wait(self._period):
            if self._received < LEAST_RATE * self._period:
                self._stalled = True
                for opened in list(self._sockets):
                    with suppress(OSError):
                        opened.shutdown(socket.SHUT_RDWR)
            self._received = 0

    def _check(self) -> None:
        if self._stalled:
            raise Stalled(f"it sent next to nothing for {self._period:g} s")
