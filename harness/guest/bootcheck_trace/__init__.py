"""Records each command of a user script while cloud-init runs it. See docs/boot.md."""

from __future__ import annotations

import contextlib
import os
import traceback
from typing import Iterator

from .run import TracedRun
from .session import Session

CANNOT_START = 126


@contextlib.contextmanager
def tracing(path: str, name: str, home: str) -> Iterator[None]:
    """Traces the script at `path` while the body runs it. A fault of the tracer never reaches cloud-init."""
    run = None
    with reporting_faults(home):
        run = TracedRun(Session(home), path, name)
        run.begin()
    failure = None
    try:
        yield
    except BaseException as error:
        failure = error
        raise
    finally:
        with reporting_faults(home):
            if run:
                run.end(*outcome_of(failure))


def outcome_of(failure: BaseException | None) -> tuple[int | None, str | None]:
    """The script's status, and why it could not be started, from what cloud-init's `subp` raised."""
    if failure is None:
        return 0, None
    # A signal ends cloud-init, not the script.
    if not isinstance(failure, Exception):
        return None, None
    status = getattr(failure, "exit_code", None)
    if isinstance(status, int):
        return status if status >= 0 else 128 - status, None
    cause = failure.__cause__ or failure.__context__
    return CANNOT_START, getattr(cause, "strerror", None) or str(failure)


@contextlib.contextmanager
def reporting_faults(home: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        with contextlib.suppress(OSError), open(os.path.join(home, "..", "hook-errors.log"), "a") as log:
            log.write(f"trace.py: {traceback.format_exc()}")
