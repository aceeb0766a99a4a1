"""Notices that the config has cut the guest off from Multipass, and gives it its address back for the logs' sake."""

from __future__ import annotations

import re
import time

from .system import STATE, append, read, run

FIRST_FILE = STATE + "/first-network"


def source_for(host: str) -> str | None:
    """The guest's own address on its way to `host`."""
    source = re.search(r" src (\S+)", run("ip", "-4", "route", "get", host))
    return source[1] if source else None


def remember_network() -> None:
    """As the backend set it up. That outlasts a reboot, after which the guest may have none."""
    route = not read(FIRST_FILE) and re.search(r"via (\S+) dev (\S+)", run("ip", "-4", "route", "show", "default"))
    address = route and source_for(route[1])
    if route and address:
        append(FIRST_FILE, f"{route[1]} {route[2]} {address}")


def is_cut_off(seconds: float) -> bool:
    """A network that is only being restarted comes back, and Multipass may find the guest at a new address."""
    first = read(FIRST_FILE).split()
    until = time.monotonic() + seconds
    while first:
        source = source_for(first[0])
        if source == first[2] or (source and run("ss", "--no-header", "--all", "--tcp", "src", f"{source}:22")):
            break
        if time.monotonic() > until:
            return True
        time.sleep(0.2)
    return False


def restore_network() -> None:
    host, device, address = read(FIRST_FILE).split()
    run("ip", "link", "set", device, "up")
    run("ip", "address", "replace", f"{address}/32", "dev", device)
    run("ip", "route", "replace", f"{host}/32", "dev", device, "src", address)
