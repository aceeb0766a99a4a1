"""Waits for the boot to end, telling what runs meanwhile, and then gathers its facts.

`cloud-init status --wait` alone will not do: it returns early on a failing boot and just before a reboot, waits for
ever on a cloud-init that died, and notices the end up to half a second late.
"""

from __future__ import annotations

import os
import re
import threading
import time
from typing import Any, Callable

import boot_shutdown as shutdown
import boot_system as system
from boot_facts import gather
from boot_jobs import has_young_job
from boot_status import Status
from boot_steps import is_step_running
from boot_units import unsettled_service
from pace import PACE

Emit = Callable[[Any], None]
POLL_SECONDS = 0.02
REPORT_SECONDS = 0.2
HEARTBEAT_SECONDS = 1.0
MAX_FOLLOWED_BYTES = 128 << 10
EVENT = re.compile(r"\[DEBUG\]: (start|finish): ([^:\s]+):")


class Reporter(threading.Thread):
    """Its events are the heartbeat too, by which the host tells a long wait from a dead connection."""

    def __init__(self, emit: Emit, follow_from: int | None) -> None:
        super().__init__(daemon=True)
        self.emit = emit
        self.offset = follow_from
        self.finished = threading.Event()
        self.awaited: str | None = None

    def run(self) -> None:
        sent: dict[str, Any] = {}
        sent_at = 0.0
        while True:
            is_last = self.finished.is_set()
            event = {**self.activity(), **self.new_output()}
            if event != sent or time.monotonic() - sent_at > HEARTBEAT_SECONDS:
                try:
                    self.emit(event)
                except OSError:
                    os._exit(1)
                sent, sent_at = event, time.monotonic()
            if is_last:
                return
            self.finished.wait(REPORT_SECONDS * PACE["slowness"])

    def activity(self) -> dict[str, Any]:
        event, step = [("", ""), *EVENT.findall(system.read_tail(system.CLOUD_INIT_LOG, 16_384))][-1]
        running = system.running_command()
        # A command that a reboot ended has no record of its end.
        args = running.get("args", []) if os.path.exists(f"/proc/{running.get('pid')}") else []
        command = " ".join(map(str, args)).partition("\n")[0]
        return {"step": step if event == "start" else None, "command": self.awaited or command or None}

    def new_output(self) -> dict[str, Any]:
        size = system.size_of(system.OUTPUT_LOG)
        if self.offset is None or size == self.offset:
            return {}
        start = max(self.offset if size > self.offset else 0, size - MAX_FOLLOWED_BYTES)
        content = system.read_bytes(system.OUTPUT_LOG, size - start, start) or b""
        content = content[: content.rfind(b"\n") + 1]
        if not content:
            return {}
        end = start + len(content)
        if start > self.offset:
            content = content.partition(b"\n")[2]
            content = b"[bootcheck: %d bytes of output skipped]\n" % (end - len(content) - self.offset) + content
        self.offset = end
        return {"output": content.decode(errors="replace"), "offset": end}


def is_idle() -> bool:
    """Whether systemd will run no more of cloud-init: it is disabled, absent or dead, or the boot has failed."""
    if os.path.lexists("/run/systemd/units/invocation:emergency.service"):
        return True
    jobs = system.jobs()
    if jobs is None:
        return False
    if not any(job["unit"].startswith(("cloud-init", "cloud-config", "cloud-final")) for job in jobs):
        return True
    # Where one process runs all stages, their units wait for it even when it is dead.
    return system.unit_properties(["cloud-init-main.service"], "ActiveState") == [{"ActiveState": "failed"}]


def await_end(until: float, status: Status) -> bool:
    """Whether cloud-init has ended by then, and any step of a deployment."""
    while is_step_running():
        if time.monotonic() >= until:
            return False
        time.sleep(POLL_SECONDS * PACE["slowness"])
    next_look = time.monotonic() + 1
    was_idle = False
    while not os.path.exists(system.RESULT):
        now = time.monotonic()
        if now >= until:
            return False
        # From here on cloud-init keeps one core busy, and leaves the others free. A slow guest has none to spare.
        if PACE["slowness"] == 1 and os.path.exists("/run/cloud-init/instance-data.json"):
            status.load()
        if now >= next_look:
            idle = is_idle()
            if idle and was_idle:
                return True
            was_idle = idle
            next_look = now + (0.3 if idle else max(PACE["slowness"], 30 * (time.monotonic() - now)))
        # A slow guest needs its processor for the boot.
        time.sleep(POLL_SECONDS * PACE["slowness"])
    return True


def awaited(settle: float) -> str | None:
    """What has yet to show that it stays up."""
    name = unsettled_service(settle) or ("a background job" if has_young_job(settle) else None)
    return name and f"waiting for {name} to settle"


def watch(args: dict[str, Any], reporter: Reporter) -> dict[str, Any]:
    until = time.monotonic() + args["seconds"]
    deadline = time.monotonic() + args["secondsLeft"]
    status = Status()
    settle = args["settleSeconds"]
    is_last = until >= deadline - 0.01
    while await_end(until, status):
        is_over = time.monotonic() >= until
        reporter.awaited = None if is_last and is_over else awaited(settle)
        # In this order, so that a shutdown cannot slip from one state into the next unseen.
        is_prepared = shutdown.is_being_prepared(args["scriptsShutDown"])
        due_in = shutdown.scheduled_in()
        going = shutdown.under_way()
        if going in ("reboot", "poweroff"):
            return {"state": going}
        stays_up = not is_prepared and not going and (due_in is None or time.monotonic() + due_in > deadline)
        if stays_up and not reporter.awaited:
            system.TIMED_OUT.clear()
            facts = gather(status, is_running=False, settle=settle, is_last=not args["stepsFollow"])
            # A systemd that was too busy to list its failed units is asked again.
            if shutdown.under_way() is None and "systemctl" not in system.TIMED_OUT:
                return {"state": "ended", "facts": facts, "shutdownIn": due_in}
        if is_over:
            break
        time.sleep(0.2)
    return {"state": "running", "facts": gather(status, is_running=True, settle=settle) if is_last else None}


def probe(args: dict[str, Any], emit: Emit) -> dict[str, Any]:
    clock = time.time()
    reporter = Reporter(emit, args.get("followFrom"))
    reporter.start()
    try:
        return {**watch(args, reporter), "clock": clock, "now": time.time()}
    finally:
        reporter.finished.set()
        reporter.join()
