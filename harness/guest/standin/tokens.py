"""Tokens that carry their own claims, so they stay good when the stand-in restarts. They are worth nothing outside."""

from __future__ import annotations

import base64
import hashlib
import json
import time
from typing import Any


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def issue(claims: dict[str, Any]) -> str:
    signed = ".".join(encode(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "RS256"}, claims))
    return f"{signed}.{encode(hashlib.sha256(signed.encode()).digest())}"


def claims_of(token: str) -> dict[str, Any] | None:
    """None unless the token is whole and has not expired."""
    try:
        claims: dict[str, Any] = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return claims if issue(claims) == token and claims["exp"] > time.time() else None
    except (IndexError, KeyError, TypeError, ValueError):
        return None
