"""Readies a boot that guest/units/hold-boot.sh holds to begin again at cloud-init's first stage, with the overlay."""

from __future__ import annotations

import fcntl
import glob
import os
import shlex
import shutil
import subprocess
import time
from typing import Any, Callable

from unpack import has_cloud_init_ended, require_cloud_init, systemctl, wait_until, write_files

SCRATCH = "/run/bootcheck"
GATE = SCRATCH + "/gate"
NEXT_STEPS = SCRATCH + "/next-steps"
# Newer versions run all stages in the process of this unit.
MAIN = "cloud-init-main.service"
STAGES = ["cloud-init-local.service", "cloud-init-network.service", "cloud-init.service"]
# `cloud-init clean` takes as long to load as a stage does, and would take an image's own scripts too.
MEMORY = ["/var/lib/cloud/" + name for name in ("data", "instance", "instances", "seed/*", "sem")]
MEMORY += ["/var/log/cloud-init*.log", "/run/cloud-init/sem"]
# What ds-identify found is among these, so it looks again when systemd reloads.
MEMORY += ["/run/cloud-init/*.*", "/run/cloud-init/.[!.]*", "/run/cloud-init/cloud-id*"]


def wait_for_gate() -> None:
    next_look = asking = 0.0
    while not os.path.exists(GATE):
        asked_at = time.monotonic()
        if asked_at >= next_look:
            if has_cloud_init_ended():
                status = subprocess.run(["cloud-init", "status", "--long"], capture_output=True, text=True).stdout
                raise RuntimeError("cloud-init did not run the wrapper. Its status: " + " ".join(status.split())[:1500])
            # Where asking is slow, it must leave most of the processor to the boot.
            asking = time.monotonic() - asked_at
            next_look = asked_at + max(3, 20 * asking)
        time.sleep(min(max(0.02, asking), 2))


def has_wrapper_ended() -> bool:
    *stages, main = systemctl("is-active", *STAGES, MAIN).split()
    if "activating" in stages:
        return False
    if main == "active":
        # systemd takes this end for a clean one. On SIGTERM cloud-init exits 1.
        systemctl("kill", "--signal=HUP", "--kill-who=main", MAIN)
    return main not in ("active", "deactivating")


def forget_wrapper() -> None:
    for path in {found for pattern in MEMORY for found in glob.glob(pattern)}:
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.remove(path)


def started_too_soon(units: list[str]) -> list[str]:
    """Those of these units that run, and all that runs although it comes after them, such as the network."""
    listing = systemctl("list-units", "--state=active,activating", "--no-legend", "--plain", "--full")
    running = {line.split()[0] for line in listing.splitlines()}
    seen, wave = set(units), units
    while wave:
        # A socket would start its service again at once.
        later = shlex.split(systemctl("show", "--property=Before,TriggeredBy", "--value", "--", *wave))
        wave = sorted(running.intersection(later) - seen)
        seen.update(wave)
    return sorted(seen & running)


def leave_next_steps(again: list[str]) -> None:
    """The gate takes them, since they end a login that this probe may have come by."""
    # A target cannot be asked for, and returns with what wants it.
    wanted = [unit for unit in again if not unit.endswith(".target")]
    steps = [
        ["systemctl", "stop", "--", "bootcheck-wrapper-*.service"],
        ["rm", "-r", SCRATCH],
        ["systemctl", "stop", "--", *again],
        ["systemctl", "start", "--no-block", "--", "default.target", *wanted],
    ]
    with open(NEXT_STEPS, "w") as file:
        file.write("cd /\n" + "".join(shlex.join(step) + "\n" for step in steps))


def probe(args: dict[str, str], emit: Callable[[Any], None]) -> None:
    """Asking twice does no harm."""
    require_cloud_init()
    wait_for_gate()
    # A try whose connection was cut may still be at work.
    with open(SCRATCH + "/lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.exists(NEXT_STEPS):
            return
        wait_until(has_wrapper_ended)
        forget_wrapper()
        paths = write_files(args["bundle"])
        subprocess.run(["systemctl", "daemon-reload"], check=True)
        added = [os.path.basename(path) for path in paths if path.endswith(".service")]
        leave_next_steps(started_too_soon([*STAGES, *added]))
