"""Stands before gpg, for a config that fetches a mocked repository's key by its id.

No key can be made to have a given id, and gpg refuses any other from a keyserver. So the mocks' key is imported
instead, and answers to that id from then on.
"""

from __future__ import annotations

import json
import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path

HOME = Path(os.path.realpath(__file__)).parent
RECEIVING = re.compile(r"--(recv(-k(ey?s?)?)?|receive-keys?)")


def key_id(word: str) -> str | None:
    """The last eight digits, which every form of an id has."""
    found = re.fullmatch(r"(?:0X)?[0-9A-F]{0,56}([0-9A-F]{8})", word.upper().replace(" ", ""))
    return found[1] if found else None


def rewritten(args: list[str]) -> list[str]:
    others = {key_id(word) for word in json.loads((HOME / "apt.json").read_bytes())["otherKeys"]}
    asked = {key_id(word) for word in args} - {None}
    if any(map(RECEIVING.fullmatch, args)) and asked and not asked & others:
        with suppress(OSError), open(HOME / "key-ids", "a") as received:
            received.write("".join(f"{each}\n" for each in asked))
        rest = [word for word in args if not RECEIVING.fullmatch(word) and not key_id(word)]
        return [*rest, "--import", str(HOME / "key-0.gpg")]
    known = (HOME / "key-ids").read_text().split()
    return [(HOME / "fingerprint").read_text() if key_id(word) in known else word for word in args]


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv("/usr/bin/gpg", ["gpg", *rewritten(sys.argv[1:])])
