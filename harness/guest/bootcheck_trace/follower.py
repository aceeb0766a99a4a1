"""Answers each stop of each followed process, and has the tree record what happened."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import time
from typing import Any, NamedTuple

from . import ptrace
from .paths import PathWatcher
from .pause import Pause
from .ptrace import CONTINUE, request
from .refusals import RefusalWatcher
from .shells import ShellWatcher
from .starts import Starts
from .tree import Process, Tree

WAIT = os.WEXITED | os.WSTOPPED | os.WNOWAIT | ptrace.ANY_TASK
STOP_SIGNALS = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
CHILD_ENDED = int(signal.SIGCHLD)
FIRST_STOP = ptrace.STOP << 8 | signal.SIGTRAP
AT_EXEC = ptrace.EXEC << 8 | signal.SIGTRAP
TICK_SECONDS = 1
# About a millisecond. With one processor, polling would only be in the way.
POLLS_OF_A_ROUTINE = 1500 if len(os.sched_getaffinity(0)) > 1 else 0
# A program that outlives what started it by this much is a service, and so is one that systemd has started.
SERVICE_SECONDS = 12


class Routine(NamedTuple):
    """A process of a line that has run very often. It costs next to nothing, unless it fails, forks or lasts."""

    id: int
    parent: Process
    line: int | None
    start: float


class Follower:
    def __init__(self, tree: Tree, pid: int, plan: dict[str, Any], since: float) -> None:
        self.tree = tree
        self.shells = ShellWatcher(tree, since, set(plan["lines"]))
        # Only a step of a deployment has a name, and only for its races does it matter what is read.
        self.paths = PathWatcher(tree, plan["name"] is not None)
        self.pause = Pause(plan.get("pause"))
        self.refusals = RefusalWatcher(tree, plan["unwatched"])
        self.starts = Starts(tree, self.shells, self.refusals, self.pause, plan)
        # By the id of each thread.
        self.alive = {pid: Process(0, pid, None, None)}
        self.routine: dict[int, Routine] = {}
        self.has_program: set[int] = set()
        # New tasks that stopped before their parent had told of them, and when.
        self.unclaimed: dict[int, float] = {}
        # Tasks that are held until a program of ours has ended, by its id.
        self.held: dict[int, int] = {}
        self.is_waiting = False
        self.polls_left = 0

    def follow_units(self) -> None:
        """An earlier follower of this boot may have systemd already."""
        with contextlib.suppress(OSError):
            ptrace.seize(1)
            self.alive[1] = Process(0, 1, None, None)
            self.alive[1].is_on_trial = True

    def follow(self) -> None:
        signal.signal(signal.SIGALRM, lambda *_: self.tick() if self.is_waiting else None)
        signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
        while True:
            self.is_waiting = True
            try:
                # An ended process keeps its entry in /proc, and its parent waits, until we have looked at it.
                pid, _, _, status, code = self.next_stop() or (0, 0, 0, 0, 0)
            except ChildProcessError:
                return
            self.is_waiting = False
            if code != os.CLD_TRAPPED:
                self.at_end(pid, *((status, None) if code == os.CLD_EXITED else (128 + status, status)))
            elif pid in self.routine and status in (FIRST_STOP, AT_EXEC):
                request(CONTINUE, pid, 0, 0)
                if status == AT_EXEC:
                    self.has_program.add(pid)
            elif status == CHILD_ENDED and pid in self.alive:
                self.resume(pid, status)
            else:
                self.at_stop(pid, status & 0xFF, status >> 8)

    def next_stop(self) -> os.waitid_result | None:
        """In a loop of short processes, going to sleep and being woken would be half of all that following costs."""
        while self.polls_left:
            self.polls_left -= 1
            stop = os.waitid(os.P_ALL, 0, WAIT | os.WNOHANG)
            if stop:
                return stop
            os.sched_yield()
        return os.waitid(os.P_ALL, 0, WAIT)

    def at_stop(self, pid: int, number: int, event: int) -> None:
        process = self.alive.get(pid) or self.take_up(pid)
        if process is None:
            os.waitpid(pid, ptrace.ANY_TASK)
            self.unclaimed[pid] = time.time()
        elif event in (ptrace.FORK, ptrace.VFORK, ptrace.CLONE):
            self.at_fork(pid, process, event)
        elif number == ptrace.AT_CALL:
            call = ptrace.system_call(pid)
            self.shells.at_call(process, call)
            self.paths.at_call(process, call)
            self.refusals.at_call(pid, process, call)
            self.go_on(pid, self.pause.at_call(process, call))
        elif event == ptrace.STOP and number in STOP_SIGNALS:
            request(ptrace.LISTEN, pid, 0, 0)
        elif event == ptrace.EXIT:
            # In a container, some kernels tell this only of a living process.
            process.bytes_written = ptrace.field(process.pid, "io", b"wchar")
            request(CONTINUE, pid, 0, 0)
        elif event == ptrace.EXEC:
            self.at_exec(process)
        else:
            if not event and (number == signal.SIGPIPE or (number in ENDING_SIGNALS and self.is_from_another(pid))):
                process.was_sent = number
            self.resume(pid, 0 if event else number)

    def take_up(self, pid: int) -> Process | None:
        """Makes a full process of a routine one."""
        routine = self.routine.pop(pid, None)
        if not routine:
            return None
        process = self.alive[pid] = Process(routine.id, pid, routine.parent, routine.line)
        process.start, process.is_stopping = routine.start, False
        if pid in self.has_program:
            self.has_program.remove(pid)
            self.starts.describe(process)
        return process

    def is_from_another(self, pid: int) -> bool:
        return self.alive.get(ptrace.sender(pid), self.alive[pid]) is not self.alive[pid]

    def resume(self, pid: int, number: int = 0) -> None:
        process = self.alive[pid]
        if process.is_service:
            self.let_go(pid, number)
        else:
            request(ptrace.TO_NEXT_CALL if process.is_stopping else CONTINUE, pid, 0, number)

    def go_on(self, pid: int, after: int | None) -> None:
        """At once, or when the process `after` has ended."""
        if after:
            os.waitpid(pid, ptrace.ANY_TASK | os.WNOHANG)
            self.held[after] = pid
        else:
            self.resume(pid)

    def let_go(self, pid: int, number: int = 0) -> None:
        if request(ptrace.DETACH, pid, 0, number) == 0:
            del self.alive[pid]

    def at_fork(self, pid: int, parent: Process, event: int) -> None:
        child, shell = ptrace.message(pid), parent.shell
        if shell:
            self.shells.at_fork(parent, shell)
        self.resume(pid)
        if event == ptrace.CLONE and os.path.exists(f"/proc/{parent.pid}/task/{child}"):
            self.alive[child] = parent
        elif shell and not parent.is_stopping and (shell.key, parent.at_line) in self.starts.busy:
            self.routine[child] = Routine(next(self.tree.record.ids), parent, parent.at_line, time.time())
            self.polls_left = POLLS_OF_A_ROUTINE
        elif child:
            self.alive[child] = Process(next(self.tree.record.ids), child, parent, parent.at_line if shell else None)
        if self.unclaimed.pop(child, None):
            self.resume(child) if child in self.alive else request(CONTINUE, child, 0, 0)

    def at_exec(self, process: Process) -> None:
        pid = process.pid
        # A thread that starts a program takes its process's id, and the kernel lets it go on only after a real wait.
        os.waitpid(pid, ptrace.ANY_TASK)
        thread = ptrace.message(pid)
        if thread != pid:
            self.alive.pop(thread, None)
        line, status = (process.at_line, process.last_status) if process.shell else (None, None)
        self.shells.forget(process)
        if process.is_written or process.fields:
            # The fork has done something of its own first, or a program starts another in its place.
            before, process = process, Process(next(self.tree.record.ids), pid, process, line)
            process.is_command = process.is_command or before.is_command
            self.alive[pid] = process
        process.line, process.status_before = line, status
        self.starts.describe(process)
        if process.fields.get("isLetGo"):
            self.make_way(process)
        else:
            self.go_on(pid, self.pause.at_program(process))

    def make_way(self, tracer: Process) -> None:
        """Lets go of a program that traces, and of the processes that its arguments name."""
        named = {int(number) for number in re.findall(r"\b\d+\b", " ".join(tracer.fields["args"]))} - {tracer.pid}
        for pid in [pid for pid, process in self.alive.items() if process.pid in named]:
            request(ptrace.INTERRUPT, pid, 0, 0)
            stop = os.waitid(os.P_PID, pid, WAIT)
            if stop and stop.si_code == os.CLD_TRAPPED:
                self.let_go(pid, stop.si_status if stop.si_status < ptrace.AT_CALL else 0)
        self.let_go(tracer.pid)

    def at_end(self, pid: int, status: int, number: int | None) -> None:
        routine = self.routine.get(pid)
        if routine and not status and not self.tree.has_failed_at(routine.parent, routine.line):
            os.waitpid(pid, ptrace.ANY_TASK)
            del self.routine[pid]
            self.has_program.discard(pid)
            return
        self.take_up(pid)
        process = self.alive.pop(pid, None)
        self.unclaimed.pop(pid, None)
        if process and process.pid == pid and process.parent:
            self.shells.forget(process)
            self.tree.finish(process, status, number)
        os.waitpid(pid, ptrace.ANY_TASK)
        if self.held.get(pid) in self.alive:
            self.resume(self.held.pop(pid))

    def tick(self) -> None:
        now = time.time()
        for pid in [pid for pid, stopped in self.unclaimed.items() if now - stopped > TICK_SECONDS]:
            # Its parent was killed as it forked.
            request(ptrace.DETACH, pid, 0, 0)
            del self.unclaimed[pid]
        for pid in [pid for pid, routine in self.routine.items() if now - routine.start > TICK_SECONDS]:
            self.take_up(pid)
        for process in self.alive.values():
            # It may be what a boot hangs in.
            if process.fields and now - process.start > TICK_SECONDS:
                self.tree.write(process, "success")
            starter = process.parent
            while starter and starter.pid == process.pid:
                starter = starter.parent
            alone_since = process.start if starter and starter.pid == 1 else starter and starter.end
            if alone_since and not process.shell and now - alone_since > SERVICE_SECONDS:
                process.is_service = True
