"""Runs `cloud-init status`, loaded ahead of time: its imports take ten times as long as its work."""

from __future__ import annotations

import shutil
import subprocess

from boot_system import ENVIRONMENT
from pace import PACE

# The subcommand's own entry spares the imports of all the others. Collecting garbage, meanwhile and at exit, would take
# longer than the work.
ON_CUE = """
import gc; gc.disable()
import cloudinit.cmd.status as status, os, sys
sys.argv[1:] = input().split()
try:
    status.main()
finally:
    sys.stdout.flush()
    os._exit(0)
"""


def find_cloud_init() -> str | None:
    return shutil.which("cloud-init", path=ENVIRONMENT["PATH"] + ":/usr/local/bin")


def spawn(*argv: str) -> subprocess.Popen[bytes] | None:
    try:
        return subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=ENVIRONMENT
        )
    except OSError:
        return None


def answer_of(process: subprocess.Popen[bytes] | None, cue: str = "") -> str | None:
    if process is None:
        return None
    try:
        answer = process.communicate(cue.encode(), timeout=2 * PACE["tool"])[0].decode(errors="replace")
    except subprocess.TimeoutExpired:
        process.kill()
        return None
    return answer if answer.rstrip().endswith("}") else None


class Status:
    def __init__(self) -> None:
        # It ends by itself when this process does.
        self.loaded: subprocess.Popen[bytes] | None = None

    def load(self) -> None:
        self.loaded = self.loaded or spawn("/usr/bin/python3", "-I", "-c", ON_CUE)

    def ask(self, has_ended: bool) -> str | None:
        program = find_cloud_init()
        if program is None:
            return None
        flags = [*(["--wait"] if has_ended else []), "--long", "--format", "json"]
        if has_ended:
            self.load()
        loaded, self.loaded = self.loaded, None
        # cloud-init may have a Python of its own.
        return answer_of(loaded, " ".join(flags) + "\n") or answer_of(spawn(program, "status", *flags))
