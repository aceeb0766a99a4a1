"""Caps the text that probes hand back, so that no file, command or server can flood the harness."""

from __future__ import annotations

import json
from typing import Any

# Limit: a content, an output or a body that a check matches. `size`, `sha256`, `exit` and `status` have none.
LONGEST = 4 << 20
# Limit: each of those, once all checks together have read 32 MiB.
ALWAYS_ALLOWED = 64 << 10
spare = 32 << 20  # Shared by all answers of one round trip.


def allowance() -> int:
    return max(ALWAYS_ALLOWED, min(LONGEST, spare))


def bounded(data: bytes) -> dict[str, Any]:
    """Pass at least one byte more than `allowance()` if there is one: that is how a cut is noticed."""
    global spare
    kept = data[: allowance()]
    text = kept.decode(errors="replace")
    spare -= len(json.dumps(text))  # Binary data grows sixfold on its way.
    return {"text": text, "cut": len(kept) < len(data)}
