"""Answers one batch of questions. It arrives on standard input with its probes, so nothing is installed.

Each probe is a module with `probe(args, emit)`. Its `look_ahead`, if it has one, first gets all its questions that
stand together. Output is JSON lines: a greeting, any events, then the answers.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import sys
import threading
import types
from typing import Any

OUTPUT_LOCK = threading.Lock()


def send(message: dict[str, Any]) -> None:
    with OUTPUT_LOCK:
        sys.stdout.write(json.dumps(message) + "\n")
        sys.stdout.flush()


def emit(event: Any) -> None:
    send({"event": event})


def load(name: str, source: str) -> types.ModuleType:
    module = types.ModuleType(name)
    sys.modules[name] = module
    exec(compile(source, name + ".py", "exec"), module.__dict__)
    return module


def answer(question: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"value": sys.modules[question["probe"]].probe(question["args"], emit)}
    except Exception as error:  # One question that cannot be asked must not lose the others.
        return {"error": f"{type(error).__name__}: {error}"}


def answer_neighbours(name: str, questions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    look_ahead = getattr(sys.modules[name], "look_ahead", None)
    if look_ahead and len(questions) > 1:
        # What went wrong here shows again in each answer.
        with contextlib.suppress(Exception):
            look_ahead([question["args"] for question in questions])
    return [answer(question) for question in questions]


def main() -> None:
    batch = json.loads(sys.stdin.buffer.readline())
    modules = {name: load(name, source) for name, source in batch["modules"]}
    modules["pace"].PACE.update(batch["pace"])
    # The host times this, to learn how fast the guest is.
    send({"greeting": True})
    answers: list[dict[str, Any]] = []
    for name, group in itertools.groupby(batch["questions"], lambda question: question["probe"]):
        answers += answer_neighbours(name, list(group))
    send({"answers": answers})


if __name__ == "__main__":
    main()
