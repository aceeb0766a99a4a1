"""Finds out whether the image's own package mirror answers, and which packages have a name like a missing one."""

from __future__ import annotations

import difflib
import re
import shutil
import subprocess
import tempfile
from typing import Any, Callable
from urllib.parse import urlsplit

from boot_system import ENVIRONMENT, run
from pace import PACE

MAX_MIRRORS = 2
# With fewer names the lists have not been fetched, and only what is installed is known.
SMALLEST_ARCHIVE = 5000
NAME = re.compile(r"[a-z\d][a-z\d.+-]+")
VERSION = re.compile(r"\d[\d.]*")
WORD = re.compile(r"[a-z]+")


def image_mirrors(tool: dict[str, Any], own_hosts: list[str]) -> list[str]:
    """An index on each host that the package manager uses and the user-data does not name."""
    indexes = re.findall(tool["indexPattern"], run(*tool["indexes"]) or "", re.M)
    by_host = {urlsplit(index).hostname: index for index in reversed(indexes)}
    return [index for host, index in by_host.items() if host not in own_hosts][-MAX_MIRRORS:]


def try_download(tool: dict[str, Any], url: str) -> str | None:
    """What went wrong, if anything."""
    with tempfile.TemporaryDirectory() as folder:
        argv = [*tool["download"], url, f"{folder}/index"]
        try:
            done = subprocess.run(argv, capture_output=True, timeout=PACE["tool"], env=ENVIRONMENT)
        except subprocess.TimeoutExpired:
            return f"no answer from {urlsplit(url).hostname} within {PACE['tool']:.0f}s"
    return done.stderr.decode(errors="replace").strip().partition("\n")[0] if done.returncode else None


def nearest_package(name: str, known: list[str]) -> str | None:
    """Another version of it, else the same letters in another order, else one that is much like it."""
    # As likely as not, a slip leaves the first letter alone.
    candidates = [other for other in known if other[0] == name[0] and abs(len(other) - len(name)) <= 2]
    versions = [other for other in candidates if VERSION.sub("0", other) == VERSION.sub("0", name)]
    shuffled = [other for other in candidates if sorted(other) == sorted(name)]
    for among, cutoff in ((versions, 0), (shuffled, 0.6), (candidates, 0.8)):
        for match in difflib.get_close_matches(name, among, n=1, cutoff=cutoff):
            return match
    return None


def compare_with_archive(missing: list[str], known: list[str]) -> dict[str, Any]:
    unknown = [name for name in missing if name and name not in known]
    nearest = {name: nearest_package(name, known) for name in unknown}
    words = set(WORD.findall(" ".join(known)))
    families = {name.partition("-")[0] for name in known}

    def is_plausible(name: str) -> bool:
        """A long name is that of a known family's member, or of a new program with known words behind it."""
        family, _, rest = name.partition("-")
        is_familiar = "-" not in rest or family in families or words.issuperset(WORD.findall(rest))
        return is_familiar and NAME.fullmatch(name) is not None

    return {
        "nearest": {name: match for name, match in nearest.items() if match},
        "unlisted": list(filter(is_plausible, unknown)) if len(known) >= SMALLEST_ARCHIVE else [],
    }


def probe(args: dict[str, Any], emit: Callable[[Any], None]) -> dict[str, Any]:
    failures = []
    tool: dict[str, Any] = next((tool for tool in args["tools"] if shutil.which(tool["indexes"][0])), {})
    for url in image_mirrors(tool, args["ownHosts"]) if tool else []:
        failure = try_download(tool, url)
        if failure is None:
            known = (run(*tool["names"]) or "").split() if args["packages"] else []
            return {"reachable": True, "said": "", **compare_with_archive(args["packages"], known)}
        failures.append(failure)
    return {"reachable": False if failures else None, "said": "\n".join(failures), "nearest": {}}
