"""Makes the network of cloud-init's first stage behave as it does in a cloud."""

from __future__ import annotations

from types import ModuleType
from typing import Any

METADATA_URL = "http://169.254.169.254"


def keep_one_lease(module: ModuleType) -> None:
    # dhcpcd's stock configuration sends a client id of its own, for which a local DHCP server picks another address.
    # The metadata that cloud-init stores would then name an address that the guest no longer has.
    run = module.subp

    def subp(args: Any, *more: Any, **options: Any) -> Any:
        if isinstance(args, list) and args[:1] == ["dhcpcd"] and "--waitip" in args:
            args = ["dhcpcd", "--config=/dev/null", "--nodelay", "--noipv4ll", *args[1:]]
        return run(args, *more, **options)

    vars(module)["subp"] = subp


def skip_address_lookup(module: ModuleType) -> None:
    # Older versions try DNS even for an IP address, and wait seconds for a resolver that has no server yet.
    is_resolvable_url = module.is_resolvable_url
    vars(module)["is_resolvable_url"] = lambda url: url == METADATA_URL or is_resolvable_url(url)


PATCHES = {"cloudinit.subp": keep_one_lease, "cloudinit.util": skip_address_lookup}
