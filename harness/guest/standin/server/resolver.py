"""The DNS server: a served host's name leads to the stand-in, and other names go to the guest's own server."""

from __future__ import annotations

import os
import re
import socket
import struct
import threading
from contextlib import suppress
from typing import Any

from ..request_log import RequestLog
from .hosts import HostTable
from .mark import marked
from .own_servers import follow_servers

UPSTREAMS = ("/run/systemd/resolve/resolv.conf", "/etc/resolv.conf")
# It would answer from /etc/hosts, or ask us.
STUB = "127.0.0.53"
HEADER_BYTES = 12
TYPE_A = b"\0\1"
NO_SUCH_NAME = 3
REFUSED = 5
# An empty EDNS record. Without it systemd-resolved takes the server for a broken one.
EDNS = b"\0\0\x29\x04\xd0\0\0\0\0\0\0"


def read_question(query: bytes) -> tuple[str, bytes]:
    """The name asked for, and the whole question as it was sent."""
    labels, end = [], HEADER_BYTES
    while query[end]:
        labels.append(query[end + 1 : end + 1 + query[end]].decode("latin-1").lower())
        end += 1 + query[end]
    return ".".join(labels), query[HEADER_BYTES : end + 5]


def reply(query: bytes, code: int = 0, address: str | None = None) -> bytes:
    record = b"\xc0\x0c" + struct.pack("!HHIH", 1, 1, 60, 4) + socket.inet_aton(address) if address else b""
    extra = EDNS if query[11] else b""
    header = query[:2] + struct.pack("!5H", 0x8580 | code, 1, bool(record), 0, bool(extra))
    return header + read_question(query)[1] + record + extra


def answer_locally(query: bytes, hosts: HostTable, log: RequestLog) -> bytes | None:
    name, question = read_question(query)
    wants_address = question[-4:-2] == TYPE_A
    address = hosts.address_of(name)
    if address:
        return reply(query, address=address if wants_address else None)
    # A cloud's name never goes out, where the real service would be found.
    service = hosts.service_of(name)
    if service is None:
        return None
    if wants_address:
        log.record(service="dns", method="DNS", host=name, target="", reason=f"no-{service}")
    return reply(query, NO_SUCH_NAME)


def upstreams(own_address: str) -> list[tuple[str, int]]:
    servers: list[str] = []
    for path in UPSTREAMS:
        with suppress(OSError), open(path) as config:
            servers += re.findall(r"(?m)^nameserver\s+(\S+)", config.read())
    return [(server, 53) for server in dict.fromkeys(servers) if server not in (own_address, STUB)]


def forward(query: bytes, servers: list[tuple[str, int]]) -> bytes:
    for server, port in servers[:2]:
        family = socket.AF_INET6 if ":" in server else socket.AF_INET
        with suppress(OSError), marked(socket.socket(family, socket.SOCK_DGRAM)) as channel:
            channel.settimeout(2)
            channel.connect((server, port))
            channel.send(query)
            return channel.recv(65535)
    return reply(query, REFUSED)


def real_addresses(name: str, own_address: str) -> list[str]:
    """What the name would resolve to without the stand-in."""
    labels = b"".join(bytes([len(label)]) + label for label in name.encode().split(b"."))
    query = os.urandom(2) + struct.pack("!5H", 0x100, 1, 0, 0, 0) + labels + b"\0" + TYPE_A + b"\0\1"
    answer = forward(query, upstreams(own_address))
    addresses, at = [], len(query)
    for _ in range(struct.unpack_from("!H", answer, 6)[0]):
        # A record's name ends in an empty label, or in a pointer to an earlier one.
        while 0 < answer[at] < 0xC0:
            at += 1 + answer[at]
        at += 2 if answer[at] else 1
        kind, length = struct.unpack_from("!2s6xH", answer, at)
        at += 10 + length
        if kind == TYPE_A:
            addresses.append(socket.inet_ntoa(answer[at - length : at]))
    return addresses


def serve_names(listener: socket.socket, hosts: HostTable, log: RequestLog) -> None:
    address = marked(listener).getsockname()[0]
    own: list[tuple[str, int]] = []
    threading.Thread(target=follow_servers, args=(own,), daemon=True).start()
    under_way: set[bytes] = set()

    def ask_others(query: bytes) -> bytes:
        question = read_question(query)[1].lower()
        servers = [(server, port) for server, port in own if server not in (address, STUB)]
        # The config's server may in turn ask us, as dnsmasq does.
        if not servers or question in under_way:
            return forward(query, upstreams(address))
        under_way.add(question)
        try:
            return forward(query, servers)
        finally:
            under_way.discard(question)

    def respond(query: bytes, client: Any) -> None:
        with suppress(OSError, IndexError):
            listener.sendto(answer_locally(query, hosts, log) or ask_others(query), client)

    while True:
        threading.Thread(target=respond, args=listener.recvfrom(65535), daemon=True).start()
