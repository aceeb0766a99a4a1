"""Lets Multipass log in during the wrapper's boot. The account lives in bind mounts, so the next boot has none."""

from __future__ import annotations

import os
import re
import shutil
import subprocess

SCRATCH = "/run/bootcheck/login"
KEY_FILE = "/var/lib/bootcheck/multipass-key"
UID = 64999


def write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(text)


def cover(path: str, line: str) -> None:
    with open(path) as original:
        kept = [old for old in original if not old.startswith("ubuntu:")]
    copy = os.path.join(SCRATCH, os.path.basename(path))
    write(copy, "".join(kept) + "\n" + line + "\n")
    shutil.copymode(path, copy)
    subprocess.run(["mount", "--bind", copy, path], check=True)


def main() -> None:
    os.umask(0o022)
    with open("/var/lib/cloud/instance/vendor-data.txt") as vendor_data:
        key = re.findall(r"\b(?:ssh|ecdsa)-[\w-]+ [\w+/=]+", vendor_data.read())[0] + " multipass\n"
    write(KEY_FILE, key)
    write(SCRATCH + "/.ssh/authorized_keys", key)
    cover("/etc/passwd", f"ubuntu:*:{UID}:65534::{SCRATCH}:/bin/bash")
    cover("/etc/sudoers", "ubuntu ALL=(ALL) NOPASSWD:ALL")
    subprocess.run(["ssh-keygen", "-A"], check=True)


if __name__ == "__main__":
    main()
