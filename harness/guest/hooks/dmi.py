"""Shows cloud-init the firmware of the cloud's machines. A container has none, and a local VM has its own."""

from __future__ import annotations

import json
from types import ModuleType
from typing import Any

VALUES = "/var/lib/bootcheck/standin/dmi.json"


def patch_dmi(module: ModuleType) -> None:
    with open(VALUES) as file:
        values: dict[str, str] = json.load(file)
    vars(module)["read_dmi_data"] = lambda key: values.get(key)


def patch_azure(module: ModuleType) -> None:
    read_seed = module._get_random_seed

    # On a Hyper-V host, such as WSL or a hosted CI runner, a container sees this ACPI table and may not read it.
    def read_seed_if_allowed(*args: Any, **kwargs: Any) -> Any:
        try:
            return read_seed(*args, **kwargs)
        except PermissionError:
            return None

    vars(module)["_get_random_seed"] = read_seed_if_allowed


PATCHES = {"cloudinit.dmi": patch_dmi, "cloudinit.sources.DataSourceAzure": patch_azure}
