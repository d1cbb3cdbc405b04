"""Tells the addresses of this machine, which no proxy should see."""

import ipaddress
import socket

# The names that the hosts files of common systems give to loopback, besides `localhost` and the names under it.
_ALIASES = frozenset(
    "localhost.localdomain localhost4 localhost4.localdomain4 localhost6 localhost6.localdomain6 "
    "ip6-localhost ip6-loopback".split()
)


def is_loopback(host: str) -> bool:
    """Judges by the spelling alone, since behind a proxy a name server may never answer."""
    host = host.lower().removesuffix(".")
    if host in _ALIASES or host.rpartition(".")[2] == "localhost":
        return True
    try:
        # inet_aton reads every form that the resolver does, such as 127.1 and 0x7f000001.
        address = ipaddress.ip_address(host.partition("%")[0] if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    # A connection to 0.0.0.0 or ::, which a server prints as its address, also stays on this machine.
    return address.is_loopback or address.is_unspecified
