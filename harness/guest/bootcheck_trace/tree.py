"""The processes that are alive, and what is recorded of each."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any, Hashable

from . import ptrace
from .output import Output
from .record import Record

if TYPE_CHECKING:
    from .shells import Shell


class Process:
    """One program in one process, or a fork that has started none. An exec makes a new one."""

    def __init__(self, id: int, pid: int, parent: Process | None, line: int | None) -> None:
        self.id = id
        self.pid = pid
        self.parent = parent
        self.start = time.time()
        self.end: float | None = None
        # In the script of `parent`.
        self.line = line
        self.fields: dict[str, Any] = {}
        self.is_written = parent is None
        # Set while it is a watched shell, or a subshell of one.
        self.shell: Shell | None = parent.shell if parent else None
        # The line that a shell was last seen at.
        self.at_line = line
        # The `$?` that a shell was last seen with, and the one with which this began.
        self.last_status: int | None = parent.last_status if parent and parent.shell else None
        self.status_before = self.last_status
        # Which command of a script this is, or has been started by. None outside scripts.
        self.place: Hashable = parent.place if parent else None
        # A watched shell started it, perhaps through programs that only replaced themselves.
        self.is_command = self.shell is not None
        self.output: Output | None = parent.output if parent else None
        self.bytes_written: int | None = None
        # A signal from another followed process, or SIGPIPE.
        self.was_sent: int | None = None
        # It stops at each system call.
        self.is_stopping: bool = parent.is_stopping if parent else False
        self.stops_left: int = parent.stops_left if parent else 0
        # It has used them up, so a later refusal goes unseen.
        self.has_outrun: bool = parent.has_outrun if parent else False
        # It is under a program whose system calls are not worth their stops.
        self.is_unwatched: bool = parent.is_unwatched if parent else False
        # What the kernel has refused it, and is not yet recorded.
        self.refusals: list[dict[str, Any]] = []
        self.is_service: bool = parent.is_service if parent else False
        # systemd started it, and it has not yet turned out to be a script.
        self.is_on_trial: bool = parent.is_on_trial if parent else False
        if self.shell:
            self.place = (self.shell.key, line)

    def last_output(self) -> str | None:
        has_own = self.fields and (self.is_command or self.shell)
        return self.output.read(self.bytes_written) if self.output and has_own else None

    @property
    def share(self) -> str:
        return "success" if self.is_command else "program's own"


class Tree:
    def __init__(self, record: Record) -> None:
        self.record = record
        # The places at which the last command failed. A success there may be a retry that worked.
        self.failing: set[Hashable] = set()
        self.is_full = False

    def admits(self, share: str, kind: Hashable) -> bool:
        if share == "failure" and not self.is_full and not self.record.has_room(share):
            self.is_full = True
            self.record.write(share, "full", time=time.time())
        return self.record.admits(share, kind)

    def has_failed_at(self, shell: Process, line: int | None) -> bool:
        return shell.shell is not None and (shell.shell.key, line) in self.failing

    def write(self, process: Process, share: str) -> None:
        unwritten = []
        at: Process | None = process
        while at and not at.is_written and not at.is_on_trial:
            unwritten.append(at)
            at = at.parent
        for one in reversed(unwritten):
            one.is_written = True
            about = {"id": one.id, "parent": one.parent.id if one.parent else 0, "pid": one.pid, "line": one.line}
            self.record.write(share, "start", time=one.start, statusBefore=one.status_before, **about, **one.fields)

    def tell(self, process: Process, share: str, event: str, **fields: Any) -> None:
        """Records something that a shell did itself."""
        self.write(process, share)
        self.record.write(share, event, time=time.time(), id=next(self.record.ids), parent=process.id, **fields)

    def tell_refusals(self, process: Process) -> None:
        for refusal in process.refusals:
            self.tell(process, "program's failure", "refused", line=process.at_line, **refusal)
        process.refusals = []

    def finish(self, process: Process, status: int, signal: int | None) -> None:
        process.end = time.time()
        if process.is_on_trial:
            return
        share = "failure" if status and process.is_command else process.share
        is_told = bool(status) or (process.is_command and process.place in self.failing)
        if process.is_command and "args" in process.fields:
            (self.failing.add if status else self.failing.discard)(process.place)
        if not process.is_written and not (is_told and self.admits_end(process, status)):
            return
        self.write(process, share)
        if status:
            self.tell_refusals(process)
        self.record.write(
            share if status else "output",
            "end",
            time=process.end,
            id=process.id,
            status=status,
            signal=signal,
            wasSent=process.was_sent,
            hasOutrun=True
            if status and process.has_outrun and not ptrace.field(process.pid, "status", b"Uid")
            else None,
            line=process.at_line if process.shell and status else None,
            output=process.last_output() or None if status or self.record.has_room("output") else None,
        )

    def admits_end(self, process: Process, status: int) -> bool:
        # By its status and program too, so that one failure is not lost among a loop's many answers of "no".
        kind = (process.place, status, *process.fields.get("args", [])[:1])
        return self.admits("failure", kind) if process.is_command else self.admits("program's failure", kind)
