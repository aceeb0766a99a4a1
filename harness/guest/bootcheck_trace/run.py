"""One run of one script. At each mark the shell reports to a thread here, and waits until that has taken notes."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from typing import Any

from .marks import Mark, find_marks, insert_marks
from .output import Output

SPARE_RECORDS = "/run/bootcheck-trace.jsonl"
USER_DATA = "/var/lib/cloud/instance/user-data.txt"
MOST_TEXT_BYTES = 2 << 20
MOST_REPEATS = 2000
MOST_PAUSE_SECONDS = 60

# The links lead to pipes of this process. Unlike a FIFO, they cannot block the shell once the process is gone.
PRELUDE = (
    '__bootcheck() {{ if [ -p {links}/"$3" ]; then local __bootcheck; command echo "$1 $2 $$" >>{links}/request'
    ' && command read -r __bootcheck <{links}/reply; fi; return "$2"; }}; '
    '{{ __bootcheck first 0 request "${{_-}}"; }} 2>/dev/null; '
)


class TracedRun:
    def __init__(self, path: str, name: str, home: str) -> None:
        self.path = path
        self.name = name
        self.home = home
        self.aside = os.path.join(os.path.dirname(path), ".bootcheck-" + os.path.basename(path))
        self.text = ""
        self.marks: list[Mark] = []
        self.pause: list[str] = []
        self.repeats = 0
        self.links: str | None = None
        self.listener: threading.Thread | None = None

    def begin(self) -> None:
        self.output = Output()
        with open(os.path.join(self.home, "plan.json"), "rb") as file:
            plan = json.load(file)
        with open(self.path, "rb") as file:
            content = file.read(MOST_TEXT_BYTES)
        self.text = content.decode(errors="surrogateescape") if len(content) < MOST_TEXT_BYTES else ""
        self.name = self.path if self.path in plan["scripts"] else self.name
        self.pause = plan.get("pause", [])
        script = plan["scripts"].get(self.name)
        try:
            if script and script["variants"] and re.match(rf"#!.*\b{script['shell']}\b.*\n", self.text):
                self.marks = find_marks(self.text, script["variants"], script["shell"])
        finally:
            log = self.output.log
            about = {"name": self.name, "path": self.path, "text": self.text, "marks": len(self.marks)}
            self.record("start", **about, userDataHash=hash_of(USER_DATA), log=log.path, offset=log.offset)
        if self.marks:
            self.listen()
            self.swap_in()

    def listen(self) -> None:
        self.links = tempfile.mkdtemp(prefix="bootcheck-trace-", dir="/run" if os.geteuid() == 0 else None)
        requests, self.request_end = os.pipe()
        self.reply_end, replies = os.pipe()
        for link, descriptor in ("request", self.request_end), ("repeats", self.request_end), ("reply", self.reply_end):
            os.symlink(f"/proc/{os.getpid()}/fd/{descriptor}", os.path.join(self.links, link))
        self.listener = threading.Thread(target=self.serve, args=(requests, replies), daemon=True)
        self.listener.start()

    def swap_in(self) -> None:
        """The marked copy has the script's path only until the shell has opened it, so `$0` leads to the real one."""
        shebang, _, body = insert_marks(self.text, self.marks).partition("\n")
        marked = self.aside + ".marked"
        try:
            with open(os.open(marked, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o700), "wb") as file:
                file.write(f"{shebang}\n{PRELUDE.format(links=self.links)}{body}".encode(errors="surrogateescape"))
            os.rename(self.path, self.aside)
            os.rename(marked, self.path)
        except OSError:
            self.swap_back()
            raise

    def swap_back(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.rename(self.aside, self.path)

    def serve(self, requests: int, replies: int) -> None:
        with open(requests) as lines, open(replies, "wb", buffering=0) as reply:
            for line in lines:
                if line == "end\n":
                    return
                # Whatever goes wrong here, the script must go on.
                with contextlib.suppress(Exception):
                    self.take_notes(*line.split())
                reply.write(b"\n")

    def take_notes(self, number: str, status: str, shell: str) -> None:
        if number == "first":
            return self.swap_back()
        mark = self.marks[int(number)]
        output, suspects = self.output.take()
        if mark.kind == "before" and mark.top:
            self.output.follow(shell, self.request_end)
        self.repeats += mark.repeats
        is_last_repeat = mark.repeats and self.repeats == MOST_REPEATS
        if is_last_repeat:
            os.unlink(f"{self.links}/repeats")
        # The host counts in UTF-16.
        at = len(self.text[: mark.offset].encode("utf-16-le", "surrogatepass")) // 2
        sink = self.output.own if self.output.own and self.output.own.path else self.output.log
        line = self.text[self.text.rfind("\n", 0, mark.offset) + 1 :].partition("\n")[0].strip()
        self.record(
            "mark",
            at=at,
            kind=mark.kind,
            status=int(status),
            output=output,
            suspects=suspects,
            lastRepeat=is_last_repeat,
            doing=f"{self.name}: {line}" if len(line) < 1000 else self.name,
            log=sink.path,
            offset=sink.offset,
        )
        if mark.pause and self.pause:
            subprocess.run(self.pause, stdin=subprocess.DEVNULL, capture_output=True, timeout=MOST_PAUSE_SECONDS)

    def end(self, failure: BaseException | None) -> None:
        self.swap_back()
        if self.links:
            shutil.rmtree(self.links, ignore_errors=True)
        if self.listener:
            os.write(self.request_end, b"end\n")
            self.listener.join(5)
            os.close(self.request_end)
            os.close(self.reply_end)
        # A signal ends cloud-init, not the script.
        if failure is not None and not isinstance(failure, Exception):
            return
        output, suspects = self.output.take()
        status = 0 if failure is None else getattr(failure, "exit_code", None)
        if isinstance(status, int):
            self.record("end", status=status if status >= 0 else 128 - status, output=output, suspects=suspects)
        else:
            cause = failure and (failure.__cause__ or failure.__context__)
            reason = getattr(cause, "strerror", None) or str(failure)
            self.record("end", status=126, refusal=reason, output=output, suspects=suspects)

    def record(self, event: str, **fields: Any) -> None:
        # The newline comes first as well, to part it from a record that a full disk cut short.
        line = "\n" + json.dumps({"event": event, "time": time.time(), **fields}) + "\n"
        for path in os.path.join(self.home, "records.jsonl"), SPARE_RECORDS:
            with contextlib.suppress(OSError):
                with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w") as records:
                    records.write(line)
                return


def hash_of(path: str) -> str | None:
    """Taken now, since a script may remove the user-data to hide its secrets."""
    try:
        with open(path, "rb") as file:
            return hashlib.sha256(file.read()).hexdigest()
    except OSError:
        return None
