"""The kernel's side: ptrace, and what /proc says about a process."""

from __future__ import annotations

import ctypes
import os
import struct

PEEK, CONTINUE, DETACH, TO_NEXT_CALL = 2, 7, 17, 24
SET_OPTIONS = 0x4200
GET_MESSAGE, GET_SIGNAL, SEIZE, INTERRUPT, LISTEN, GET_CALL = 0x4201, 0x4202, 0x4206, 0x4207, 0x4208, 0x420E
FORK, VFORK, CLONE, EXEC, EXIT, STOP = 1, 2, 3, 4, 6, 128
AT_CALL = 0x85
ANY_TASK = 0x40000000
# Tell system calls from signals, and stop at forks, clones and execs. Without EXITKILL, all go on if we die.
OPTIONS = 0x1F
CALL_NAMES = {
    "x86_64": {0: "read", 1: "write", 2: "old open", 59: "exec", 257: "open"},
    "aarch64": {63: "read", 64: "write", 56: "open", 221: "exec"},
}.get(os.uname().machine, {})
ENTERING = 1
# The calls that open, look at or enter a path, each with the argument that holds it.
PATH_ARGUMENTS = {
    "x86_64": {2: 0, 4: 0, 6: 0, 21: 0, 80: 0, 89: 0, 257: 1, 262: 1, 267: 1, 269: 1, 332: 1, 439: 1},
    "aarch64": {48: 1, 49: 0, 56: 1, 78: 1, 79: 1, 291: 1, 439: 1},
}.get(os.uname().machine, {})
MAX_PATH_BYTES = 256

request = ctypes.CDLL(None, use_errno=True).ptrace
request.argtypes = [ctypes.c_long] * 4
request.restype = ctypes.c_long
ANSWER = ctypes.create_string_buffer(128)
ANSWER_AT = ctypes.addressof(ANSWER)


def seize(pid: int) -> None:
    if request(SEIZE, pid, 0, OPTIONS) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def stop_at_exit(pid: int, is_wanted: bool) -> None:
    request(SET_OPTIONS, pid, 0, OPTIONS | is_wanted << EXIT)


def message(pid: int) -> int:
    """The id of the new task at a fork, and the task's former id at an exec."""
    return int(struct.unpack_from("Q", ANSWER)[0]) if request(GET_MESSAGE, pid, 0, ANSWER_AT) == 0 else 0


def sender(pid: int) -> int:
    """The process that sent the signal at which this one has stopped, or 0 for the kernel."""
    request(GET_SIGNAL, pid, 0, ANSWER_AT)
    code, sent_by = struct.unpack_from("8xi4xi", ANSWER)
    return int(sent_by) if code <= 0 else 0


def system_call(pid: int) -> tuple[int, ...]:
    """`ENTERING`, the call's number and three arguments, or else another value and the call's result."""
    return struct.unpack_from("B23x4q", ANSWER) if request(GET_CALL, pid, 88, ANSWER_AT) > 0 else (0, 0, 0, 0, 0)


def memory(pid: int, start: int, length: int) -> bytes:
    """Not from /proc, which a script can close to us by setting Yama's strictest scope."""
    words = (request(PEEK, pid, at, 0) for at in range(start & ~7, start + length, 8))
    return b"".join(struct.pack("l", word) for word in words)[start & 7 :][:length]


def text_at(pid: int, address: int) -> str:
    text = b""
    while b"\0" not in text and len(text) < MAX_PATH_BYTES:
        text += memory(pid, address + len(text), 32)
    return text.partition(b"\0")[0].decode(errors="replace")


def read(path: str, most: int = 4096, start: int = 0) -> bytes:
    """Empty where it is gone: any process can be killed at any time."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return os.pread(descriptor, most, start)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def link(pid: int | str, name: str) -> str:
    try:
        return os.readlink(f"/proc/{pid}/{name}")
    except OSError:
        return ""


def field(pid: int, file: str, name: bytes) -> int:
    """The first number after `name` in a file such as /proc/PID/io."""
    words = read(f"/proc/{pid}/{file}").partition(name + b":")[2].split(None, 1)
    return int(words[0]) if words else 0


def user(pid: int) -> int:
    try:
        return os.stat(f"/proc/{pid}").st_uid
    except OSError:
        return 0


def stat(pid: int | str) -> list[bytes]:
    """The fields of /proc/PID/stat from the third, which is the state."""
    return read(f"/proc/{pid}/stat").rpartition(b") ")[2].split()
