"""Gathers all that a boot is judged by."""

from __future__ import annotations

import glob
import hashlib
import os
import shutil
import subprocess
from typing import Any

import boot_system as system
from boot_logs import read_capped
from boot_units import await_young_services, failed_units

SCHEMA = "/usr/lib/python3*/*-packages/cloudinit/config/schemas/schema-cloud-config-v1.json"
DISKS = ("/", "/var/log", "/var/lib/cloud/data", "/tmp")
FULL_BELOW_BYTES = 1 << 20


def start_status(cloud_init: str | None, has_ended: bool) -> subprocess.Popen[bytes] | None:
    if cloud_init is None:
        return None
    argv = [cloud_init, "status", *(["--wait"] if has_ended else []), "--long", "--format", "json"]
    try:
        return subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=system.ENVIRONMENT
        )
    except OSError:
        return None


def finish_status(status: subprocess.Popen[bytes] | None) -> str | None:
    if status is None:
        return None
    try:
        return status.communicate(timeout=20)[0].decode(errors="replace")
    except subprocess.TimeoutExpired:
        status.kill()
        return None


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


def running_output() -> str | None:
    """What the command that is running has printed so far."""
    record = system.last_trace_record()
    if not record.get("log"):
        return None
    return system.read_tail(record["log"], 4096, record["offset"])


def gather(is_running: bool) -> dict[str, Any]:
    cloud_init = shutil.which("cloud-init", path=system.ENVIRONMENT["PATH"] + ":/usr/local/bin")
    has_result = os.path.exists(system.RESULT)
    status = start_status(cloud_init, has_result)
    if not is_running:
        await_young_services()
    facts = {
        "installed": cloud_init is not None,
        "hasPython": os.access("/usr/bin/python3", os.X_OK),
        "hasResult": has_result,
        "arch": os.uname().machine,
        "osRelease": system.read_text("/etc/os-release"),
        "userDataHash": user_data_hash(),
        "instances": system.names_in("/var/lib/cloud/instances"),
        "schema": next((system.read_text(path) for path in glob.glob(SCHEMA)), None),
        "fullDisks": [path for path in DISKS if is_full(path)],
        "units": failed_units(),
        "jobs": (system.jobs() or []) if is_running else [],
        "processes": system.processes()[-2000:] if is_running else [],
        "runningOutput": running_output(),
        "status": finish_status(status),
    }
    # The logs come last, since cloud-init writes its closing lines after its result.
    return {
        **facts,
        "log": read_capped(system.CLOUD_INIT_LOG, 8 << 20) or "",
        "output": read_capped(system.OUTPUT_LOG, 512 << 10) or "",
        "trace": "".join(system.read_text(path, 16 << 20) or "" for path in system.TRACE_FILES),
        "hookErrors": system.read_tail("/var/lib/bootcheck/hook-errors.log", 4096),
    }
