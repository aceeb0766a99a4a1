"""Puts in place the mocked commands that its arguments name, and those whose package is installed by now.

dpkg runs it after each of its own runs, and the stand-in after a download.
"""

from __future__ import annotations

import glob
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

WAITING = Path(__file__).parent / "waiting"


def main() -> None:
    os.umask(0o022)
    for file in WAITING.iterdir():
        # Two downloads may end at once, and a user's own dpkg may not write here.
        with suppress(FileNotFoundError, PermissionError):
            command = json.loads(file.read_bytes())
            if command["name"] in sys.argv[1:] or any(map(glob.glob, command["signs"])):
                for path in map(Path, command["paths"]):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.unlink(missing_ok=True)
                    path.write_text(command["script"])
                    path.chmod(0o755)
                file.unlink()


if __name__ == "__main__":
    main()
