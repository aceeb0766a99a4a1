"""Notes the paths that a shell uses itself, since a variable or the working folder hides them in its script."""

from __future__ import annotations

import os

from . import ptrace
from .tree import Process, Tree

NOT_STORED = ("/dev/", "/proc/", "/sys/")


class PathWatcher:
    def __init__(self, tree: Tree, wants_all: bool) -> None:
        self.tree = tree
        # Else only the files that are written.
        self.wants_all = wants_all
        # Of each call that is under way: its path, and whether it writes.
        self.entered: dict[int, tuple[str, bool]] = {}

    def at_call(self, process: Process, call: tuple[int, ...]) -> None:
        shell, pid, line = process.shell, process.pid, process.at_line
        path, writes = self.entered.pop(pid, ("", False))
        if not shell or not line:
            return
        if call[0] == ptrace.ENTERING:
            self.enter(pid, call[1], call[2:])
        elif path and call[1] >= 0 and self.tree.admits("path", (shell.key, line, writes)):
            self.tree.tell(shell.process, "path", "path", line=line, path=path, writes=writes or None)

    def enter(self, pid: int, number: int, args: tuple[int, ...]) -> None:
        index = ptrace.PATH_ARGUMENTS.get(number)
        if index is None:
            return
        writes = ptrace.CALL_NAMES.get(number) in ("open", "old open") and args[index + 1] & os.O_ACCMODE != os.O_RDONLY
        path = ptrace.text_at(pid, args[index]) if writes or self.wants_all else ""
        # bash looks at `.` of its own accord. Half of a path is none.
        if path not in ("", ".") and len(path.encode()) < ptrace.MAX_PATH_BYTES and not path.startswith(NOT_STORED):
            self.entered[pid] = (path if path[0] == "/" else os.path.join(ptrace.link(pid, "cwd"), path), writes)
