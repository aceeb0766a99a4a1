"""Records each command of a user script while cloud-init runs it. See docs/boot.md."""

from __future__ import annotations

import contextlib
import os
import traceback
from typing import Iterator

from .run import TracedRun


@contextlib.contextmanager
def tracing(path: str, name: str, home: str) -> Iterator[None]:
    """Traces the script at `path` while the body runs it. A fault of the tracer never reaches cloud-init."""
    run = TracedRun(path, name, home)
    with reporting_faults(home):
        run.begin()
    failure = None
    try:
        yield
    except BaseException as error:
        failure = error
        raise
    finally:
        with reporting_faults(home):
            run.end(failure)


@contextlib.contextmanager
def reporting_faults(home: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        with contextlib.suppress(OSError), open(os.path.join(home, "..", "hook-errors.log"), "a") as log:
            log.write(f"trace.py: {traceback.format_exc()}")
