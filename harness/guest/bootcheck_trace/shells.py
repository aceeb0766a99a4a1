"""Sees what a shell does without starting a process, by stopping it at its system calls. Nothing in it is changed."""

from __future__ import annotations

import collections
import os
import re
import stat
import time
from typing import Hashable

from . import programs, ptrace
from .tree import Process, Tree

MAX_TEXT_BYTES = 256 << 10
# bash reads a pipe byte by byte, and each costs two stops.
MAX_STREAMED_BYTES = 32 << 10
MAX_WRITE_BYTES = 1000
# A stop costs some 20 microseconds. A line that uses up its stops runs on unwatched, until it has had a rest.
STOPS_OF_A_LINE = 2000
REST_SECONDS = 0.1
STOPS_OF_A_SCRIPT = 200_000
# How bash and dash begin what they say themselves, in any language: their name, and a line number.
COMPLAINT = re.compile(r"[^\s+:][^\s:]*: (?:\S+: )?(?:[^\s:]+ )?\d+: (?!warning: | *\d+ [A-Z])")
VALUED_OPTION = re.compile(r"[-+][a-zA-Z]*[oO]|--rcfile|--init-file")


class Shell:
    """A shell that runs a script of this boot. Its subshells share this."""

    def __init__(self, process: Process, key: Hashable, addresses: list[int | None], stream: str) -> None:
        self.process = process
        # Shells that run the same script share their stops, and their room in the record.
        self.key = key
        self.line_address, self.status_address = addresses
        # The pipe from which it reads its script, if it does.
        self.stream = stream
        self.streamed = bytearray()
        self.streamed_bytes = 0
        self.files: set[str] = set()

    def line_of(self, pid: int) -> int | None:
        line = ptrace.request(ptrace.PEEK, pid, self.line_address, 0) & 0xFFFFFFFF if self.line_address else 0
        return line if 0 < line < 1 << 30 else None

    def status_of(self, pid: int) -> int | None:
        """Its `$?`."""
        status = ptrace.request(ptrace.PEEK, pid, self.status_address, 0) & 0xFFFFFFFF if self.status_address else 256
        return status if status < 256 else None


def script_argument(args: list[str]) -> tuple[str, str]:
    """`code` and the text, `file` and the path, or `input`."""
    flags = ""
    rest = iter(args[1:])
    for word in rest:
        if not word.startswith(("-", "+")):
            return ("code", word) if "c" in flags else ("input", "") if "s" in flags else ("file", word)
        flags += "" if word.startswith("--") else word
        if VALUED_OPTION.fullmatch(word):
            next(rest, None)
    return "input", ""


