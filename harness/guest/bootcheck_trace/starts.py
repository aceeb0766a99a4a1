"""Takes note of a program that has just started."""

from __future__ import annotations

import hashlib
import os
import re
from typing import Any, Hashable

from . import programs, ptrace
from .output import Output
from .pause import Pause
from .refusals import RefusalWatcher
from .shells import ShellWatcher
from .tree import Process, Tree

USER_DATA = "/var/lib/cloud/instance/user-data.txt"
MAX_RECORDED_BYTES = 2000
MAX_READ_BYTES = 127 << 10
LEFT_OUT = "..."


class Starts:
    def __init__(
        self, tree: Tree, shells: ShellWatcher, refusals: RefusalWatcher, pause: Pause, plan: dict[str, Any]
    ) -> None:
        self.tree = tree
        self.shells = shells
        self.refusals = refusals
        self.pause = pause
        self.name: str | None = plan["name"]
        self.saved_script = re.compile(plan["saved"])
        # What can stand between systemd and a unit's script. The first two are its own.
        self.wrappers = {"systemd", "systemd-executor", *plan.get("unitWrappers", [])}
        # The lines that have run too often to record, but for those that start a shell or a tracer.
        self.busy: set[Hashable] = set()
        self.never_busy: set[Hashable] = set()

    def describe(self, process: Process) -> None:
        pid, fields = process.pid, process.fields
        process.shell, process.is_stopping, process.has_outrun = None, False, False
        args = arguments_of(pid)
        if process.is_on_trial:
            self.try_unit(process, args)
            return
        is_from_cloud_init = process.parent and not process.parent.parent
        path = self.name or next(filter(self.saved_script.fullmatch, args[:5]), None)
        if path and is_from_cloud_init:
            process.place, process.is_command = path, True
            fields.update(name=path, userDataHash=hash_of(USER_DATA))
        # cloud-init keeps some of its modules' arguments out of its log, such as a password's hash.
        fields["args"] = shorten(args) if process.place else args[:1]
        fields.update(user=ptrace.user(pid) or None, folder=ptrace.link(pid, "cwd") or None)

        program = ptrace.link(pid, "exe")
        is_shell = programs.is_shell(program) and process.place is not None
        if program and (process.is_command or is_shell):
            process.output = Output(pid, process.output)
            fields["log"] = process.output.sink.path or None
        if is_shell:
            self.shells.adopt(process, program, args)
            self.pause.at_shell(process)
        if not process.shell:
            self.refusals.adopt(process, program)
        # Each fork of a shell would inherit the stop, and pay for it.
        # With a terminal, sudo leaves its command to a child whose writing is never added to its own.
        is_counted = not (self.name and program.endswith("/sudo"))
        ptrace.stop_at_exit(pid, process.is_command and not process.shell and is_counted)
        if programs.wants_to_trace(program):
            fields["isLetGo"] = True
        if process.shell or "isLetGo" in fields:
            self.never_busy.add(process.place)
        # What finds no room now is still written if it fails, or lasts.
        if self.tree.admits(process.share, process.place):
            self.tree.write(process, process.share)
        elif process.place not in self.never_busy:
            self.busy.add(process.place)

    def try_unit(self, process: Process, args: list[str]) -> None:
        """Of what systemd starts, only a shell with a script of this boot is kept."""
        pid = process.pid
        program = ptrace.link(pid, "exe")
        if programs.is_shell(program):
            unit = ptrace.read(f"/proc/{pid}/cgroup").decode(errors="replace").strip().rpartition("/")[2]
            process.place = (unit,)
            self.shells.adopt(process, program, args)
            if process.shell:
                process.is_on_trial = False
                process.fields.update(unit=unit, args=shorten(args), user=ptrace.user(pid) or None)
                return
        process.is_service = os.path.basename(program) not in self.wrappers


def arguments_of(pid: int) -> list[str]:
    """Of a process that has ended, only the name is left."""
    args = ptrace.read(f"/proc/{pid}/cmdline", MAX_READ_BYTES).decode(errors="replace").split("\0")[:-1]
    return args or [ptrace.read(f"/proc/{pid}/comm").decode(errors="replace").strip(), LEFT_OUT]


def shorten(args: list[str]) -> list[str]:
    """Whole arguments only, since half of a secret may get past the masker."""
    room = MAX_RECORDED_BYTES
    for index, arg in enumerate(args):
        room -= len(arg) + 3
        if room < 0:
            return [*args[:index], LEFT_OUT]
    return args


def hash_of(path: str) -> str | None:
    """Taken now, since a script may remove the user-data to hide its secrets."""
    try:
        with open(path, "rb") as file:
            return hashlib.sha256(file.read()).hexdigest()
    except OSError:
        return None
