"""The key that signs the mocked apt repositories, in the formats of RFC 4880. Not every image has gpg."""

from __future__ import annotations

import base64
import hashlib
import struct
import textwrap
from functools import cached_property
from pathlib import Path

from .tools import run

USER_ID = b"bootcheck's mocked repositories"
# Long ago and fixed, so that a config which sets the clock still finds the key valid.
CREATED = 1_700_000_000
RSA, SHA256 = 1, 8
SIGNATURE, PUBLIC_KEY, USER = 2, 6, 13
OF_BYTES, OF_TEXT, OF_USER = 0x00, 0x01, 0x13
# The key may certify and sign.
KEY_FLAGS = b"\x02\x1b\x03"


def packet(tag: int, body: bytes) -> bytes:
    return struct.pack("!BH", 0x81 | tag << 2, len(body)) + body


def number(value: int) -> bytes:
    return struct.pack("!H", value.bit_length()) + value.to_bytes((value.bit_length() + 7) // 8, "big")


def armor(title: str, data: bytes) -> str:
    checksum = 0xB704CE
    for byte in data:
        checksum ^= byte << 16
        for _ in range(8):
            checksum = checksum << 1 ^ (0x1864CFB if checksum & 0x800000 else 0)
    lines = textwrap.wrap(base64.b64encode(data).decode(), 64)
    end = "=" + base64.b64encode(checksum.to_bytes(3, "big")).decode()
    return "\n".join([f"-----BEGIN PGP {title}-----", "", *lines, end, f"-----END PGP {title}-----", ""])


class SigningKey:
    def __init__(self, path: Path, index: int = 0) -> None:
        """A key's time is a part of its fingerprint, so one file, which is slow to make, gives any number of keys."""
        self.path = path
        self.created = struct.pack("!I", CREATED + index)

    @cached_property
    def key_packet(self) -> bytes:
        if not self.path.exists():
            self.path.write_bytes(run("openssl", "genrsa", 2048))
        modulus = int(run("openssl", "rsa", "-in", self.path, "-noout", "-modulus").partition(b"=")[2], 16)
        return packet(PUBLIC_KEY, b"\x04" + self.created + bytes([RSA]) + number(modulus) + number(65537))

    def fingerprint(self) -> bytes:
        return hashlib.sha1(self.key_packet).digest()

    def sign(self, kind: int, data: bytes, more: bytes = b"") -> bytes:
        hashed = b"\x05\x02" + self.created + b"\x16\x21\x04" + self.fingerprint() + more
        start = struct.pack("!4BH", 4, kind, RSA, SHA256, len(hashed)) + hashed
        signed = data + start + b"\x04\xff" + struct.pack("!I", len(start))
        value = int.from_bytes(run("openssl", "dgst", "-sha256", "-sign", self.path, given=signed), "big")
        issuer = b"\x00\x0a\x09\x10" + self.fingerprint()[-8:]
        return packet(SIGNATURE, start + issuer + hashlib.sha256(signed).digest()[:2] + number(value))

    def public(self) -> bytes:
        certified = self.key_packet + struct.pack("!BI", 0xB4, len(USER_ID)) + USER_ID
        return self.key_packet + packet(USER, USER_ID) + self.sign(OF_USER, certified, KEY_FLAGS)

    def armored(self) -> str:
        return armor("PUBLIC KEY BLOCK", self.public())

    def detached(self, text: str) -> str:
        return armor("SIGNATURE", self.sign(OF_BYTES, text.encode()))

    def clearsigned(self, text: str) -> str:
        """No line of `text` starts with a dash or ends in a space."""
        signature = self.sign(OF_TEXT, "\r\n".join(text.splitlines()).encode())
        return f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{text}{armor('SIGNATURE', signature)}"
