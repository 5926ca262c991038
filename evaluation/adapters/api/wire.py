"""One HTTP exchange, which the endpoint cannot make too long or too large."""

import threading
import time
import zlib
from collections.abc import Callable, Mapping

import httpx2

from evaluation.adapters.api.guard import AddressGuard
from evaluation.adapters.api.guarded_http import GuardedTransport, tls_context
from evaluation.data.transfers import Transfer, trace
from evaluation.errors import ModelError

CONNECT_SECONDS = 10
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

Received = tuple[httpx2.Response, bytes]


class Wire:
    def __init__(self, headers: Mapping[str, str], guard: AddressGuard | None) -> None:
        self._client = httpx2.Client(
            headers={**headers, "Accept-Encoding": "gzip"},
            limits=httpx2.Limits(max_connections=None),
            follow_redirects=False,
            verify=tls_context(),
            # A proxy would resolve the name itself, out of the guard's sight.
            trust_env=guard is None,
            transport=GuardedTransport(guard) if guard else None,
        )
        self._lock = threading.Lock()
        self._in_flight = 0
        self.closed = False

    def post(
        self,
        url: str,
        body: bytes,
        seconds: float,
        max_bytes: int,
        check: Callable[[], None],
        content_type: str = "application/json",
    ) -> Received:
        """`check` is called while waiting, and gives up by raising. The connection is then hung up."""
        deadline = time.monotonic() + seconds

        def require_time() -> None:
            check()
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout(f"no whole reply within {seconds:g} seconds")

        def exchange() -> Received:
            try:
                return self._receive(url, body, content_type, seconds, max_bytes)
            finally:
                self._count(-1)

        self._count(1)
        return Transfer().run(exchange, require_time)

    def close(self) -> None:
        self.closed = True
        self._count(0)

    def _receive(self, url: str, body: bytes, content_type: str, seconds: float, max_bytes: int) -> Received:
        received, timeout = bytearray(), httpx2.Timeout(seconds, connect=CONNECT_SECONDS)
        with self._client.stream(
            "POST",
            url,
            content=body,
            headers={"Content-Type": content_type},
            timeout=timeout,
            extensions={"trace": trace},
        ) as response:
            for chunk in response.iter_raw():
                received += chunk
                _require_size(url, len(received), max_bytes)
        if response.headers.get("Content-Encoding", "").lower() not in ("gzip", "deflate"):
            return response, bytes(received)
        try:
            content = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(received, max_bytes + 1)
        except zlib.error as error:
            raise httpx2.DecodingError("a reply that cannot be decompressed") from error
        _require_size(url, len(content), max_bytes)
        return response, content

    def _count(self, change: int) -> None:
        with self._lock:
            self._in_flight += change
            if self.closed and not self._in_flight:
                self._client.close()


def _require_size(url: str, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise ModelError(f"{url} sent more than {max_bytes // 2**20} MB in one reply.")
