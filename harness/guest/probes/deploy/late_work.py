"""What cloud-init made or changed after its first stage, which is the earliest that a step of a deployment can start.

Run as a program at that moment, it notes what is there already.
"""

from __future__ import annotations

import collections
import contextlib
import ctypes
import grp
import json
import os
import pwd
import stat
import struct
import time
from typing import Any

BEFORE = "/var/lib/bootcheck/before-config.json"
NOT_SEARCHED = set(
    """/proc /sys /dev /boot /snap /usr/include /usr/src /usr/lib/modules /usr/lib/firmware /usr/share/doc
    /usr/share/man /usr/share/locale /usr/share/zoneinfo /var/cache /var/lib/dpkg /var/lib/apt /var/lib/bootcheck
    /run/systemd /run/udev""".split()
)
DEPTH = 4
MAX_ENTRIES = 200_000
MAX_TOLD = 20_000
AT_WORKING_FOLDER, NO_FOLLOW, BIRTH = -100, 0x100, 0x800
LIBC = ctypes.CDLL(None)


def all_paths() -> list[str]:
    """The shallowest first."""
    found: list[str] = []
    folders = collections.deque([("/", DEPTH)])
    while folders and len(found) < MAX_ENTRIES:
        folder, depth = folders.popleft()
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                found.append(entry.path)
                if depth > 1 and entry.path not in NOT_SEARCHED and entry.is_dir(follow_symlinks=False):
                    # A package's units lie one deeper.
                    folders.append((entry.path, depth if entry.path == "/usr/lib/systemd" else depth - 1))
    return found


def accounts() -> list[str]:
    return [user.pw_name for user in pwd.getpwall()] + [group.gr_name for group in grp.getgrall()]


def birth_of(path: str) -> float:
    """A package's files keep the time of their build, and a folder's changes with each entry."""
    answer = ctypes.create_string_buffer(256)
    LIBC.statx(AT_WORKING_FOLDER, os.fsencode(path), NO_FOLLOW, BIRTH, answer)
    known, born, born_nanoseconds, changed, changed_nanoseconds = struct.unpack_from("=I76xqI4xqI", answer)
    return float(born + born_nanoseconds / 1e9 if known & BIRTH else changed + changed_nanoseconds / 1e9)


def change_of(path: str) -> float:
    """When a plain file, or a link, last changed in any way."""
    with contextlib.suppress(OSError):
        about = os.lstat(path)
        return about.st_ctime if stat.S_ISREG(about.st_mode) or stat.S_ISLNK(about.st_mode) else 0
    return 0


def start_of(pid: int) -> float:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat") as file:
        since_boot = int(file.read().rpartition(")")[2].split()[19]) / os.sysconf("SC_CLK_TCK")
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + since_boot
    return 0


def probe(_args: Any, emit: Any) -> list[dict[str, Any]]:
    import list_sockets

    with open(BEFORE) as file:
        before = json.load(file)
    old_paths, old_accounts = set(before["paths"]), set(before["accounts"])
    now = all_paths()
    paths = [path for path in now if path not in old_paths][:MAX_TOLD]
    changes = [(path, change_of(path)) for path in now if path in old_paths]
    accounts_changed = max(os.stat(path).st_mtime for path in ("/etc/passwd", "/etc/group"))
    servers = [one for one in list_sockets.probe(None, emit) if one["protocol"] == "tcp" and one["pids"]]
    made = [
        *(("path", path, birth_of(path)) for path in paths),
        *[("change", path, at) for path, at in changes if at > before["time"]][:MAX_TOLD],
        *(("account", name, accounts_changed) for name in sorted(set(accounts()) - old_accounts)),
        *(("port", str(one["port"]), min(map(start_of, one["pids"]))) for one in servers),
    ]
    return [
        {"kind": kind, "name": name, "time": at} for kind, name, at in made if kind != "port" or at > before["time"]
    ]


if __name__ == "__main__" and not os.path.exists(BEFORE):
    with open(BEFORE, "w") as notes:
        json.dump({"time": time.time(), "paths": all_paths(), "accounts": accounts()}, notes)
