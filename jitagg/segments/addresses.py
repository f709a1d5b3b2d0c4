"""IP addresses as 16 bytes, with IPv4 as `::ffff:a.b.c.d`, so that byte order is address order."""

from __future__ import annotations

import ipaddress
import socket

from jitagg.common.errors import JitaggError

_IPV4_PREFIX = bytes(10) + b"\xff\xff"


def parse_address(text: str) -> bytes:
    try:
        if ":" in text:
            return socket.inet_pton(socket.AF_INET6, text.partition("%")[0])
        return _IPV4_PREFIX + socket.inet_pton(socket.AF_INET, text)
    except (OSError, TypeError, ValueError):
        raise JitaggError(f"[{text}] is not an IP address") from None


def format_address(address: bytes) -> str:
    if address.startswith(_IPV4_PREFIX):
        return socket.inet_ntoa(address[12:])
    return str(ipaddress.IPv6Address(address))
