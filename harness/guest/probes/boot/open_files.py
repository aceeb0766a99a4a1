"""Finds the new files that any user can read and that have all the words of a secret close together."""

from __future__ import annotations

import contextlib
import os
import stat
from typing import Any, Callable, Iterator

# Limit: what is searched for secrets in one file.
MAX_FILE_BYTES = 16 << 20
MAX_FILES = 200
MAX_STRETCHES = 20
MAX_TRIES = 10_000
CONTEXT_BYTES = 400
# A walk of another kind could hang on a server, or never end.
LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "vfat", "tmpfs", "ramfs", "devtmpfs", "overlay"}


def foreign_mounts() -> set[str]:
    with open("/proc/self/mounts", errors="surrogateescape") as mounts:
        rows = [line.split() for line in mounts]
    return {row[1].replace("\\040", " ") for row in rows if row[2] not in LOCAL}


def open_files(skip: set[str], since: float) -> Iterator[tuple[str, os.stat_result]]:
    folders = ["/"]
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.path in skip:
                    continue
                with contextlib.suppress(OSError):
                    found = entry.stat(follow_symlinks=False)
                    if stat.S_ISDIR(found.st_mode) and found.st_mode & stat.S_IXOTH:
                        folders.append(entry.path)
                    elif stat.S_ISREG(found.st_mode) and found.st_mode & stat.S_IROTH and found.st_mtime >= since:
                        yield entry.path, found


def stretches_with(content: bytes, words: list[bytes], reach: int) -> Iterator[bytes]:
    if not all(word in content for word in words):
        return
    longest = max(words, key=len)
    at = -1
    for _ in range(MAX_TRIES):
        at = content.find(longest, at + 1)
        if at < 0:
            return
        start = max(0, at - reach - CONTEXT_BYTES)
        near = content[start : at + reach + CONTEXT_BYTES]
        if all(word in near for word in words):
            yield near
            at += reach


def probe(args: dict[str, Any], emit: Callable[[Any], None]) -> list[dict[str, Any]]:
    clues = [([word.encode() for word in clue["words"]], clue["reach"]) for clue in args["clues"]]
    files: list[dict[str, Any]] = []
    for path, found in open_files(foreign_mounts() | set(args["skip"]), args["since"]):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            content = file.read(MAX_FILE_BYTES)
            texts = [
                near.decode(errors="replace")
                for words, reach in clues
                for near, _ in zip(stretches_with(content, words, reach), range(MAX_STRETCHES))
            ]
            if texts:
                files.append({"path": path, "mode": found.st_mode & 0o7777, "time": found.st_mtime, "texts": texts})
    return sorted(files, key=lambda file: file["time"])[:MAX_FILES]
