"""Reads the logs of a boot. One that is too long keeps its start and its end."""

from __future__ import annotations

from typing import Any, Callable

from boot_system import CLOUD_INIT_LOG, OUTPUT_LOG, read_bytes, read_text, run, size_of

# Limit: entries from the end of the journal that are saved.
MAX_JOURNAL_LINES = 10_000


def join_ends(head: bytes, tail: bytes, size: int) -> str:
    # Cut at line ends, so that no half of a secret escapes masking.
    head = head[: head.rfind(b"\n") + 1]
    tail = tail.partition(b"\n")[2]
    notice = f"[bootcheck: cut here, at byte {len(head)}: {size - len(head) - len(tail)} of {size} bytes left out]\n"
    return head.decode(errors="replace") + notice + tail.decode(errors="replace")


def read_capped(path: str, most: int) -> str | None:
    size = size_of(path)
    if size <= most:
        return read_text(path, most)
    half = most // 2
    return join_ends(read_bytes(path, half) or b"", read_bytes(path, half, size - half) or b"", size)


def read_journal(most: int) -> str | None:
    journal = run("journalctl", "--merge", "--output=short-iso-precise", "--quiet", f"--lines={MAX_JOURNAL_LINES}")
    if journal is None:
        return None
    if journal.count("\n") >= MAX_JOURNAL_LINES:
        journal = f"[bootcheck: cut here: only the last {MAX_JOURNAL_LINES} entries are kept]\n{journal}"
    content = journal.encode()
    half = most // 2
    return journal if len(content) <= most else join_ends(content[:half], content[-half:], len(content))


def probe(args: dict[str, int], emit: Callable[[Any], None]) -> dict[str, str | None]:
    most = args["maxBytes"]
    return {
        "cloud-init-output.log": read_capped(OUTPUT_LOG, most),
        "cloud-init.log": read_capped(CLOUD_INIT_LOG, most),
        "journal.log": read_journal(most),
        "status.json": read_text("/run/cloud-init/status.json") or read_text("/var/lib/cloud/data/status.json"),
    }
