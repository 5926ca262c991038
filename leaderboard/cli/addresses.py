"""The address that the site is served at."""

import ipaddress
import socket
from dataclasses import dataclass
from typing import Self

import httpx2
import psutil
from django.core.management.base import CommandError


@dataclass(frozen=True)
class Address:
    host: str
    ip: str
    port: int

    @classmethod
    def reserve(cls, host: str, port: int) -> Self:
        """Check that the port is free: granian would share it with another server silently."""
        try:
            candidates = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            family, *_, endpoint = min(candidates, key=lambda entry: entry[0] != socket.AF_INET)
            with socket.create_server(endpoint[:2], family=family) as listener:
                return cls(host, *listener.getsockname()[:2])
        except (OSError, UnicodeError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (")[0]
            advice = "Try another --port or --host."
            raise CommandError(f"Cannot listen on {host} port {port}: {cause}. {advice}") from error

    @property
    def url(self) -> str:
        return f"http://{_bracketed('localhost' if self._is_wildcard else self.host)}:{self.port}/"

    @property
    def host_names(self) -> list[str]:
        """The names under which a browser can reach this address."""
        if not self._is_wildcard:
            return [_bracketed(self.host), _bracketed(self.ip)]
        interfaces = [address for addresses in psutil.net_if_addrs().values() for address in addresses]
        own_ips = [
            interface.address for interface in interfaces if interface.family in (socket.AF_INET, socket.AF_INET6)
        ]
        return [socket.gethostname(), _bracketed(self.ip), *map(_bracketed, own_ips)]

    def is_serving(self) -> bool:
        try:
            # The address is plain http, and loading certificates for each try would slow the start.
            return httpx2.get(f"{self.url}healthz", timeout=2, trust_env=False, verify=False).is_success
        except httpx2.HTTPError:
            return False

    @property
    def _is_wildcard(self) -> bool:
        return ipaddress.ip_address(self.ip).is_unspecified


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
