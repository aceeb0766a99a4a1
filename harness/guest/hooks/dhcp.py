"""Makes the lease that cloud-init takes for itself the one that the guest keeps, as it is in a cloud.

dhcpcd's stock configuration sends a client id of its own, for which a local DHCP server picks another address. The
metadata that cloud-init keeps would then name an address that the guest no longer has.
"""

from __future__ import annotations

from types import ModuleType
from typing import Any


def patch_subp(module: ModuleType) -> None:
    run = module.subp

    def subp(args: Any, *more: Any, **options: Any) -> Any:
        if isinstance(args, list) and args[:1] == ["dhcpcd"] and "--waitip" in args:
            args = ["dhcpcd", "--config=/dev/null", "--nodelay", "--noipv4ll", *args[1:]]
        return run(args, *more, **options)

    vars(module)["subp"] = subp


PATCHES = {"cloudinit.subp": patch_subp}
