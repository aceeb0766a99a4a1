"""Lets Multipass, which knows no account but `ubuntu`, log in to the boot under test without helping that boot.

Usage: login.py SECONDS early|late. Nothing but a key is added until cloud-init has ended or SECONDS have passed,
and with `late` not even that.
"""

from __future__ import annotations

import contextlib
import fnmatch
import glob
import grp
import os
import pwd
import re
import subprocess
import sys
import time

USER = "ubuntu"
STATE = "/var/lib/bootcheck"
OWN_HOME = "/var/lib/bootcheck-login"
LOCK_OUT_FILE = "/run/bootcheck/locked-out"
SSHD = "/usr/sbin/sshd"


def run(*argv: str) -> str:
    return subprocess.run(argv, capture_output=True, text=True, errors="replace").stdout


def read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def append(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a") as file:
        file.write(text)


def account() -> pwd.struct_passwd | None:
    return next((entry for entry in pwd.getpwall() if entry.pw_name == USER), None)


def has_sudo() -> bool:
    rules = run("sudo", "-n", "-l", "-U", USER)
    return rules.rstrip().endswith("NOPASSWD: ALL") and not re.search(r"(?<!!)requiretty", rules)


def is_expired() -> bool:
    return re.search(rf"^{USER}:[^:]*:0:", read("/etc/shadow"), re.M) is not None


def has_shell(user: pwd.struct_passwd) -> bool:
    return os.access(user.pw_shell or "/bin/sh", os.X_OK) and not user.pw_shell.endswith(("/nologin", "/false"))


def sshd_settings() -> dict[str, list[str]]:
    # sshd insists on this folder, which is missing until its socket is first used.
    os.makedirs("/run/sshd", exist_ok=True)
    gateway = re.findall(r"via (\S+)", run("ip", "-4", "route", "show", "default")) or ["127.0.0.1"]
    settings: dict[str, list[str]] = {}
    for line in run(SSHD, "-T", "-C", f"user={USER},host={gateway[0]},addr={gateway[0]}").splitlines():
        name, *values = line.split()
        settings.setdefault(name, []).extend(values)
    return settings


def add_key(user: pwd.struct_passwd, settings: dict[str, list[str]]) -> None:
    # The last file is authorized_keys2 unless the config chose others, so the one that users look at stays theirs.
    pattern = settings.get("authorizedkeysfile", [".ssh/authorized_keys2"])[-1]
    path = os.path.join(user.pw_dir, pattern.replace("%h", user.pw_dir).replace("%u", USER))
    key = read(STATE + "/multipass-key")
    if key not in read(path):
        is_new = not os.path.exists(path)
        append(path, key if is_new else "\n" + key)
        if is_new:
            os.chown(path, user.pw_uid, user.pw_gid)


def admit_if_harmless() -> bool:
    user = account()
    if not (user and os.path.isdir(user.pw_dir + "/.ssh") and has_shell(user) and not is_expired() and has_sudo()):
        return False
    settings = sshd_settings()
    if settings:
        add_key(user, settings)
    return bool(settings)


def keep_services_failing() -> None:
    """A service that lacks its user is restarted until there is one, and would then pass a check."""
    patterns = [f"{root}/systemd/system/*.service{rest}" for root in ("/etc", "/run", "/lib") for rest in ("", ".d/*")]
    paths = [path for pattern in patterns for path in glob.glob(pattern)]
    naming = [path for path in paths if re.search(rf"^\s*User\s*=\s*{USER}\s*$", read(path), re.M)]
    units = {re.findall(r"[^/]+\.service", path)[0] for path in naming}
    for unit in units:
        append(f"/etc/systemd/system/{unit}.d/zz-bootcheck-login.conf", f"[Service]\nUser={USER}-does-not-exist\n")
    if units:
        run("systemctl", "daemon-reload")


def admit() -> pwd.struct_passwd:
    if not account():
        keep_services_failing()
        options = ["--system", "--no-user-group", "--gid=65534", "--create-home", f"--home-dir={OWN_HOME}"]
        run("useradd", *options, "--shell=/bin/sh", "--password=*", "--comment=bootcheck login", USER)
    if not has_shell(pwd.getpwnam(USER)):
        run("usermod", "--shell=/bin/sh", USER)
    if is_expired():
        run("chage", "--lastday=-1", USER)
    rule = f"Defaults:{USER} !requiretty\n{USER} ALL=(ALL) NOPASSWD:ALL\n"
    # The second is for a sudoers file that includes no folder.
    for path in ("/etc/sudoers.d/zz-bootcheck-login", "/etc/sudoers"):
        if not has_sudo() and rule not in read(path):
            append(path, "\n" + rule)
            os.chmod(path, 0o440)
    user = pwd.getpwnam(USER)
    add_key(user, sshd_settings())
    return user


def policy_refusal(user: pwd.struct_passwd, settings: dict[str, list[str]]) -> str | None:
    groups = [group.gr_name for group in grp.getgrall() if group.gr_gid == user.pw_gid or USER in group.gr_mem]
    for kind, names in (("Users", [USER]), ("Groups", groups)):
        allowed, denied = (settings.get(verb + kind.lower(), []) for verb in ("allow", "deny"))
        if any(fnmatch.filter(names, pattern) for pattern in denied):
            return f"sshd has Deny{kind} {' '.join(denied)}"
        if allowed and not any(fnmatch.filter(names, pattern.split("@")[0]) for pattern in allowed):
            return f"sshd has Allow{kind} {' '.join(allowed)}"
    if settings.get("pubkeyauthentication") == ["no"]:
        return "sshd has PubkeyAuthentication no"
    methods = settings.get("authenticationmethods", ["any"])
    return None if {"any", "publickey"} & set(methods) else f"sshd has AuthenticationMethods {' '.join(methods)}"


def is_listening(seconds: float) -> bool:
    until = time.monotonic() + seconds
    while not run("ss", "--no-header", "--listening", "--tcp", "sport = :22"):
        if time.monotonic() > until:
            return False
        time.sleep(0.2)
    return True


def open_spare_door() -> None:
    """Takes over port 22 with an sshd that reads none of the guest's settings."""
    host_key = STATE + "/host-key"
    if not os.path.exists(host_key):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", host_key)
    run("systemctl", "stop", "ssh.socket", "ssh.service")
    append("/run/sshd/bootcheck-key", read(STATE + "/multipass-key"))
    options = ["AuthorizedKeysFile=/run/sshd/bootcheck-key", "UsePAM=yes", "Subsystem=sftp internal-sftp"]
    options += ["PasswordAuthentication=no", "ChallengeResponseAuthentication=no"]
    subprocess.Popen([SSHD, "-D", "-f", "/dev/null", "-h", host_key, *(f"-o{option}" for option in options)])


def lift_nologin() -> None:
    """systemd bars logins until late in a boot, and for five minutes before a planned shutdown."""
    with contextlib.suppress(FileNotFoundError):
        os.remove("/run/nologin")


def system_state() -> str:
    return run("systemctl", "is-system-running").strip()


def wait_for_end(deadline: float, early: bool) -> bool:
    """False if the time ran out first."""
    ticks, is_admitted = 0, False
    while not os.path.exists("/run/cloud-init/result.json"):
        if time.time() > deadline:
            return False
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


def main() -> None:
    os.umask(0o022)
    # The time-out spans reboots, until cloud-init has ended once.
    if not read(STATE + "/deadline"):
        append(STATE + "/deadline", str(time.time() + float(sys.argv[1])))
    has_ended = wait_for_end(float(read(STATE + "/deadline")), sys.argv[2] == "early")
    os.remove(STATE + "/deadline")
    refusal = policy_refusal(admit(), sshd_settings())
    lift_nologin()
    is_shut = refusal or not is_listening(15 if has_ended else 0)
    if is_shut and system_state() != "stopping":
        # A boot that hangs before sshd's turn has locked nobody out.
        if has_ended:
            append(LOCK_OUT_FILE, refusal or "nothing listens on port 22")
        open_spare_door()
    while True:
        lift_nologin()
        time.sleep(0.5)


if __name__ == "__main__":
    main()
