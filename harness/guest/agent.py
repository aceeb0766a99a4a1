"""Answers one batch of questions. It arrives on standard input with its probes, so nothing is installed.

Each probe is a module with `probe(args, emit)`. Output is JSON lines: a greeting, any events, then the answers.
"""

from __future__ import annotations

import itertools
import json
import os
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


def answer_side_by_side(questions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One a core, so that each has the time that it would have alone."""
    answers = {}
    waiting = enumerate(questions)

    def work() -> None:
        for index, question in waiting:
            answers[index] = answer(question)

    threads = [threading.Thread(target=work) for _ in questions[: os.cpu_count()]]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return [answers[index] for index in range(len(questions))]


def main() -> None:
    batch = json.loads(sys.stdin.buffer.readline())
    modules = {name: load(name, source) for name, source in batch["modules"]}
    modules["pace"].PACE.update(batch["pace"])
    # The host times this, to learn how fast the guest is.
    send({"greeting": True})
    answers: list[dict[str, Any]] = []
    for overlaps, group in itertools.groupby(batch["questions"], lambda question: question.get("overlaps")):
        questions = list(group)
        answers += answer_side_by_side(questions) if overlaps else map(answer, questions)
    send({"answers": answers})


if __name__ == "__main__":
    main()