class ShellWatcher:
    def __init__(self, tree: Tree, since: float, users_lines: set[str]) -> None:
        self.tree = tree
        # An older file came with the image or a package, and is not the user's.
        self.since = since
        self.users_lines = users_lines
        self.stops_of_lines: dict[Hashable, tuple[int, float]] = {}
        self.stops_of_scripts: collections.Counter[Hashable] = collections.Counter()
        self.blind: set[Hashable] = set()
        # The buffer of each read of a script that is under way.
        self.reading: dict[int, int] = {}
        self.unfinished: dict[int, bytes] = {}

    def adopt(self, process: Process, program: str, args: list[str]) -> None:
        """Watches a shell that has just started, if its script can be the user's."""
        kind, given = script_argument(args)
        path = os.path.join(f"/proc/{process.pid}/cwd", given) if kind == "file" else f"/proc/{process.pid}/fd/0"
        path = re.sub(r"^/(?:dev|proc/self)/fd/", f"/proc/{process.pid}/fd/", path.replace("/dev/stdin", "/dev/fd/0"))
        stream = "" if kind == "code" else stream_at(path)
        text = given if kind == "code" else "" if stream else self.new_text(path, "name" in process.fields)
        if text is None:
            return
        # Each `sh -c` of a `make` is another text, and together they must not cost more than one script.
        key = os.path.realpath(path) if kind == "file" and not stream else (process.place,)
        process.shell = Shell(process, key, programs.addresses_in(process.pid, program), stream)
        process.shell.files.add(str(key))
        process.at_line = None
        process.fields.update(script=given if kind == "file" else "", text=text)
        self.spend(process, process.shell, 0)

    def new_text(self, path: str, is_user_data: bool = False) -> str | None:
        try:
            about = os.stat(path)
        except OSError:
            return None
        # The clock can be set back during a boot.
        is_new = stat.S_ISREG(about.st_mode) and (is_user_data or about.st_mtime >= self.since)
        # A longer one is an archive behind a script.
        return ptrace.read(path, MAX_TEXT_BYTES).partition(b"\0")[0].decode(errors="replace") if is_new else None

    def spend(self, process: Process, shell: Shell, stops: int) -> None:
        """Decides whether the shell goes on stopping at its system calls."""
        now = time.monotonic()
        used, last_used = self.stops_of_lines.get((shell.key, process.at_line), (0, now))
        used = stops + (used if now - last_used < REST_SECONDS else 0)
        self.stops_of_lines[shell.key, process.at_line] = used, now
        self.stops_of_scripts[shell.key] += stops
        was_stopping = process.is_stopping
        process.is_stopping = used < STOPS_OF_A_LINE and self.stops_of_scripts[shell.key] < STOPS_OF_A_SCRIPT
        if was_stopping and not process.is_stopping and shell.key not in self.blind:
            self.blind.add(shell.key)
            self.tree.tell(process, "success", "blind", line=process.at_line)

    def at_call(self, process: Process, call: tuple[int, ...]) -> None:
        """Takes note of a system call's start or end."""
        shell, pid = process.shell, process.pid
        if not shell:
            return
        if call[0] != ptrace.ENTERING:
            if pid in self.reading and call[1] > 0:
                shell.streamed += ptrace.memory(pid, self.reading[pid], call[1])
                shell.streamed_bytes += call[1]
            self.reading.pop(pid, None)
            return
        _, number, descriptor, buffer, length = call
        name = ptrace.CALL_NAMES.get(number)
        if name == "read" and self.at_read(process, shell, descriptor):
            self.reading[pid] = buffer
            return
        process.at_line = shell.line_of(pid)
        if name in ("write", "exec"):
            process.last_status = shell.status_of(pid)
        if name == "write" and descriptor in (1, 2):
            self.at_write(process, shell, descriptor, ptrace.memory(pid, buffer, min(length, MAX_WRITE_BYTES)))
        self.spend(process, shell, 2)

    def at_read(self, process: Process, shell: Shell, descriptor: int) -> bool:
        """Records a file that the shell sources. True where it reads its own script from a pipe."""
        if descriptor == 0 and not shell.stream:
            return False
        target = ptrace.link(process.pid, f"fd/{descriptor}")
        if target == shell.stream:
            return shell.streamed_bytes < MAX_STREAMED_BYTES
        if descriptor > 2 and target.startswith("/") and target not in shell.files:
            shell.files.add(target)
            text = self.new_text(f"/proc/{process.pid}/fd/{descriptor}")
            # Any other file may be one of secrets.
            is_users = text and not self.users_lines.isdisjoint(map(str.strip, text.split("\n")))
            if is_users and self.tree.admits("success", ("read", shell.key, target)):
                self.tree.tell(shell.process, "success", "read", path=target, text=text)
        return False

    def flush_stream(self, process: Process) -> None:
        shell = process.shell
        if shell and shell.streamed:
            self.tree.tell(shell.process, "success", "read", text=shell.streamed.decode(errors="replace"))
            shell.streamed.clear()

    def at_write(self, process: Process, shell: Shell, descriptor: int, content: bytes) -> None:
        pid, line = process.pid, process.at_line
        if descriptor == 2:
            # dash writes one message in three pieces.
            content = self.unfinished.pop(pid, b"") + content
            if not content.endswith(b"\n") and len(content) < MAX_WRITE_BYTES:
                self.unfinished[pid] = content
                return
        text = content[:MAX_WRITE_BYTES].decode(errors="replace")
        target = ptrace.link(pid, f"fd/{descriptor}")
        # What goes into a file or to another command is data, and is not kept.
        is_shown = target in (ptrace.link(pid, "fd/2"), process.output and process.output.target)
        if descriptor == 2 and COMPLAINT.match(text):
            if self.tree.admits("failure", (shell.key, line)):
                self.tree.tell(process, "failure", "complaint", line=line, output=text)
            return
        if self.tree.admits("output", (shell.key, line, descriptor)):
            event = "print" if descriptor == 1 else "xtrace"
            self.tree.tell(
                process, "output", event, line=line, output=text if is_shown else None, statusBefore=process.last_status
            )

    def at_fork(self, process: Process, shell: Shell) -> None:
        process.at_line, process.last_status = shell.line_of(process.pid), shell.status_of(process.pid)
        self.spend(process, shell, 0)
        self.flush_stream(process)

    def forget(self, process: Process) -> None:
        self.flush_stream(process)
        self.unfinished.pop(process.pid, None)
        self.reading.pop(process.pid, None)


def stream_at(path: str) -> str:
    try:
        about = os.stat(path)
    except OSError:
        return ""
    return f"pipe:[{about.st_ino}]" if stat.S_ISFIFO(about.st_mode) else ""
