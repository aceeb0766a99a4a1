"""Notes what the guest asks the network for, and what comes of it: names, connections, and requests to a proxy.

It only listens. The host reads its records in judge/lacks/traffic.ts.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import json
import re
import socket
import struct
from typing import Any, Iterator

RECORDS = "/var/lib/bootcheck/network.jsonl"
MAX_RECORDS = 20_000
EVERY_PROTOCOL, SO_ATTACH_FILTER, SO_TIMESTAMP = 3, 26, 29
UDP, DNS_PORT, SERVICE = 17, 53, 33
# standin/server/mark.py sends with it.
STAND_IN_TTL = 99
SYN, RESET, ACK = 2, 4, 16
ADDRESS_TYPES = {1: socket.AF_INET, 28: socket.AF_INET6}
PROXY_REQUEST = re.compile(rb"(?:CONNECT ([\w.-]+:\d+)|GET (http://)(?:[^/@\s]*@)?([^\s?#]{1,300}))")
Fields = Iterator["dict[str, Any]"]

# Classic BPF, which lets through DNS, TCP's first and reset packets, and the first line of HTTP. Jumps name a row.
FILTER = [
    (0x30, 0),  # 0: the IP version
    (0x74, 4),
    (0x15, 4, 3, 6),
    (0xB1, 0),  # 3: IPv4's header length, and protocol
    (0x30, 9),
    (0x05, 3),
    (0x15, 6, 7, 25),  # 6: the same for IPv6
    (0x01, 40),
    (0x30, 6),
    (0x15, UDP, 10, 14),  # 9
    (0x48, 0),  # 10: either port
    (0x15, DNS_PORT, 26, 12),
    (0x48, 2),
    (0x15, DNS_PORT, 26, 25),
    (0x15, 6, 15, 25),  # 14: TCP
    (0x50, 13),
    (0x45, SYN | RESET, 26, 17),
    (0x50, 12),  # 17: past TCP's header
    (0x74, 2),
    (0x0C, 0),
    (0x07, 0),
    (0x40, 0),
    (0x15, int.from_bytes(b"CONN", "big"), 26, 23),
    (0x15, int.from_bytes(b"GET ", "big"), 26, 24),
    (0x15, int.from_bytes(b"HTTP", "big"), 26, 25),
    (0x06, 0),  # 25: drop
    (0x06, 1500),  # 26: keep
]


def listen() -> socket.socket:
    code = b""
    for at, (operation, value, *targets) in enumerate(FILTER):
        yes, no = [target - at - 1 for target in targets] or (0, 0)
        code += struct.pack("HBBI", operation, yes, no, value)
    program = ctypes.create_string_buffer(code)
    handle = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(EVERY_PROTOCOL))
    handle.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", len(FILTER), ctypes.addressof(program)))
    # The kernel's time, since the asker may have ended before this process is woken.
    handle.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
    return handle


def read_dns(message: bytes) -> Fields:
    flags, answers = struct.unpack_from("!2xH2xH", message)
    labels, at = [], 12
    while message[at]:
        labels.append(message[at + 1 : at + 1 + message[at]].decode("latin1"))
        at += message[at] + 1
    # gpg first asks where a host's service is, and gives up if that fails.
    name = ".".join(label for label in labels if label[0] != "_").lower()
    if struct.unpack_from("!H", message, at + 1)[0] not in (*ADDRESS_TYPES, SERVICE):
        return
    if not flags & 0x8000:
        yield {"event": "query", "name": name}
        return
    addresses = []
    at += 5
    for _ in range(answers):
        while 0 < message[at] < 0xC0:
            at += message[at] + 1
        at += 2 if message[at] else 1
        kind, length = struct.unpack_from("!H6xH", message, at)
        at += 10 + length
        if kind in ADDRESS_TYPES:
            addresses.append(socket.inet_ntop(ADDRESS_TYPES[kind], message[at - length : at]))
    yield {"event": "answer", "name": name, "code": flags & 15, "addresses": addresses}


class Reader:
    def __init__(self) -> None:
        # What each connection, by its own port, has asked a proxy for.
        self.proxied: dict[int, dict[str, Any]] = {}
        self.tried: set[tuple[str, int]] = set()

    def read(self, packet: bytes, is_outgoing: bool, is_local: bool) -> Fields:
        is_v4 = packet[0] >> 4 == 4
        protocol, body = (packet[9], packet[(packet[0] & 15) * 4 :]) if is_v4 else (packet[6], packet[40:])
        sender = {"byStandIn": True} if packet[8 if is_v4 else 7] == STAND_IN_TTL else {}
        if protocol == UDP:
            yield from ({**fields, "isLocal": is_local, **sender} for fields in read_dns(body[8:]))
        elif not is_local:
            size, start = (4, 12) if is_v4 else (16, 8)
            other = socket.inet_ntop(ADDRESS_TYPES[1 if is_v4 else 28], packet[start + size * is_outgoing :][:size])
            yield from self.read_tcp(other, body, is_outgoing, sender)

    def read_tcp(self, address: str, segment: bytes, is_outgoing: bool, sender: dict[str, bool]) -> Fields:
        source, target, offset, flags = struct.unpack_from("!HH8xBB", segment)
        own, port = (source, target) if is_outgoing else (target, source)
        text = segment[offset >> 2 :]
        request = PROXY_REQUEST.match(text)
        if is_outgoing and flags & (SYN | ACK) == SYN:
            self.tried.add((address, port))
            yield {"event": "connect", "address": address, "port": port, **sender}
        elif is_outgoing and request:
            asked = b"".join(filter(None, request.groups())).decode("latin1")
            self.proxied.setdefault(own, {"target": asked, **sender})
        elif not is_outgoing and flags & (SYN | RESET) and (address, port) in self.tried:
            self.tried.remove((address, port))
            yield {"event": "reply", "address": address, "port": port}
        elif not is_outgoing and text.startswith(b"HTTP/1.") and own in self.proxied:
            yield {"event": "proxied", **self.proxied.pop(own), "status": int(text[9:12])}


def main() -> None:
    with open(RECORDS, "a", buffering=1) as records, contextlib.suppress(OSError):
        # Each stage of an older cloud-init starts one.
        fcntl.flock(records, fcntl.LOCK_EX | fcntl.LOCK_NB)
        handle, reader, left = listen(), Reader(), MAX_RECORDS
        while left > 0:
            packet, extras, _, (interface, _, direction, *_) = handle.recvmsg(1500, 64)
            is_outgoing = direction == socket.PACKET_OUTGOING
            # Loopback shows each packet twice.
            if interface == "lo" and is_outgoing:
                continue
            with contextlib.suppress(IndexError, ValueError, struct.error):
                seconds, microseconds = struct.unpack("2l", extras[0][2])
                for fields in reader.read(packet, is_outgoing, interface == "lo"):
                    left -= 1
                    records.write(json.dumps({**fields, "time": seconds + microseconds / 1e6}) + "\n")


if __name__ == "__main__":
    main()
