"""An HTTP transport that opens connections only to addresses which a guard has checked."""

import os
import ssl
from functools import lru_cache
from typing import Any

import httpcore2
import httpx2

from evaluation.adapters.api.guard import AddressGuard

_MOST_ADDRESSES_TRIED = 4


def tls_context() -> ssl.SSLContext:
    """Reading the trusted certificates is slow, so clients share a context while these variables stay the same."""
    return _tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@lru_cache(maxsize=1)
def _tls_context(*certificates: str | None) -> ssl.SSLContext:
    return httpx2.create_ssl_context()


class GuardedTransport(httpx2.HTTPTransport):
    """Only the socket sees the IP address, so the Host header and the certificate check keep the URL's name."""

    def __init__(self, guard: AddressGuard) -> None:
        # HTTPTransport takes no backend. Its own __init__ is left out, so that no unguarded pool ever exists.
        self._pool = httpcore2.ConnectionPool(
            ssl_context=tls_context(),
            max_connections=None,
            keepalive_expiry=5,
            network_backend=_GuardedBackend(guard),
        )


class _GuardedBackend(httpcore2.NetworkBackend):
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    def connect_tcp(self, host: str, port: int, *arguments: Any, **options: Any) -> httpcore2.NetworkStream:
        failure: Exception = httpcore2.ConnectError(f"{host} has no address")
        try:
            addresses = self._guard.checked_addresses(host, port)
        except (OSError, UnicodeError) as error:
            raise failure from error
        for address in addresses[:_MOST_ADDRESSES_TRIED]:
            try:
                return httpcore2.SyncBackend().connect_tcp(address, port, *arguments, **options)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout) as error:
                failure = error
        raise failure
