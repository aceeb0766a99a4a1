"""EC2's instance metadata service, in both its versions."""

from __future__ import annotations

import base64
import json
import os
import re
import time
from typing import Any, Callable

from . import tokens
from .exchange import Request, Response, gap, text
from .interface import Interface

TOKEN_HEADER = "x-aws-ec2-metadata-token"
LONGEST_TOKEN_SECONDS = 21600
VERSIONS = ["2009-04-04", "2016-09-02", "2018-09-24", "2021-03-23", "latest"]
# What the real service has, or may have, and a scenario cannot say.
UNMODELLED = re.compile(
    r"meta-data/(iam|identity-credentials|autoscaling)\b|dynamic/instance-identity/(signature|pkcs7|rsa2048)$"
)


def answer_imds(request: Request, settings: dict[str, Any], interface: Callable[[], Interface]) -> Response:
    if request.segments[1:] == ["api", "token"]:
        return answer_token(request)
    token = request.headers.get(TOKEN_HEADER)
    if not token and settings["tokensRequired"]:
        return text("", 401, "no-token")
    if token and not tokens.claims_of(token):
        return text("", 401, "bad-token")
    if request.method not in ("GET", "HEAD"):
        return text("", 405, "method")
    if not request.segments:
        return text("\n".join(VERSIONS))
    version, *path = request.segments
    if not re.fullmatch(r"latest|1\.0|20\d\d-\d\d-\d\d", version):
        return not_found()
    if UNMODELLED.match("/".join(path)):
        return gap()
    node: Any = tree_of(settings, interface())
    for segment in path:
        node = node.get(segment) if isinstance(node, dict) else None
    if node is None:
        return not_found()
    if isinstance(node, bytes):
        return Response(200, node, "application/octet-stream")
    if path == ["meta-data", "public-keys"]:
        return text("\n".join(f"{index}=key-{index}" for index in node))
    if isinstance(node, dict):
        return text("\n".join(name + "/" * isinstance(child, dict) for name, child in sorted(node.items())))
    return text(node)


def not_found() -> Response:
    page = b"<html>\n <head>\n  <title>404 - Not Found</title>\n </head>\n <body>404 - Not Found</body>\n</html>\n"
    return Response(404, page, "text/html", reason="not-found")


def answer_token(request: Request) -> Response:
    seconds = request.headers.get(f"{TOKEN_HEADER}-ttl-seconds", "")
    if request.method != "PUT":
        return text("", 405, "token-method")
    if "x-forwarded-for" in request.headers:
        return text("", 403, "forwarded")
    if not re.fullmatch("[0-9]{1,5}", seconds) or not 1 <= int(seconds) <= LONGEST_TOKEN_SECONDS:
        return text("", 400, "token-ttl")
    response = text(tokens.issue({"exp": time.time() + int(seconds)}))
    response.headers["X-Aws-Ec2-Metadata-Token-Ttl-Seconds"] = seconds
    return response


def tree_of(settings: dict[str, Any], interface: Interface) -> dict[str, Any]:
    address, subnet = str(interface.address.ip), str(interface.address.network)
    hostname = settings.get("hostname") or f"ip-{address.replace('.', '-')}.{settings['domain']}"
    card = {
        **settings["card"],
        "local-hostname": hostname,
        "local-ipv4s": address,
        "mac": interface.mac,
        "subnet-ipv4-cidr-block": subnet,
        "vpc-ipv4-cidr-block": subnet,
        "vpc-ipv4-cidr-blocks": subnet,
    }
    meta_data = {
        **settings["metaData"],
        "hostname": hostname,
        "local-hostname": hostname,
        "local-ipv4": address,
        "mac": interface.mac,
        "network": {"interfaces": {"macs": {interface.mac: card}}},
    }
    architecture = os.uname().machine.replace("aarch64", "arm64")
    identity = {**settings["document"], "architecture": architecture, "privateIp": address}
    # Scripts without jq pick values out with grep and awk, which rely on the space before each colon.
    document = json.dumps(identity, indent=2, separators=(",", " : "), sort_keys=True)
    user_data = {"user-data": base64.b64decode(settings["userData"])} if settings["userData"] else {}
    return {"dynamic": {"instance-identity": {"document": document}}, "meta-data": meta_data, **user_data}
