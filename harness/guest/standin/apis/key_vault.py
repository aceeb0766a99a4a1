"""Key Vault's GET secret."""

from __future__ import annotations

import re
from typing import Any

from ..exchange import Request, Response, document, gap, retry_later
from ..request_log import RequestLog
from .bearer import token_problem
from .store import CREATED, Store, version_of

VAULT_RESOURCE = "https://vault.azure.net"
TOKEN_PROBLEMS = {
    "audience": f"AKV10022: Invalid audience. Expected {VAULT_RESOURCE}.",
    "bad-token": "[BearerReadAccessTokenFailed] Error validating token.",
    "challenge": "AKV10000: Request is missing a Bearer or PoP token.",
}
# After 7.6 the versions are dates again.
API_VERSIONS = re.compile(r"(2015-06-01|2016-10-01|7\.[0-6]|20(2[5-9]|[3-9]\d)-\d\d-\d\d)(-preview(\.\d)?)?")


def vault_error(status: int, code: str, message: str, reason: str | None = None, **more: Any) -> Response:
    return document({"error": {"code": code, "message": message, **more}}, status, reason)


def check_bearer(request: Request, tenant: str) -> Response | None:
    problem = token_problem(request, "vault")
    if not problem:
        return None
    response = vault_error(401, "Unauthorized", TOKEN_PROBLEMS[problem], problem)
    authority = f"https://login.microsoftonline.com/{tenant}"
    response.headers["WWW-Authenticate"] = f'Bearer authorization="{authority}", resource="{VAULT_RESOURCE}"'
    return response


def answer_vault(request: Request, settings: dict[str, Any], store: Store, log: RequestLog) -> Response:
    refusal = check_bearer(request, settings["tenantId"])
    if refusal:
        return refusal
    if not API_VERSIONS.fullmatch(request.query.get("api-version", "")):
        return vault_error(400, "BadParameter", "The api-version is missing or not recognized.", "no-api-version")
    if log.is_due("vault", "throttled", settings["faults"]["throttled"]):
        message = "Request was not processed because too many requests were received."
        return retry_later(vault_error(429, "Throttled", message, "throttled"))
    if log.is_due("vault", "forbidden", settings["faults"]["forbidden"]):
        message = "Caller is not authorized to perform action on resource."
        return vault_error(403, "Forbidden", message, "forbidden", innererror={"code": "ForbiddenByRbac"})
    collection, name, version, *_ = [*request.segments, "", "", ""]
    if request.method != "GET" or collection.lower() != "secrets" or version == "versions":
        return gap()
    base = f"https://{request.host}/secrets"
    attributes = {"enabled": True, "created": CREATED, "updated": CREATED, "recoveryLevel": "Recoverable"}
    if not name:
        listed = [{"id": f"{base}/{known}", "attributes": attributes} for known in store.secrets]
        return document({"value": listed, "nextLink": None})
    if not name.replace("-", "0").isalnum():
        return vault_error(400, "BadParameter", f"The request URI contains an invalid name: {name}", "bad-name")
    if version.isalpha() and len(version) != 32:
        return vault_error(400, "BadParameter", f"Method GET does not allow operation '{version}'", "bad-version")
    value = {known.lower(): value for known, value in store.secrets.items()}.get(name.lower())
    if value is None:
        message = f"A secret with (name/id) {name} was not found in this key vault."
        return store.lacking(vault_error(404, "SecretNotFound", message), name)
    # A scenario has one value for a secret, so every version is that one.
    version = version or version_of(name)
    response = document({"value": value, "id": f"{base}/{name}/{version}", "attributes": attributes, "tags": {}})
    response.item = name
    return response
