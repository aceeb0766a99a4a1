"""Applies the hooks beside it to cloud-init's modules as they are imported.

A hook is a *.hook.py file with `PATCHES`, a map from a module's name to a function that changes that module.
"""

from __future__ import annotations

import glob
import importlib.machinery
import os
import sys
import traceback
from types import ModuleType
from typing import Any, Callable, Sequence

HOME = os.path.dirname(__file__)
Patch = Callable[[ModuleType], None]


def record_failure(hook: str) -> None:
    # A broken hook must not break the boot, nor pass unnoticed.
    with open(os.path.join(HOME, "hook-errors.log"), "a") as log:
        log.write(f"{hook}: {traceback.format_exc()}")


class PatchingFinder:
    def __init__(self) -> None:
        self.patches: dict[str, list[tuple[str, Patch]]] = {}

    def add_hook(self, path: str) -> None:
        hook = os.path.basename(path)
        scope: dict[str, Any] = {"__name__": "bootcheck_hook", "__file__": path}
        try:
            with open(path, "rb") as source:
                exec(compile(source.read(), path, "exec"), scope)
            for name, patch in scope["PATCHES"].items():
                self.patches.setdefault(name, []).append((hook, patch))
        except Exception:
            record_failure(hook)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path, target) if name in self.patches else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            for hook, patch in self.patches[name]:
                try:
                    patch(module)
                except Exception:
                    record_failure(hook)

        spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec


FINDER = PatchingFinder()
for hook_path in sorted(glob.glob(os.path.join(HOME, "*.hook.py"))):
    FINDER.add_hook(hook_path)
sys.meta_path.insert(0, FINDER)
