"""Tell public IP addresses from the rest. Nothing here touches the network."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Special ranges that some Python versions call global, and Azure's platform address.
_ALSO_PRIVATE = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2001::/23", "3fff::/20")))


def literal(host: str) -> Address | None:
    """The address that a host spells, in any form that the system accepts: 0x7f.1 and 2130706433 too."""
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))
    return None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if embedded := address.ipv4_mapped or address.sixtofour:
            return is_public(embedded)
        if address.scope_id or address not in _GLOBAL_UNICAST:
            return False
    special = address.is_multicast or address.is_reserved or any(address in network for network in _ALSO_PRIVATE)
    return address.is_global and not special
