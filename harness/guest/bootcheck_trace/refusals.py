"""Notes what a container's kernel refuses a command, by stopping it at its first system calls."""

from __future__ import annotations

import collections
import errno
import os
import re
import struct
from typing import Hashable

from . import ptrace
from .tree import Process, Tree

# A stop costs some 20 microseconds, and a tool that talks to the kernel makes a few hundred.
# Limit: stops of one program, two for each system call, in which a refusal by a container is seen.
STOPS_OF_A_PROGRAM = 2400
STOPS_OF_A_LINE = 20_000
# Limit: such stops in one boot.
STOPS_OF_A_BOOT = 150_000

# Each call's number on x86_64 and on aarch64.
CALLS = {
    "mount": "165 40|166 39|428 428|429 429|430 430|431 431|432 432|179 60",
    "swap": "167 224|168 225",
    "module": "175 105|313 273|176 106|246 104|320 294",
    "clock": "164 170|227 112|159 171|305 266",
    "device": "133 -|259 33",
    "limit": "160 164|302 261|141 140|144 119",
    "control": "16 29|1 64|103 116|321 280",
    "netlink": "47 212",
}
COLUMN = {"x86_64": 0, "aarch64": 1}.get(os.uname().machine)
KERNELS_OWN = re.compile(r"/(proc/sys|sys|dev|boot|(usr/)?lib/modules)/")
DENIED = (errno.EPERM, errno.EACCES, errno.EROFS)
NETLINK, NETLINK_ERROR = 16, 2


def numbers_in(table: str) -> list[int]:
    rows = [row.split() for row in table.split("|")] if COLUMN is not None else []
    return [int(row[COLUMN or 0]) for row in rows if row[COLUMN or 0] != "-"]


KINDS = {number: kind for kind, table in CALLS.items() for number in numbers_in(table)}


class RefusalWatcher:
    def __init__(self, tree: Tree, unwatched: str) -> None:
        self.tree = tree
        self.is_on = os.path.exists("/run/systemd/container")
        # Programs that make many calls, and leave the kernel to others.
        self.unwatched = re.compile(unwatched)
        self.spent: collections.Counter[Hashable] = collections.Counter()
        self.entered: dict[int, tuple[int, ...]] = {}

    def adopt(self, process: Process, program: str) -> None:
        """Watches a program that has just started for a script, and is no watched shell."""
        process.is_unwatched |= self.unwatched.fullmatch(os.path.basename(program)) is not None
        if self.is_on and process.place and not process.is_unwatched and not program.endswith(("/sudo", "/su")):
            process.stops_left = STOPS_OF_A_PROGRAM
            self.spend(process)

    def spend(self, process: Process) -> None:
        process.stops_left -= 1
        self.spent[process.place] += 1
        self.spent[None] += 1
        has_room = self.spent[process.place] < STOPS_OF_A_LINE and self.spent[None] < STOPS_OF_A_BOOT
        process.is_stopping = process.stops_left > 0 and has_room
        process.has_outrun = not process.is_stopping

    def at_call(self, pid: int, process: Process, call: tuple[int, ...]) -> None:
        if not self.is_on:
            return
        if not process.shell:
            self.spend(process)
        if call[0] == ptrace.ENTERING:
            self.entered[pid] = call
            return
        entry = self.entered.pop(pid, None)
        if not entry or (call[1] >= 0 and KINDS.get(entry[1]) != "netlink"):
            return
        kind, code, path = refusal_in(pid, entry, -call[1])
        # What is denied to another user than root is denied in the cloud too.
        is_excuse = kind and (code == errno.ENOENT or ptrace.user(process.pid) == 0)
        if is_excuse and self.tree.admits("program's failure", (process.place, process.at_line, kind, path)):
            process.refusals = [*process.refusals[-19:], {"kind": kind, "error": os.strerror(code), "path": path}]
            if process.shell:
                self.tree.tell_refusals(process)


def refusal_in(pid: int, entry: tuple[int, ...], code: int) -> tuple[str | None, int, str]:
    """Its kind, if this end of a call is one; its error; and its path."""
    _, number, *args = entry
    kind = KINDS.get(number)
    if number in ptrace.PATH_ARGUMENTS and code in (*DENIED, errno.ENOENT):
        address = args[ptrace.PATH_ARGUMENTS[number]]
        if ptrace.memory(pid, address, 4) in (b"/pro", b"/sys", b"/dev", b"/boo", b"/lib", b"/usr"):
            is_library = ptrace.memory(pid, address, 12).startswith((b"/usr/s", b"/usr/lib/loc", b"/usr/local"))
            path = "" if is_library else ptrace.text_at(pid, address)
            return ("file" if KERNELS_OWN.match(path) else None), code, path
    if kind == "netlink":
        code = netlink_error(pid, args[1]) if code < 0 else 0
        return (kind if code in (errno.EPERM, errno.EOPNOTSUPP) else None), code, ""
    return (
        (
            kind
            if code in DENIED[:2] or (kind in ("mount", "module") and code in (errno.ENODEV, errno.ENOSYS))
            else None
        ),
        code,
        "",
    )


def netlink_error(pid: int, header: int) -> int:
    """The kernel refuses a link, a route or a filter in a message, and the call that reads it succeeds."""
    sender, pieces = struct.unpack("q8xq", ptrace.memory(pid, header, 24))
    if not sender or struct.unpack("H", ptrace.memory(pid, sender, 2))[0] != NETLINK:
        return 0
    (start,) = struct.unpack("q", ptrace.memory(pid, pieces, 8))
    kind, error = struct.unpack("4xH10xi", ptrace.memory(pid, start, 20)) if start else (0, 0)
    return int(-error) if kind == NETLINK_ERROR else 0
