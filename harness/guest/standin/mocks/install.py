"""Puts the mocks' files and programs in place, before the config has run."""

from __future__ import annotations

import glob
import json
import os
import shutil
import tarfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..server.system import write_public
from .openpgp import SigningKey
from .tools import REAL_SUFFIX, run

# harness/mocks/ and the programs of guest/mock_programs/ know this folder too.
PUBLIC = "/var/lib/bootcheck/mocks"
WAITING = f"{PUBLIC}/waiting"
FIRST_IN_PATH = "/usr/local/sbin"
DPKG_SETTINGS = "/etc/dpkg/dpkg.cfg.d"


def unpack(archive_path: Path) -> None:
    with tarfile.open(archive_path) as archive:
        for member in archive:
            file = archive.extractfile(member)
            if file:
                write_public(f"/{member.name}", file.read(), member.mode)


def place_programs(programs: dict[str, dict[str, Any]]) -> None:
    """By the name or the path at which each is to be found. mock_programs/arrive.py places those that come later."""
    early = []
    for index, (name, program) in enumerate(programs.items()):
        packaged = [path for path in (f"/usr/bin/{name}", f"/usr/sbin/{name}") if os.path.lexists(path)]
        paths = [name] if name.startswith("/") else [f"{FIRST_IN_PATH}/{name}", *(packaged or [f"/usr/bin/{name}"])]
        signs = signs_of(program["packages"])
        is_lacked = not shutil.which(name)
        is_late = is_lacked and bool(signs or program["urls"])
        for path in paths:
            # With a diversion, a package that brings the real program later leaves the mock alone.
            if shutil.which("dpkg-divert") and not path.startswith("/usr/local/"):
                run("dpkg-divert", "--local", "--no-rename", "--divert", path + REAL_SUFFIX, "--add", path)
                signs.append(path + REAL_SUFFIX)
            if os.path.lexists(path):
                os.rename(path, path + REAL_SUFFIX)
            if not is_late:
                write_public(path, program["script"], 0o755)
        if is_late:
            waiting = {"name": name, "script": program["script"], "paths": paths, "signs": signs}
            write_public(f"{WAITING}/{index}", json.dumps(waiting))
        elif is_lacked:
            early.append(name)
    write_public(f"{PUBLIC}/early", "\n".join(early))
    if os.path.isdir(WAITING) and os.path.isdir(DPKG_SETTINGS):
        write_public(f"{DPKG_SETTINGS}/bootcheck-mocks", f"post-invoke={PUBLIC}/arrive\n")


def signs_of(packages: list[str]) -> list[str]:
    """Patterns for the files that will show that dpkg has installed one of them. None for one that it has already."""
    each = [[f"/var/lib/dpkg/info/{name}{end}" for end in (".list", ":*.list")] for name in packages]
    signs = [sign for own in each if not any(map(glob.glob, own)) for sign in own]
    return signs if os.path.isdir(DPKG_SETTINGS) else []


def bring(name: str) -> None:
    if os.path.isdir(WAITING):
        run(f"{PUBLIC}/arrive", name)


def collect_calls() -> None:
    """Copies what the mocked commands write to the pipe into the file of their calls."""
    path = f"{PUBLIC}/calls.pipe"
    if not os.path.exists(path):
        os.mkfifo(path)
        os.chmod(path, 0o622)
    # As a writer too, it sees no end between two calls.
    pipe = os.open(path, os.O_RDWR)

    def copy() -> None:
        while True:
            written = os.read(pipe, 1 << 16)
            with suppress(OSError), open(f"{PUBLIC}/calls", "ab") as calls:
                calls.write(written)

    threading.Thread(target=copy, daemon=True).start()


def configure_apt(host_names: list[str], keys: dict[int, SigningKey]) -> None:
    if not os.path.isdir("/etc/apt/apt.conf.d"):
        return
    settings = [f'Acquire::{scheme}::Proxy::{name} "DIRECT";' for name in host_names for scheme in ("http", "https")]
    if keys:
        for signer, key in keys.items():
            write_public(f"{PUBLIC}/key-{signer}.gpg", key.public())
        write_public(f"{PUBLIC}/fingerprint", keys[0].fingerprint().hex().upper())
        settings += [f'Dir::Bin::Methods::{method} "{PUBLIC}/{method}";' for method in ("gpgv", "sqv")]
        if os.path.exists(f"{PUBLIC}/gpg") and shutil.which("gpg") == "/usr/bin/gpg":
            os.symlink(f"{PUBLIC}/gpg", f"{FIRST_IN_PATH}/gpg")
    if settings:
        write_public("/etc/apt/apt.conf.d/zz-bootcheck-mocks", "\n".join(settings) + "\n")
