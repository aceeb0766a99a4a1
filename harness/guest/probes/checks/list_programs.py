"""The names of the programs that a script finds without a path."""

from __future__ import annotations

import os
from typing import Any

from run_program import PATH


def probe(_args: None, _emit: Any) -> list[str]:
    return sorted({name for folder in PATH.split(":") if os.path.isdir(folder) for name in os.listdir(folder)})
