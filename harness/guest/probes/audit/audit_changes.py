"""The files that differ from the image, and which of them the user-data may have written."""

from __future__ import annotations

import collections
import contextlib
import itertools
import os
import re
import stat
from typing import Any

from boot_system import first_boot_began, read_text, run

# Each with how deep all its files count. Below that a bootstrap may have unpacked anything, so only those count whose
# name the user-data has.
FOLDERS = {
    "/etc": 8,
    "/usr/lib/systemd/system": 2,
    "/var/spool/cron": 2,
    "/var/lib/cloud/scripts": 2,
    "/usr/local": 4,
    "/opt": 3,
    "/srv": 3,
    "/var/www": 3,
    "/root": 3,
    "/home": 4,
}
NOT_SEARCHED = ("node_modules", ".git", ".cache", "site-packages", "dist-packages", "certs", "alternatives")
# Limit: entries that the audit searches under each of its folders, such as /opt.
MAX_ENTRIES_OF_A_FOLDER = 20_000
# Limit: entries that it searches, by their names alone, in the deeper levels of such a folder.
MAX_DEEP_ENTRIES = 200_000
# Limit: changed files that the audit judges.
MAX_CHANGES = 3000
# Limit: commands such as `tar` and `cp -p` whose files the audit finds although they keep an old time.
MAX_COPIES = 100
# Limit: what the audit reads of one file.
MAX_TEXT_BYTES = 256 << 10
PATHS_A_CALL = 500


class Changes:
    def __init__(self, args: dict[str, Any]) -> None:
        self.since = first_boot_began()
        # Those of the user-data.
        self.lines: list[str] = args["lines"]
        self.words = set(re.findall(r"[\w.@+-]+", "\n".join(self.lines)))
        self.is_cut = len(args["copies"]) > MAX_COPIES
        self.all: dict[str, os.stat_result] = {}
        self.times: dict[str, float] = {}
        # The user-data's commands that may give a file the time of its source, and the files that may be theirs.
        self.copies: list[dict[str, Any]] = args["copies"][-MAX_COPIES:]
        self.backdated: dict[str, os.stat_result] = {}
        for folder, depth in FOLDERS.items():
            self.search(folder, depth)
        # The user-data's own name for each.
        self.named = {
            os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)): path
            for path in args["paths"]
        }
        for path in self.named:
            self.note(path)
        for folder in args["targets"]:
            if not f"{folder}/".startswith(tuple(f"{top}/" for top in FOLDERS)) and folder != "/":
                self.search(folder, 0)
        self.note_copies()
        own = [
            path
            for path, time in self.times.items()
            if path in self.named or any(start <= time <= end for start, end in args["times"])
        ]
        self.is_cut |= len(own) > MAX_CHANGES
        self.own = sorted(own, key=lambda path: path not in self.named)[:MAX_CHANGES]

    def search(self, top: str, depth: int) -> None:
        folders = collections.deque([(top, depth)])
        seen = 0
        while folders and seen < (MAX_ENTRIES_OF_A_FOLDER if folders[0][1] > 0 else MAX_DEEP_ENTRIES):
            folder, depth = folders.popleft()
            with contextlib.suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    seen += 1
                    if entry.is_dir(follow_symlinks=False):
                        if entry.name not in NOT_SEARCHED:
                            folders.append((entry.path, depth - 1))
                    elif depth > 0 or entry.name in self.words:
                        self.note(entry.path)
        self.is_cut |= bool(folders)

    def note(self, path: str) -> None:
        with contextlib.suppress(OSError, ValueError):
            about = os.lstat(path)
            is_stored = not path.startswith(("/proc/", "/sys/", "/dev/"))
            if not is_stored or not (stat.S_ISREG(about.st_mode) or stat.S_ISLNK(about.st_mode)):
                return
            if about.st_mtime >= self.since:
                self.all[path], self.times[path] = about, about.st_mtime
            elif self.copies and about.st_ctime >= self.since:
                self.backdated[path] = about

    def note_copies(self) -> None:
        """By each file's birth, which Python cannot ask for. `cp` alone writes into a file that is there."""
        paths = list(self.backdated)
        for first in range(0, len(paths), PATHS_A_CALL):
            some = paths[first : first + PATHS_A_CALL]
            births = (run("stat", "--format=%.9W", "--", *some) or "").split()
            for path, birth in itertools.zip_longest(some, births, fillvalue="0"):
                about = self.backdated[path]
                for copy in self.copies:
                    is_target = "into" in copy and f"{path}/".startswith(copy["into"].rstrip("/.") + "/")
                    for time in (float(birth), about.st_ctime if is_target else 0):
                        if copy["start"] <= time <= copy["end"]:
                            self.all[path], self.times[path] = about, time

    def matching(self, pattern: str) -> list[str]:
        return [path for path in self.own if re.search(pattern, path)]

    def describe(self, path: str) -> dict[str, Any]:
        about = self.all[path]
        return {
            "path": path,
            "alias": self.named.get(path, path),
            "time": self.times[path],
            "mode": stat.S_IMODE(about.st_mode),
            "user": about.st_uid,
            "isLink": stat.S_ISLNK(about.st_mode),
        }


def text_of(path: str) -> str:
    return read_text(path, MAX_TEXT_BYTES) or ""


def settings_in(path: str) -> list[str]:
    """The lines that are not blank and no comment."""
    return [line for line in map(str.strip, text_of(path).split("\n")) if line and line[0] not in "#;"]
