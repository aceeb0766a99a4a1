"""Logs in over SSH as each account that has a key, to a private sshd with the guest's own configuration.

Only the public halves of the keys are known. sshd says of each whether it would take it, and a key that is made here,
and seen beside them by that sshd alone, then opens the session.
"""

from __future__ import annotations

import contextlib
import json
import os
import pwd
import re
import shutil
import tempfile
from typing import Any

import outside
from audit_changes import Changes, settings_in, text_of
from audit_programs import attempt, find
from audit_values import sshd_settings
from pace import PACE

KEY = re.compile(r"(?:^|\s)((?:ssh|ecdsa|sk)-[\w.@-]+ +\S+)")
# They hold for another address, or allow no shell on purpose.
RESTRICTED = re.compile(r"\b(command|from)=|cert-authority")
# Limit: accounts that the audit logs in to.
MAX_ACCOUNTS = 10
MAX_KEYS = 30
# Each with the start of its algorithm's name.
KEY_TYPES = {"ed25519": "ssh-ed25519,", "ecdsa": "ecdsa-sha2-nistp256,", "rsa": ""}
CLIENT = "BatchMode=yes IdentitiesOnly=yes StrictHostKeyChecking=no UserKnownHostsFile=/dev/null"
QUICK_EXCHANGE = "KexAlgorithms=^curve25519-sha256"
CHATTER = (
    r"debug1: |Warning: Permanently|mm_log_handler|OpenSSH_|Transferred: |Bytes per|Authenticated to"
    r"|(Received d|D)isconnect|Connection closed"
)
RAN = "a command ran"
HAS_ROOT = "sudo worked"


def log_in(changes: Changes, args: dict[str, Any]) -> dict[str, Any] | str:
    """A text says why there is no sshd to ask."""
    sshd = find("sshd")
    if not sshd:
        return "the guest has no sshd"
    settings = sshd_settings()
    if not settings:
        return "sshd does not accept its configuration"
    admin = args.get("admin") or default_user()
    accounts = [(account, key_files(account, settings)) for account in pwd.getpwall()]
    wanted = [(account, files) for account, files in accounts if keys_in(files) or (files and account.pw_name == admin)]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        accepted = "".join(settings.get("pubkeyacceptedalgorithms", [KEY_TYPES["ed25519"]])) + ","
        kind = next(kind for kind, algorithm in KEY_TYPES.items() if algorithm in accepted)
        attempt(["ssh-keygen", "-q", "-t", kind, "-N", "", "-f", f"{folder}/own"])
        logins = [try_account(sshd, account, files, folder) for account, files in wanted[:MAX_ACCOUNTS]]
    configuration = "\n".join(map(text_of, changes.matching("^/etc/ssh/sshd_config")))
    return {
        "admin": admin,
        "logins": logins,
        "untried": [account.pw_name for account, _ in wanted[MAX_ACCOUNTS:]],
        "goesByAddress": bool(
            re.search(r"(?im)^\s*(Match\b.*\b(Address|Host|LocalPort)|AllowUsers.*@)", configuration)
        ),
        **knock_at(settings, args["sources"]),
    }


def knock_at(settings: dict[str, set[str]], sources: list[str]) -> dict[str, Any]:
    ports = sorted({int(address.rpartition(":")[2]) for address in settings.get("listenaddress", [])})
    try:
        return {"ports": [outside.knock(port, sources, PACE["probation"]) for port in ports]}
    except outside.CannotProbe as error:
        return {"ports": [], "whyNoPorts": str(error)}


def default_user() -> str | None:
    with contextlib.suppress(ValueError, KeyError, TypeError, OSError), open(
        "/run/cloud-init/instance-data-sensitive.json"
    ) as file:
        known = json.load(file)
        return str((known.get("merged_system_cfg") or known["merged_cfg"])["system_info"]["default_user"]["name"])
    return None


