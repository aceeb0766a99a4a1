"""What the mocks were asked, and whether their server is still there."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, Callable

from mock_calls import HOME, read_calls
from stand_in import state_of_unit

LOG = "/var/lib/bootcheck/standin/mocks.jsonl"
MAX_OF_A_MOCK = 300


def read_requests() -> list[dict[str, Any]]:
    """Equal ones are counted, and each mock has its own limit, so that a busy one hides no other."""
    by_mock: dict[Any, dict[Any, dict[str, Any]]] = {}
    with suppress(FileNotFoundError), open(LOG, "rb") as log:
        for line in log:
            with suppress(ValueError):  # A forced reboot can cut a line short.
                request = json.loads(line)
                seen = by_mock.setdefault((request.get("mock"), request.get("reason")), {})
                key = (request["method"], request["url"], request.get("status"))
                if key in seen or len(seen) < MAX_OF_A_MOCK:
                    seen.setdefault(key, {**request, "count": 0})["count"] += 1
    return sorted((each for seen in by_mock.values() for each in seen.values()), key=lambda each: each["time"])


def read_names(name: str) -> list[str]:
    with suppress(FileNotFoundError), open(f"{HOME}/{name}", errors="replace") as file:
        return sorted(set(file.read(1 << 20).split()))
    return []


def probe(args: Any, emit: Callable[[Any], None]) -> dict[str, Any]:
    calls: dict[str, dict[str, Any]] = {}
    for name, _, words in read_calls():
        of_name = calls.setdefault(name, {"count": 0, "first": []})
        of_name["count"] += 1
        if len(of_name["first"]) < MAX_OF_A_MOCK:
            of_name["first"].append(" ".join(words)[:2000])
    noted = {"early": read_names("early"), "foreignKeys": read_names("foreign-keys")}
    return {"requests": read_requests(), "calls": calls, **noted, **state_of_unit()}
