"""The file of records that goes back to the host, which reads it in trace/records.ts. Its size is bounded."""

from __future__ import annotations

import collections
import contextlib
import itertools
import json
import os
from typing import Any, Hashable

# It takes the records when the disk is full.
SPARE_RECORDS = "/run/bootcheck-trace.jsonl"
IDS_OF_ONE_FOLLOWER = 10**8
# Each has its own room, so that nothing crowds failures out. The host fetches 16 MiB.
ROOM = {
    "success": 3 << 20,
    "output": 2 << 20,
    "failure": 4 << 20,
    "script": 3 << 20,
    "path": 1 << 20,
    "program's own": 512 << 10,
    "program's failure": 512 << 10,
}
# Limit: runs of one line that are recorded. After that only its failures are, without their arguments.
MAX_OF_ONE_KIND = 100


class Record:
    def __init__(self, home: str) -> None:
        self.paths = (os.path.join(home, "records.jsonl"), SPARE_RECORDS)
        self.file = open_for_appending(self.paths[0]) or open_for_appending(SPARE_RECORDS)
        # Each follower writes at once, so the next finds longer files.
        before = sum(os.path.getsize(path) for path in self.paths if os.path.exists(path))
        self.ids = itertools.count(before * IDS_OF_ONE_FOLLOWER + 1)
        self.used: collections.Counter[str] = collections.Counter()
        self.texts: dict[int, int] = {}
        self.counts: collections.Counter[Hashable] = collections.Counter()

    def has_room(self, share: str) -> bool:
        return self.used[share] < ROOM[share]

    def admits(self, share: str, kind: Hashable) -> bool:
        """Whether there is room for one more of this kind, such as a failure at one line."""
        if not self.has_room(share):
            return False
        self.counts[share, kind] += 1
        return self.counts[share, kind] <= MAX_OF_ONE_KIND

    def write(self, share: str, event: str, **fields: Any) -> None:
        if "text" in fields:
            fields.update(self.once(fields.pop("text")))
        given = {key: value for key, value in fields.items() if value is not None}
        # The newline comes first as well, to part it from a record that a full disk cut short.
        line = f"\n{json.dumps({'event': event, **given}, separators=(',', ':'))}\n".encode()
        self.used[share] += len(line)
        with contextlib.suppress(OSError):
            if os.write(self.file, line) == len(line):
                return
        with contextlib.suppress(OSError):
            self.file = open_for_appending(SPARE_RECORDS)
            os.write(self.file, line)

    def once(self, text: str) -> dict[str, Any]:
        """A script's text is written the first time, and is a number from then on."""
        key = hash(text)
        if key in self.texts:
            return {"textId": self.texts[key]}
        if self.used["script"] + len(text) > ROOM["script"]:
            return {}
        self.texts[key] = next(self.ids)
        self.write("script", "text", id=self.texts[key], code=text)
        return {"textId": self.texts[key]}


def open_for_appending(path: str) -> int:
    try:
        return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    except OSError:
        return 0