def key_files(account: pwd.struct_passwd, settings: dict[str, set[str]]) -> list[str]:
    """Where sshd looks, and where people put keys whether it looks there or not."""
    names = [*" ".join(settings.get("authorizedkeysfile", [])).split(), ".ssh/authorized_keys"]
    filled = [name.replace("%h", account.pw_dir).replace("%u", account.pw_name) for name in names]
    return sorted(
        {os.path.realpath(path) for name in filled if os.path.isfile(path := os.path.join(account.pw_dir, name))}
    )


def keys_in(files: list[str]) -> list[str]:
    found = [KEY.search(line) for path in files for line in settings_in(path) if not RESTRICTED.search(line)]
    return list(dict.fromkeys(key[1] for key in found if key))[:MAX_KEYS]


def with_own_key(path: str, folder: str) -> str:
    copy = tempfile.mktemp(dir=folder)
    shutil.copy(path, copy)
    with open(copy, "a") as file:
        file.write(f"\n{text_of(f'{folder}/own.pub')}")
    os.chown(copy, os.stat(path).st_uid, os.stat(path).st_gid)
    return copy


def try_account(sshd: str, account: pwd.struct_passwd, files: list[str], folder: str) -> dict[str, Any]:
    name, keys = account.pw_name, keys_in(files)
    identities = [f"{folder}/{index}.pub" for index in range(len(keys))]
    for path, key in zip(identities, keys):
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(f"{key}\n")
    rules = attempt(["sudo", "-n", "-l", "-U", name], own_run=True)[1] if find("sudo") else ""
    may_do_all = re.search(r"(?m)[):] ALL$", rules) is not None
    command = f"echo {RAN}" + (f"; sudo -n echo {HAS_ROOT}" if may_do_all else "")
    server = f"ProxyCommand={sshd} -i -e -o MaxAuthTries={MAX_KEYS + 5} -o LogLevel=INFO"
    client = ["ssh", "-v", "-F", "/dev/null", *(f"-o{option}" for option in [*CLIENT.split(), QUICK_EXCHANGE, server])]
    offers = [f"-i{path}" for path in [*identities, f"{folder}/own"]]
    # A login writes to the home folder and runs the message of the day.
    quiet = 'mount -n --rbind -o ro "$0" "$0"; mount -n -t tmpfs tmpfs /etc/update-motd.d'
    argv = [
        "sh",
        "-c",
        f'{{ {quiet}; }} 2>/dev/null; exec "$@"',
        account.pw_dir,
        *client,
        *offers,
        "-l",
        name,
        "guest",
        command,
    ]
    _, output = attempt(argv, own_run=True, covers=[(with_own_key(path, folder), path) for path in files])
    lines = output.replace("\r", "").splitlines()
    accepted = set(re.findall(r"Server accepts key: (\S+)", output))
    offered = set(re.findall(r"Offering public key: (\S+)", output))
    own = sshd_settings("-C", f"user={name}") if RAN not in lines else {}
    return {
        "account": name,
        "home": account.pw_dir,
        "shell": account.pw_shell,
        "keys": [
            {"key": key, "isValid": path in offered, "isAccepted": path in accepted}
            for path, key in zip(identities, keys)
        ],
        "takesKeys": f"{folder}/own" in accepted,
        "ranCommand": RAN in lines,
        "isConfined": any(own.get(key, {"none"}) != {"none"} for key in ("forcecommand", "chrootdirectory")),
        "asksMore": "with partial success" in output,
        "sudo": {"rules": rules, "mayDoAll": may_do_all, "works": HAS_ROOT in lines},
        "said": [line for line in lines if not re.match(CHATTER, line) and folder not in line][-30:],
        **password_of(name),
    }


def password_of(name: str) -> dict[str, bool]:
    rows = [line.split(":") for line in settings_in("/etc/shadow") if line.startswith(f"{name}:")]
    _, secret, changed = rows[0][:3] if rows else ("", "", "")
    return {"hasPassword": not secret.startswith(("!", "*")), "mustChangePassword": changed == "0"}
