"""Lets Multipass, which knows no account but `ubuntu`, log in to the boot under test without helping that boot.

Usage: python3 -m login SECONDS early|late SSHD_SECONDS. Nothing but a key is added until cloud-init has ended
or SECONDS have passed, and with `late` not even that. sshd then has SSHD_SECONDS to listen.
"""

from __future__ import annotations

import os
import sys
import threading
import time

from .account import admit, admit_if_harmless, lift_nologin
from .firewall import is_turned_away, lift_ban, lift_rate_limit, open_port
from .network import is_cut_off, remember_network, restore_network
from .sshd import is_listening, policy_refusal, sshd_settings, start_spare_sshd
from .system import STATE, append, host_address, read, run

DEADLINE_FILE = STATE + "/deadline"
LOCK_OUT_FILE = "/run/bootcheck/locked-out"


def system_state() -> str:
    return run("systemctl", "is-system-running").strip()


def wait_for_end(deadline: float, early: bool) -> bool:
    """False if the time ran out first."""
    ticks, is_admitted = 0, False
    while not os.path.exists("/run/cloud-init/result.json"):
        if time.time() > deadline:
            return False
        remember_network()
        if ticks % 5 == 0:
            is_admitted = is_admitted or (early and admit_if_harmless())
        if is_admitted:
            lift_nologin()
        # cloud-init leaves no result when it is disabled or dies.
        if ticks % 20 == 19 and system_state() in ("running", "degraded"):
            if run("systemctl", "is-active", "cloud-final.service").strip() != "activating":
                break
        ticks += 1
        time.sleep(0.1)
    return True


def keep_lifting_nologin() -> None:
    while True:
        lift_nologin()
        time.sleep(0.5)


def main() -> None:
    os.umask(0o022)
    # The time-out spans reboots, until cloud-init has ended once.
    if not read(DEADLINE_FILE):
        append(DEADLINE_FILE, str(time.time() + float(sys.argv[1])))
    has_ended = wait_for_end(float(read(DEADLINE_FILE)), sys.argv[2] == "early")
    os.remove(DEADLINE_FILE)

    def report_lock_out(cause: str) -> None:
        # A boot that hangs before sshd's turn has locked nobody out.
        if has_ended:
            append(LOCK_OUT_FILE, f"; {cause}" if read(LOCK_OUT_FILE) else cause)

    if is_cut_off(float(sys.argv[3])) and system_state() != "stopping":
        report_lock_out("the guest has lost its address or its route")
        restore_network()
    host = host_address()
    refusal = policy_refusal(admit(), sshd_settings())
    threading.Thread(target=keep_lifting_nologin).start()
    if (refusal or not is_listening(float(sys.argv[3]) if has_ended else 0)) and system_state() != "stopping":
        report_lock_out(refusal or "nothing listens on port 22")
        start_spare_sshd()
    lift_rate_limit(host)
    lift_ban(host)
    while is_turned_away(host):
        # After a reboot, fail2ban may restore its bans later than this service starts.
        if not lift_ban(host):
            report_lock_out("a firewall blocks port 22")
            open_port()
            break


main()
