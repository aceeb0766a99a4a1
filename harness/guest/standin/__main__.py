"""Serves the hosts of hosts.json, as settings.json's cloud and mocks.json's mocks, then lets the boot go on."""

from __future__ import annotations

import json
import os
import socket
import threading
from pathlib import Path
from typing import Any

from .interface import primary_interface
from .request_log import RequestLog
from .server.certificate import Authority
from .server.hosts import HostTable
from .server.namespace import own_namespace
from .server.resolver import serve_names
from .server.system import keep_variables, pin_names
from .server.web import Server

HOME = Path(__file__).parent


def read(name: str) -> Any:
    return json.loads((HOME / name).read_bytes()) if (HOME / name).exists() else None


def tell_systemd_ready() -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.sendto(b"READY=1", os.environ["NOTIFY_SOCKET"].replace("@", "\0", 1))


def open_ports(server: Server, resolver: str, log: RequestLog) -> None:
    hosts = server.hosts.all
    with own_namespace(list(dict.fromkeys([resolver, *(host.address for host in hosts)]))):
        for endpoint in {(host.address, port) for host in hosts for port in host.ports}:
            server.listen(*endpoint)
        if server.mocks:
            server.mocks.open_other_ports(hosts, server.listen)
        names = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        names.bind((resolver, 53))
    threading.Thread(target=serve_names, args=(names, server.hosts, log), daemon=True).start()


def set_up_guest(table: dict[str, Any], server: Server) -> None:
    """Once, before the config has run: what it makes of these files afterwards is its own business."""
    if (HOME / "set-up").exists():
        return
    if table["trusted"]:
        server.authority.establish(table["trusted"], table["bundle"], table["ownCa"])
        keep_variables(table["variables"])
    if server.mocks:
        server.mocks.install(table["pinned"])
    pin_names(table["pinned"], server.hosts)
    (HOME / "set-up").touch()


def main() -> None:
    table, cloud, mocks = read("hosts.json"), read("settings.json"), read("mocks.json")
    hosts, log = HostTable(table["hosts"]), RequestLog(HOME / "requests.jsonl")
    server = Server(hosts, table["resolver"], Authority(HOME), None, None)
    # Each import is time that the boot waits.
    if cloud:
        from .services import Services

        server.services = Services(cloud, log, primary_interface)
    if mocks:
        from .mocks.mocks import Mocks

        server.mocks = Mocks(mocks, HOME, table["resolver"])

    if hosts.all:
        open_ports(server, table["resolver"], log)
    set_up_guest(table, server)
    if server.mocks:
        server.mocks.collect_calls()
    tell_systemd_ready()
    server.serve()


main()
