"""Runs a program to its end or its deadline. The answer is None when `user` does not exist."""

from __future__ import annotations

import os
import pwd
import selectors
import signal
import subprocess
import time
from typing import Any

from added_login import added_lines, hide_added_lines, is_added_user
from bounded_text import allowance, bounded

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin"


def probe(args: dict[str, Any], _emit: Any) -> dict[str, Any] | None:
    try:
        account = pwd.getpwnam(args.get("user", "root"))
    except KeyError:
        return None
    if is_added_user(account.pw_name):
        return None
    return run(args["argv"], account, args["seconds"], args.get("env", {}), args.get("hidesLogin", False))


def run(
    argv: list[str], account: pwd.struct_passwd, seconds: float, env: dict[str, str], hides_login: bool = False
) -> dict[str, Any]:
    hides_login = hides_login and bool(added_lines())

    def prepare() -> None:
        if hides_login:
            hide_added_lines()
        if account.pw_name != "root":
            os.initgroups(account.pw_name, account.pw_gid)
            os.setgid(account.pw_gid)
            os.setuid(account.pw_uid)

    login = {"HOME": account.pw_dir, "USER": account.pw_name, "LOGNAME": account.pw_name, "SHELL": account.pw_shell}
    child = subprocess.Popen(
        argv,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=account.pw_dir if os.path.isdir(account.pw_dir) else "/",
        env={"PATH": PATH, "LANG": "C.UTF-8", **login, **env},
        preexec_fn=prepare if hides_login or account.pw_name != "root" else None,
        start_new_session=True,
    )
    assert child.stdout and child.stderr
    with child.stdout, child.stderr:
        deadline = time.monotonic() + seconds
        stdout, stderr = drain(child, [child.stdout.fileno(), child.stderr.fileno()], deadline)
        try:
            code = child.wait(max(0, deadline - time.monotonic()))
            status = code if code >= 0 else 128 - code
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            status = None
    return {"exit": status, "seconds": seconds, "stdout": bounded(stdout), "stderr": bounded(stderr)}


def drain(child: subprocess.Popen[bytes], descriptors: list[int], deadline: float) -> list[bytes]:
    outputs = {descriptor: bytearray() for descriptor in descriptors}
    with selectors.DefaultSelector() as selector:
        for descriptor in outputs:
            selector.register(descriptor, selectors.EVENT_READ)
        while selector.get_map() and time.monotonic() < deadline:
            # A daemon that the program started may hold the pipes open long after it has ended.
            if child.poll() is not None:
                deadline = min(deadline, time.monotonic() + 0.2)
            for key, _ in selector.select(0.05):
                chunk = os.read(key.fd, 1 << 16)
                if not chunk:
                    selector.unregister(key.fd)
                elif len(outputs[key.fd]) <= allowance():
                    outputs[key.fd] += chunk
    return [bytes(output) for output in outputs.values()]
