"""Azure's DNS server: every vault's name leads to the stand-in, and other names go to the guest's own server."""

from __future__ import annotations

import re
import socket
import struct
import threading
from contextlib import suppress
from typing import Any

from .request_log import RequestLog

VAULT_DOMAIN = "vault.azure.net"
UPSTREAMS = "/run/systemd/resolve/resolv.conf"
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


def answer_for_vault(query: bytes, settings: dict[str, Any], log: RequestLog) -> bytes | None:
    name, question = read_question(query)
    if not f".{name}".endswith(f".{VAULT_DOMAIN}"):
        return None
    wants_address = question[-4:-2] == TYPE_A
    vault = name[: -len(VAULT_DOMAIN) - 1]
    if re.fullmatch("[a-z0-9-]+", vault) and settings.get("vault", vault).lower() == vault:
        return reply(query, address=settings["addresses"]["vault"] if wants_address else None)
    if wants_address:
        log.record(service="dns", method="DNS", host=name, target="", reason="no-vault")
    return reply(query, NO_SUCH_NAME)


def forward(query: bytes, own_address: str) -> bytes:
    with suppress(OSError, StopIteration), open(UPSTREAMS) as config:
        upstream = next(found for found in re.findall(r"(?m)^nameserver (\S+)", config.read()) if found != own_address)
        with socket.socket(socket.AF_INET6 if ":" in upstream else socket.AF_INET, socket.SOCK_DGRAM) as channel:
            channel.settimeout(2)
            channel.connect((upstream, 53))
            channel.send(query)
            return channel.recv(65535)
    return reply(query, REFUSED)


def serve_names(listener: socket.socket, settings: dict[str, Any], log: RequestLog) -> None:
    def respond(query: bytes, client: Any) -> None:
        with suppress(OSError, IndexError):
            listener.sendto(answer_for_vault(query, settings, log) or forward(query, listener.getsockname()[0]), client)

    while True:
        threading.Thread(target=respond, args=listener.recvfrom(65535), daemon=True).start()
