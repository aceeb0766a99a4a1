"""A unit's properties as `systemctl show` prints them, and its journal if it should be active and is not."""

from __future__ import annotations

import contextlib
import pwd
from typing import Any

from pace import PACE
from run_program import run

JOURNAL = ["journalctl", "--no-pager", "--quiet", "--output=cat", "--lines=15"]
ROOT = pwd.getpwuid(0)
seen_ahead: dict[str, dict[str, Any]] = {}


def look_ahead(questions: list[dict[str, Any]]) -> None:
    """One name that systemctl refuses spoils the call, and then each unit is asked for alone."""
    answer = show(questions)
    blocks = answer["stdout"]["text"].split("\n\n")
    if answer["exit"] is None:
        blocks = [""] * len(questions)
    elif answer["exit"] != 0 or answer["stdout"]["cut"] or len(blocks) != len(questions):
        return
    for args, text in zip(questions, blocks):
        seen_ahead[args["unit"]] = {**answer, "stdout": {"text": text, "cut": False}}


def probe(args: dict[str, Any], _emit: Any) -> dict[str, Any]:
    answer = seen_ahead.pop(args["unit"], None) or show([args])
    if args["wantsActive"] and "ActiveState=active" not in answer["stdout"]["text"].splitlines():
        with contextlib.suppress(OSError):
            answer["journal"] = run([*JOURNAL, f"--unit={args['unit']}"], ROOT, PACE["tool"], {})["stdout"]["text"]
    return answer


def show(questions: list[dict[str, Any]]) -> dict[str, Any]:
    properties = ",".join({name for args in questions for name in args["properties"]})
    argv = ["systemctl", "show", "--all", f"--property={properties}", "--", *(args["unit"] for args in questions)]
    return run(argv, ROOT, sum(args["seconds"] for args in questions), {})
