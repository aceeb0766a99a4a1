"""Gathers all that a boot is judged by."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import os
import re
from typing import Any

import boot_system as system
from boot_jobs import end_following
from boot_logs import read_capped
from boot_status import Status, find_cloud_init
from boot_steps import step_outcomes
from boot_units import troubled_units

DISKS = ("/", "/var/log", "/var/lib/cloud/data", "/tmp")
FULL_BELOW_BYTES = 1 << 20
MAX_NAMES = 1000


def is_full(path: str) -> bool:
    try:
        disk = os.statvfs(path)
    except OSError:
        return False
    has_no_inodes = disk.f_files > 0 and disk.f_favail == 0
    return disk.f_blocks > 0 and (disk.f_bavail * disk.f_frsize < FULL_BELOW_BYTES or has_no_inodes)


def user_data_hash() -> str | None:
    content = system.read_bytes("/var/lib/cloud/instance/user-data.txt", 1 << 28)
    return None if content is None else hashlib.sha256(content).hexdigest()


def merged_user_data() -> dict[str, list[str]] | None:
    """cloud-init saves the config in one plain form, so no parser need be loaded."""
    config = system.read_text("/var/lib/cloud/instance/cloud-config.txt", 16 << 20)
    if config is None:
        return None
    # A part handler can only add to the config there.
    drop_ins = [system.read_text(path) or "" for path in new_files("/etc/cloud/cloud.cfg.d/*.cfg")]
    written = re.findall(r"(?m)^[- ] {1,3}path: (/.{1,1000})$", config)
    return {
        "keys": re.findall(r"(?m)^([\w-]{1,200}):", "\n".join([config, *drop_ins]))[:MAX_NAMES],
        "files": [*new_files("/var/lib/cloud/scripts/*/*"), *written][:MAX_NAMES],
    }


def new_files(pattern: str) -> list[str]:
    found = []
    for path in glob.glob(pattern):
        with contextlib.suppress(OSError):
            if os.lstat(path).st_mtime >= system.first_boot_began():
                found.append(path)
    return found


def running_output() -> str | None:
    """The end of the file that the running command prints to."""
    log = system.running_command().get("log")
    return system.read_tail(log, 4096) if isinstance(log, str) else None


def read_logs() -> dict[str, Any]:
    return {
        "trace": "".join(system.read_text(path, 16 << 20) or "" for path in system.TRACE_FILES),
        "network": system.read_text("/var/lib/bootcheck/network.jsonl", 4 << 20) or "",
        "steps": step_outcomes(),
        "runningOutput": running_output(),
        "log": read_capped(system.CLOUD_INIT_LOG, 8 << 20) or "",
        "output": read_capped(system.OUTPUT_LOG, 512 << 10) or "",
        "hookErrors": system.read_tail("/var/lib/bootcheck/hook-errors.log", 4096),
    }


def gather(status: Status, is_running: bool, settle: float, is_last: bool = True) -> dict[str, Any]:
    has_result = os.path.exists(system.RESULT)
    # A boot that is still running is caught at once, so that its processes and its logs tell of the same moment.
    moment = {"processes": system.processes()[-2000:], **read_logs(), "jobs": system.jobs() or []} if is_running else {}
    if is_last and not is_running:
        end_following()
    facts = {
        "installed": find_cloud_init() is not None,
        "hasPython": os.access("/usr/bin/python3", os.X_OK),
        "hasResult": has_result,
        "arch": os.uname().machine,
        "hostname": os.uname().nodename,
        "osRelease": system.read_text("/etc/os-release"),
        "userDataHash": user_data_hash(),
        "merged": merged_user_data(),
        "instances": system.names_in("/var/lib/cloud/instances"),
        "fullDisks": [path for path in DISKS if is_full(path)],
        "units": troubled_units(settle),
        "status": status.ask(has_result),
    }
    # Otherwise the logs come last, since cloud-init writes its closing lines after its result.
    return {**facts, **(moment or {"processes": [], "jobs": [], **read_logs()})}
