"""Stands before apt's method that checks signatures, under that method's name.

A mocked repository cannot be signed with its vendor's key. So where the config has given its source a key that apt
could use, the check is made with the mock's key instead. Without one, or with that of another mock's `key_url`, it
fails, as it would in the cloud.
"""

from __future__ import annotations

import base64
import glob
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

HOME = os.path.dirname(os.path.abspath(__file__))
ARMOR = b"-----BEGIN PGP PUBLIC KEY BLOCK-----"
BASE64_LINE = re.compile(rb"(?m)^[ \t]*([A-Za-z0-9+/]{2,}=*)\s*$")
# The first byte of a public key's packet, in its three forms.
KEY_TAGS = (b"\x98", b"\x99", b"\xc6")
OF_THE_IMAGE = re.compile(r"(debian|ubuntu)-(archive|keyring)[^/]*$")


def read_key(path: str) -> bytes:
    """Empty unless apt can use it. It reads as an ordinary user, and takes armor only from a file named for that."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        content = file.read(1 << 20)
        is_key = ARMOR in content if path.endswith(".asc") else content.startswith(KEY_TAGS)
        if is_key and os.stat(path).st_mode & 0o004 and not OF_THE_IMAGE.search(path):
            return b"".join(map(base64.b64decode, BASE64_LINE.findall(content))) if path.endswith(".asc") else content
    return b""


def keys_in(signed_by: str) -> list[bytes]:
    if ARMOR.decode() in signed_by:
        return [signed_by.encode()]
    named = [path for path in re.split(r"[,\s]+", signed_by) if path.startswith("/")]
    trusted = [
        "/etc/apt/trusted.gpg",
        *glob.glob("/etc/apt/trusted.gpg.d/*.gpg"),
        *glob.glob("/etc/apt/trusted.gpg.d/*.asc"),
    ]
    return list(filter(None, map(read_key, named or trusted)))


def holds(keys: bytes, signer: int) -> bool:
    """By the start of that key's packet, after its header."""
    with open(f"{HOME}/key-{signer}.gpg", "rb") as ours:
        return ours.read(40)[3:] in keys


def may_be_right(keys: list[bytes], mock: dict[str, Any], lists: list[dict[str, Any]]) -> bool:
    """Notes the repository if that is not known."""
    if mock["signer"]:
        if any(holds(key, mock["signer"]) for key in keys):
            return True
        keys = [key for key in keys if not any(other["signer"] and holds(key, other["signer"]) for other in lists)]
    if keys:
        with suppress(OSError), open(f"{HOME}/foreign-keys", "a") as noted:
            noted.write(f"{mock['name']}\n")
    return bool(keys)


def with_our_key(lines: list[str], lists: list[dict[str, Any]]) -> list[str]:
    """`lines` are one message of apt's. Its URI is a file that apt has named after the repository's URL."""
    fields = {name: unquote(value.strip()) for name, _, value in (line.partition(":") for line in lines[1:])}
    file_name = unquote(os.path.basename(fields.get("URI", "")))
    mock = next((each for each in lists if re.match(each["pattern"], file_name)), None)
    if not mock or not may_be_right(keys_in(fields.get("Signed-By", "")), mock, lists):
        return lines
    others = [line for line in lines if not line.startswith("Signed-By:")]
    return [*others, f"Signed-By: {HOME}/key-{mock['signer']}.gpg\n"]


def main() -> int:
    # apt ends a method with this signal.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with open(f"{HOME}/apt.json") as settings:
        lists = json.load(settings)["lists"]
    method = subprocess.Popen([f"/usr/lib/apt/methods/{os.path.basename(__file__)}"], stdin=subprocess.PIPE)
    assert method.stdin
    # apt notices the end of a method by the end of this pipe.
    os.close(1)
    message: list[str] = []
    with suppress(BrokenPipeError), method.stdin:
        for line in sys.stdin.buffer:
            if line.strip():
                message.append(line.decode("latin-1"))
            elif message:
                method.stdin.write("".join([*with_our_key(message, lists), "\n"]).encode("latin-1"))
                method.stdin.flush()
                message = []
    return method.wait()


if __name__ == "__main__":
    sys.exit(main())
