"""Keep requests to an address that a stranger gave out of the operator's own network."""

import re
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2

from evaluation.adapters.api.addresses import is_public, literal
from evaluation.errors import ModelError

MAX_URL_LENGTH = 300
_HOST_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_NOT_PUBLIC = "The endpoint's address is not public. Give a public one, or ask the operator to allow its host."

# From a host's name to its IP addresses. It raises OSError if there are none.
Resolver = Callable[[str], Sequence[str]]


class ForbiddenAddressError(ModelError):
    """No message quotes the URL, which may hold a password, or what its host resolved to."""


def system_resolver(host: str) -> list[str]:
    return [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class AddressGuard:
    """`allowed_hosts`, each `host` or `host:port`, may be private and may use plain HTTP."""

    def __init__(self, allowed_hosts: Sequence[str] = (), resolve: Resolver = system_resolver) -> None:
        self._allowed = {_host_and_port(entry.strip()) for entry in allowed_hosts if entry.strip()}
        self._resolve = resolve

    def check_url(self, url: str) -> None:
        """Refuse all that can be seen without the network."""
        parts = parse_url(url)
        host = _plain(parts.raw_host.decode())
        if self._allows(host, parts.port or _DEFAULT_PORTS[parts.scheme]):
            return
        address = literal(host)
        if host.rpartition(".")[2] == "localhost" or (address and not is_public(address)):
            raise ForbiddenAddressError(_NOT_PUBLIC)
        if parts.scheme != "https":
            raise ForbiddenAddressError("The base URL must start with https://, unless the operator allows its host.")

    def checked_addresses(self, host: str, port: int) -> list[str]:
        """Resolve once. Connect to these and never to the name, whose next answer may differ."""
        spelt = literal(_plain(host))
        addresses = [spelt] if spelt else [literal(answer) for answer in self._resolve(host)]
        if not self._allows(_plain(host), port) and not all(address and is_public(address) for address in addresses):
            raise ForbiddenAddressError(_NOT_PUBLIC)
        return list(dict.fromkeys(str(address) for address in addresses if address))

    def _allows(self, host: str, port: int) -> bool:
        return not self._allowed.isdisjoint({(host, None), (host, port)})


def parse_url(url: str) -> httpx2.URL:
    """As the client will read it, so that what is checked is what is asked."""
    if url.isprintable() and not re.search(r"[ ?#\\]|^[^/]*//[^/]*@", url):
        with suppress(httpx2.InvalidURL, ValueError):
            parts = httpx2.URL(url)
            host = _plain(parts.raw_host.decode())
            has_host = _HOST_NAME.fullmatch(host) or (literal(host) and "%" not in host)
            has_port = parts.port is None or 0 < parts.port < 2**16
            if has_host and has_port and parts.scheme in _DEFAULT_PORTS and len(str(parts)) <= MAX_URL_LENGTH:
                # The copy drops a default port, which stays if the scheme was in capitals.
                return parts.copy_with(host=parts.raw_host.decode().lower(), port=parts.port)
    raise ForbiddenAddressError(
        f"The base URL must look like https://host/v1, with no password, no query and no more than "
        f"{MAX_URL_LENGTH} characters."
    )


def _plain(host: str) -> str:
    return host.lower().removesuffix(".")


def _host_and_port(entry: str) -> tuple[str, int | None]:
    if literal(entry):
        return _plain(entry), None
    with suppress(ValueError):
        parts = urlsplit(f"//{entry}")
        if parts.hostname and parts.netloc == entry:
            return _plain(parts.hostname.encode("idna").decode()), parts.port
    raise ModelError(f"The allowed host {entry!r} must look like host or host:port.")
