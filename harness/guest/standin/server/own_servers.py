"""The servers of the config's global `DNS=`, in whose place systemd-resolved asks the stand-in."""

from __future__ import annotations

import glob
import os
import re
import time
from contextlib import suppress

from .namespace import LIBC

ROOTS = ("/usr/lib/systemd", "/usr/local/lib/systemd", "/run/systemd", "/etc/systemd")
OURS = "/run/systemd/resolved.conf.d/zz-bootcheck.conf"
IN_OPEN = 0x20
# An address, with any port, interface and name.
SERVER = re.compile(r"(?:([\d.]+)|\[(.+)\])(?::(\d{1,4}|[1-5]\d{4}))?(?:[%#].*)?|([\da-fA-F:.]+)(?:[%#].*)?")


def read_servers(roots: tuple[str, ...] = ROOTS) -> list[tuple[str, int]]:
    """Of files with one name, that of the last root counts."""
    drop_ins = {os.path.basename(path): path for root in roots for path in glob.glob(f"{root}/resolved.conf.d/*.conf")}
    main = [path for root in roots for path in glob.glob(f"{root}/resolved.conf")][-1:]
    words: list[str] = []
    for path in [*main, *(path for _, path in sorted(drop_ins.items()) if path != OURS)]:
        with suppress(OSError), open(path, errors="replace") as file:
            sections = re.findall(r"(?ms)^\s*\[Resolve\](.*?)(?=^\s*\[|\Z)", file.read())
            for value in re.findall(r"(?m)^[ \t]*DNS[ \t]*=(.*)", "".join(sections)):
                words = words + value.split() if value.strip() else []
    found = filter(None, map(SERVER.fullmatch, words))
    return [(each[1] or each[2] or each[4], int(each[3] or 53)) for each in found]


def follow_servers(servers: list[tuple[str, int]]) -> None:
    """Keeps the list as systemd-resolved would have it: that opens our file whenever it reads its settings."""
    events = LIBC.inotify_init1(os.O_CLOEXEC)
    # The guard writes the file while the stand-in starts.
    while LIBC.inotify_add_watch(events, OURS.encode(), IN_OPEN) < 0:
        time.sleep(0.5)
    while True:
        servers[:] = read_servers()
        os.read(events, 1 << 16)
