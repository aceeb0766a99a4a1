"""Hands each user script that cloud-init runs to the tracer, which is loaded only then."""

from __future__ import annotations

import os
import re
import sys
from types import ModuleType
from typing import Any

HOME = os.path.dirname(__file__)
SAVED_SCRIPT = re.compile(r"/var/lib/cloud/(?:.*/)?(?:scripts|scripts/per-\w+|boothooks)/[^/]+")


def script_in(argv: Any) -> tuple[str, str] | None:
    """The path and the name of the script that this command line runs."""
    if not isinstance(argv, list) or not all(isinstance(word, str) for word in argv):
        return None
    if len(argv) == 2 and argv[0] == "/bin/sh" and argv[1].endswith(".sh"):
        return argv[1], "bootcmd"
    if len(argv) == 1 and SAVED_SCRIPT.fullmatch(argv[0]):
        return argv[0], os.path.basename(argv[0])
    return None


def patch_subp(module: ModuleType) -> None:
    original = module.subp

    def subp(args: Any, *rest: Any, **options: Any) -> Any:
        script = script_in(args) if options.get("capture") is False else None
        if script is None:
            return original(args, *rest, **options)
        sys.path.append(HOME)
        try:
            from bootcheck_trace import tracing
        except Exception:  # The boot goes on untraced, and the report says so.
            return original(args, *rest, **options)
        finally:
            sys.path.remove(HOME)
        with tracing(*script, home=os.path.join(HOME, "bootcheck_trace")):
            return original(args, *rest, **options)

    module.subp = subp  # type: ignore[attr-defined]


PATCHES = {"cloudinit.subp": patch_subp}
