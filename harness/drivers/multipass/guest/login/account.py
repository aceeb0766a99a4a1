"""Gives the account `ubuntu` what a login and sudo need, and no more."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import pwd
import re

from .sshd import add_key, sshd_settings
from .system import STATE, USER, append, read, run

OWN_HOME = "/var/lib/bootcheck-login"
ADDED_FILE = STATE + "/added-lines.json"
ACCOUNT_FILES = ("/etc/passwd", "/etc/shadow")
# The second is for a sudoers file that includes no folder.
SUDO_FILES = ("/etc/sudoers.d/zz-bootcheck-login", "/etc/sudoers")


def account() -> pwd.struct_passwd | None:
    return next((entry for entry in pwd.getpwall() if entry.pw_name == USER), None)


def has_sudo() -> bool:
    rules = run("sudo", "-n", "-l", "-U", USER)
    return rules.rstrip().endswith("NOPASSWD: ALL") and not re.search(r"(?<!!)requiretty", rules)


def is_expired() -> bool:
    return re.search(rf"^{USER}:[^:]*:0:", read("/etc/shadow"), re.M) is not None


def has_shell(user: pwd.struct_passwd) -> bool:
    return os.access(user.pw_shell or "/bin/sh", os.X_OK) and not user.pw_shell.endswith(("/nologin", "/false"))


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
    """Notes the lines that it adds, so that a check can be kept from seeing them."""
    is_new = not account()
    before = {path: read(path).splitlines() for path in (*(ACCOUNT_FILES if is_new else ()), *SUDO_FILES)}
    user = give_login()
    added = json.loads(read(ADDED_FILE) or "{}")
    for path, old in before.items():
        for line in read(path).splitlines():
            if USER in line and line not in old:
                added.setdefault(path, []).append(line)
    with open(ADDED_FILE + ".new", "w") as file:
        json.dump(added, file)
    os.replace(file.name, ADDED_FILE)
    add_key(user, sshd_settings())
    return user


def give_login() -> pwd.struct_passwd:
    if not account():
        keep_services_failing()
        options = ["--system", "--no-user-group", "--gid=65534", "--create-home", f"--home-dir={OWN_HOME}"]
        run("useradd", *options, "--shell=/bin/sh", "--password=*", "--comment=bootcheck login", USER)
    if not has_shell(pwd.getpwnam(USER)):
        run("usermod", "--shell=/bin/sh", USER)
    if is_expired():
        run("chage", "--lastday=-1", USER)
    rule = f"Defaults:{USER} !requiretty\n{USER} ALL=(ALL) NOPASSWD:ALL\n"
    for path in SUDO_FILES:
        if not has_sudo() and rule not in read(path):
            append(path, "\n" + rule)
            os.chmod(path, 0o440)
    return pwd.getpwnam(USER)


def lift_nologin() -> None:
    """systemd bars logins until late in a boot, and for five minutes before a planned shutdown."""
    with contextlib.suppress(FileNotFoundError):
        os.remove("/run/nologin")
