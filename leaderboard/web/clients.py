"""Which address a request came from."""

import ipaddress
from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    """The address that limits are counted by. An IPv6 client is its /64, all of which one machine can use."""
    candidates = [request.META.get("REMOTE_ADDR", "")]
    # Each proxy appends its peer. Whatever stands before those entries is the client's own claim.
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    if 0 < settings.SEXTANT_PROXY_COUNT <= len(forwarded):
        candidates.insert(0, forwarded[-settings.SEXTANT_PROXY_COUNT].strip())
    for candidate in candidates:
        with suppress(ValueError):
            address = ipaddress.ip_address(_without_port(candidate))
            if isinstance(address, ipaddress.IPv4Address):
                return str(address)
            return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False).network_address)
    return "unknown"


def _without_port(address: str) -> str:
    if address.startswith("["):
        return address[1:].partition("]")[0]
    return address.partition(":")[0] if address.count(":") == 1 else address
