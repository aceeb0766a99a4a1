"""What the follower must know of a program's file: whether it traces, and where a shell keeps its line and its `$?`."""

from __future__ import annotations

import functools
import os
import select
import stat
import struct
import subprocess

from . import ptrace

SHELLS = ("sh", "dash", "bash")
START_OF_DATA, END_OF_DATA = 42, 43
MAX_VARIABLES_BYTES = 1 << 20
MAX_PROBE_SECONDS = 10
DYNAMIC_SYMBOLS = 11
# It waits in a `for` in a function, where the lines of the parser, of the last command and within the function differ.
PROBE = "{before}f() {{\n{inside}for a in $(echo >&2; read a); do :; done\n{after}}}\n{failure}\nf\n"
# A line and a status, with a command that fails so. Each kind of command leaves its status in another variable too.
PROBED = ((1234, 91, "g() { return 91; }; g"), (2345, 113, "(exit 113)"))


@functools.lru_cache(maxsize=1024)
def wants_to_trace(program: str) -> bool:
    """Whether it imports `ptrace`, as gdb and strace do. A process can have only one tracer."""
    header = ptrace.read(program, 64)
    # sudo imports it too, for a setting that is off unless asked for.
    if not header.startswith(b"\x7fELF\x02\x01") or os.stat(program).st_mode & stat.S_ISUID:
        return False
    table, count = struct.unpack_from("40xQ12xH", header)
    listed = ptrace.read(program, 64 * count, table)
    sections = list(struct.iter_unpack("4xI16xQQI20x", listed)) if len(listed) == 64 * count else []
    names = [sections[link] for kind, _, _, link in sections if kind == DYNAMIC_SYMBOLS and link < count]
    return any(b"\0ptrace\0" in ptrace.read(program, min(size, 1 << 24), start) for _, start, size, _ in names)


def is_shell(program: str) -> bool:
    return program.rpartition("/")[2] in SHELLS


def addresses_in(pid: int, program: str) -> list[int | None]:
    """Where this shell process keeps the number of the line that it is running, and its last status."""
    try:
        offsets, start = offsets_in(program, os.stat(program).st_ino), int(ptrace.stat(pid)[START_OF_DATA])
        return [None if offset is None else start + offset for offset in offsets]
    except (OSError, IndexError):
        return [None, None]


@functools.lru_cache(maxsize=16)
def offsets_in(shell: str, _inode: int) -> list[int | None]:
    """Each build has them elsewhere, and dash has no symbols. So the shell is run at known lines, and searched."""
    lines, statuses = [], []
    for line, status, failure in PROBED:
        memory = variables_at(shell, line, failure)
        lines.append(offsets_holding(memory, line))
        statuses.append(offsets_holding(memory, status))
    return [min(set.intersection(*found), default=None) for found in (lines, statuses)]


def variables_at(shell: str, line: int, failure: str) -> bytes:
    code = PROBE.format(before="\n" * 100, inside="\n" * (line - 102), after="\n" * 50, failure=failure)
    with subprocess.Popen([shell, "-c", code], stdin=subprocess.PIPE, stderr=subprocess.PIPE, env={}) as probe:
        select.select([probe.stderr or 2], [], [], MAX_PROBE_SECONDS)
        start, end = (int(ptrace.stat(probe.pid)[index]) for index in (START_OF_DATA, END_OF_DATA))
        # The read ends early, where the variables do.
        return ptrace.read(f"/proc/{probe.pid}/mem", end - start + MAX_VARIABLES_BYTES, start)


def offsets_holding(memory: bytes, number: int) -> set[int]:
    wanted = struct.pack("i", number)
    offsets = set()
    at = memory.find(wanted)
    while at >= 0:
        offsets.add(at)
        at = memory.find(wanted, at + 1)
    return offsets
