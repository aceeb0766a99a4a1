"""The guest's primary network interface, as the metadata services describe it."""

from __future__ import annotations

import fcntl
import ipaddress
import socket
from contextlib import suppress
from dataclasses import dataclass

SIOCGIFADDR = 0x8915
SIOCGIFNETMASK = 0x891B
RTF_REJECT = 0x200


@dataclass
class Interface:
    mac: str
    address: ipaddress.IPv4Interface


def main_routes() -> list[list[str]]:
    """Rows of interface, destination, gateway, flags and more, with the widest destination first."""
    with open("/proc/net/route") as table:
        return sorted((line.split() for line in table.readlines()[1:]), key=lambda row: row[7])


def primary_interface() -> Interface:
    for name, *_ in main_routes():
        with suppress(OSError), open(f"/sys/class/net/{name}/address") as mac:
            address = ipaddress.IPv4Interface((ask_kernel(name, SIOCGIFADDR), ask_kernel(name, SIOCGIFNETMASK)))
            return Interface(mac.read().strip(), address)
    raise OSError("the guest has no interface with an IPv4 route")


def ask_kernel(name: str, request: int) -> str:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        return socket.inet_ntoa(fcntl.ioctl(handle, request, name.encode().ljust(40, b"\0"))[20:24])


def is_prohibited(address: str) -> bool:
    """Whether the config has barred this address, as `disable_ec2_metadata` does. Our own route outranks its route."""
    destination = socket.inet_aton(address)[::-1].hex().upper()
    return any(row[1] == destination and int(row[3], 16) & RTF_REJECT for row in main_routes())
