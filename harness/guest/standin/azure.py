"""Azure's instance metadata service and wireserver."""

from __future__ import annotations

import re
from typing import Any, Callable

from .exchange import Request, Response, document, gap, text
from .interface import Interface

NEWEST_VERSIONS = ["2023-11-15", "2023-07-01", "2021-12-13"]
UNMODELLED = ("attested", "loadbalancer", "identity", "reprovisiondata", "v1", "latest")

GOAL_STATE = """<?xml version="1.0" encoding="utf-8"?>
<GoalState><Version>2012-11-30</Version><Incarnation>1</Incarnation><Container><ContainerId>{id}</ContainerId>
<RoleInstanceList><RoleInstance><InstanceId>{id}</InstanceId><State>Started</State></RoleInstance></RoleInstanceList>
</Container></GoalState>"""


def bad_request(message: str, reason: str, **more: Any) -> Response:
    return document({"error": f"Bad request. {message}", **more}, 400, reason)


def not_found() -> Response:
    return document({"error": "Not found"}, 404, "not-found")


def has_metadata_header(request: Request) -> bool:
    return request.headers.get("metadata", "").lower() == "true"


def answer_imds(request: Request, compute: dict[str, Any], interface: Callable[[], Interface]) -> Response:
    root, category, *rest = [*(segment.lower() for segment in request.segments), "", ""]
    if not has_metadata_header(request):
        return bad_request("Required metadata header not specified", "no-header")
    if "x-forwarded-for" in request.headers:
        return bad_request("The X-Forwarded-For header is not allowed", "forwarded")
    if root != "metadata":
        return not_found()
    if category == "versions":
        return document({"apiVersions": NEWEST_VERSIONS[::-1]})
    if not re.fullmatch(r"20\d\d-\d\d-\d\d", request.query.get("api-version", "")):
        message = "api-version is invalid or was not specified in the request."
        return bad_request(message, "no-api-version", **{"newest-versions": NEWEST_VERSIONS})
    if category in UNMODELLED or (category == "scheduledevents" and request.method == "POST"):
        return gap()
    if request.method != "GET":
        return document({"error": "Method not allowed"}, 405, "method")
    if category == "scheduledevents":
        return document({"DocumentIncarnation": 0, "Events": []})
    if category != "instance":
        return not_found()
    node: Any = {"compute": compute, "network": network_of(interface())}
    for segment in filter(None, rest):
        node = {name.lower(): child for name, child in children_of(node).items()}.get(segment)
        if node is None:
            return not_found()
    return present(node, request.query.get("format", "json").lower())


def children_of(node: Any) -> dict[str, Any]:
    if isinstance(node, list):
        return {str(index): item for index, item in enumerate(node)}
    return node if isinstance(node, dict) else {}


def present(node: Any, form: str) -> Response:
    if form == "text" and isinstance(node, str):
        return text(node)
    if form == "text":
        return text("\n".join(name + "/" * (not isinstance(child, str)) for name, child in children_of(node).items()))
    if form != "json" or isinstance(node, str):
        return bad_request("A leaf node can be read with format=text only", "leaf-format")
    return document(node)


def network_of(interface: Interface) -> dict[str, Any]:
    subnet = interface.address.network
    ipv4 = {
        "ipAddress": [{"privateIpAddress": str(interface.address.ip), "publicIpAddress": ""}],
        "subnet": [{"address": str(subnet.network_address), "prefix": str(subnet.prefixlen)}],
    }
    mac = interface.mac.replace(":", "").upper()
    return {"interface": [{"ipv4": ipv4, "ipv6": {"ipAddress": []}, "macAddress": mac}]}


def answer_wireserver(request: Request, vm_id: str) -> Response:
    asked = (request.method, request.segments, request.query.get("comp"))
    if asked == ("GET", ["machine"], "goalstate"):
        return Response(200, GOAL_STATE.format(id=vm_id).encode(), "text/xml; charset=utf-8")
    if asked == ("POST", ["machine"], "health"):
        return text("")
    if asked == ("GET", [], "versions"):
        versions = b"<Versions><Preferred><Version>2012-11-30</Version></Preferred></Versions>"
        return Response(200, versions, "text/xml; charset=utf-8")
    return gap()
