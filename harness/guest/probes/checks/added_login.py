"""Hides from a program what a backend's login has added to the guest's accounts, since the cloud has none of it."""

from __future__ import annotations

import ctypes
import json
import os
import tempfile

# For each file, the lines that were added. The login service writes it.
ADDED_FILE = "/var/lib/bootcheck/added-lines.json"
CLONE_NEWNS, MS_BIND, MS_SLAVE = 0x20000, 0x1000, 0x80000


def added_lines() -> dict[str, list[str]]:
    try:
        with open(ADDED_FILE) as file:
            return dict(json.load(file))
    except FileNotFoundError:
        return {}


def is_added_user(name: str) -> bool:
    return any(line.startswith(name + ":") for line in added_lines().get("/etc/passwd", []))


def hide_added_lines() -> None:
    """For this process and its children. The files are then mount points, which no program can replace."""
    added = {path: lines for path, lines in added_lines().items() if os.path.exists(path)}
    if not added:
        return
    libc = ctypes.CDLL(None, use_errno=True)

    def check(result: int) -> None:
        if result != 0:
            raise OSError(ctypes.get_errno(), "cannot hide the added login")

    check(libc.unshare(CLONE_NEWNS))
    check(libc.mount(None, b"/", None, ctypes.c_ulong(MS_SLAVE), None))
    for path, lines in added.items():
        hidden, status = {line.encode() for line in lines}, os.stat(path)
        with open(path, "rb") as original, tempfile.NamedTemporaryFile(dir="/run") as copy:
            copy.writelines(line for line in original if line.rstrip(b"\n") not in hidden)
            copy.flush()
            os.chown(copy.name, status.st_uid, status.st_gid)
            os.chmod(copy.name, status.st_mode)
            check(libc.mount(copy.name.encode(), path.encode(), None, ctypes.c_ulong(MS_BIND), None))
