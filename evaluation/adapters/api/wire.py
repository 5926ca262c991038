"""One HTTP exchange, which the endpoint cannot make too long or too large."""

import socket
import threading
import time
import weakref
import zlib
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

import httpx2

from evaluation.adapters.api.guard import AddressGuard
from evaluation.adapters.api.guarded_http import GuardedTransport
from evaluation.errors import ModelError

CONNECT_SECONDS = 10
WATCH_SECONDS = 0.2
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

Received = tuple[httpx2.Response, bytes]


class Wire:
    def __init__(self, headers: Mapping[str, str], guard: AddressGuard | None) -> None:
        self._client = httpx2.Client(
            headers={**headers, "Content-Type": "application/json", "Accept-Encoding": "gzip"},
            limits=httpx2.Limits(max_connections=None),
            follow_redirects=False,
            # A proxy would resolve the name itself, out of the guard's sight.
            trust_env=guard is None,
            transport=GuardedTransport(guard) if guard else None,
        )
        self._lock = threading.Lock()
        self._sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        self._in_flight = 0
        self.closed = False

    def post(self, url: str, body: bytes, seconds: float, max_bytes: int, check: Callable[[], None]) -> Received:
        """`check` is called while waiting, and gives up by raising.

        A look-up cannot be interrupted, and the client's timeout starts again with every byte, so the
        exchange has a thread that can be left behind.
        """
        outcome: Future[Received] = Future()
        deadline = time.monotonic() + seconds

        def require_time() -> None:
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout(f"no whole reply within {seconds:g} seconds")

        def exchange() -> None:
            try:
                outcome.set_result(self._receive(url, body, seconds, max_bytes, require_time))
            except Exception as error:
                outcome.set_exception(error)
            finally:
                self._count(-1)

        self._count(1)
        threading.Thread(target=exchange, daemon=True).start()
        while not wait([outcome], WATCH_SECONDS).done:
            check()
            require_time()
        return outcome.result()

    def close(self) -> None:
        self.closed = True
        self._hang_up()
        self._count(0)

    def _receive(
        self, url: str, body: bytes, seconds: float, max_bytes: int, require_time: Callable[[], None]
    ) -> Received:
        received, timeout = bytearray(), httpx2.Timeout(seconds, connect=CONNECT_SECONDS)
        extensions = {"trace": self._note_socket}
        with self._client.stream("POST", url, content=body, timeout=timeout, extensions=extensions) as response:
            for chunk in response.iter_raw():
                received += chunk
                _require_size(url, len(received), max_bytes)
                require_time()
        if response.headers.get("Content-Encoding", "").lower() not in ("gzip", "deflate"):
            return response, bytes(received)
        try:
            content = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(received, max_bytes + 1)
        except zlib.error as error:
            raise httpx2.DecodingError("a reply that cannot be decompressed") from error
        _require_size(url, len(content), max_bytes)
        return response, content

    def _note_socket(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            with self._lock:
                self._sockets.add(details["return_value"].get_extra_info("socket"))
            if self.closed:
                self._hang_up()

    def _hang_up(self) -> None:
        """A shutdown wakes a thread that is reading. Closing would not, and would free its descriptor for reuse."""
        with self._lock:
            for connection in self._sockets:
                with suppress(OSError):
                    # SSLSocket's own method would also drop the encryption under a thread that is writing.
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def _count(self, change: int) -> None:
        with self._lock:
            self._in_flight += change
            if self.closed and not self._in_flight:
                self._client.close()


def _require_size(url: str, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise ModelError(f"{url} sent more than {max_bytes // 2**20} MB in one reply.")
