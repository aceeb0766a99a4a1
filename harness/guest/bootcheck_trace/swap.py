"""Lends a script's path to its marked copy, only until the shell has opened that. So `$0` leads to the real file."""

from __future__ import annotations

import contextlib
import os
import shutil


class Swap:
    def __init__(self, path: str) -> None:
        self.path = path
        self.aside = os.path.join(os.path.dirname(path), ".bootcheck-" + os.path.basename(path))
        self.is_in_place = False

    def put_in(self, content: bytes) -> None:
        """The real file is never written to, and its path is never empty."""
        copy = self.aside + ".marked"
        try:
            with open(os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(content)
            real = os.stat(self.path)
            os.chown(copy, real.st_uid, real.st_gid)
            shutil.copystat(self.path, copy)
            os.link(self.path, self.aside)
            os.rename(copy, self.path)
            self.is_in_place = True
        except OSError:
            with contextlib.suppress(OSError):
                os.unlink(copy)
            raise

    def take_out(self) -> None:
        if self.is_in_place:
            self.is_in_place = False
            os.rename(self.aside, self.path)
