"""Answers a request from the first mock that covers it, and records what became of each."""

from __future__ import annotations

import re
import select
import socket
import traceback
from pathlib import Path
from typing import Any, Tuple
from urllib.parse import unquote

from ..exchange import Request, Response
from ..request_log import RequestLog
from . import install
from .apt import Repository
from .files import answer_folder, file_response, in_range, typed
from .git import GIT_REQUEST, answer_git
from .openpgp import SigningKey
from .other_ports import open_on_demand
from .upstream import Upstream

# A scheme, a host and a port.
Origin = Tuple[str, str, int]
WEB_START = re.compile(rb"\x16\x03|[A-Z]+ /")


def url_of(origin: Origin, path: str) -> str:
    scheme, host, port = origin
    is_usual = (scheme, port) in (("http", 80), ("https", 443))
    return f"{scheme}://{host}{'' if is_usual else f':{port}'}{path}"


class Mocks:
    open_other_ports = staticmethod(open_on_demand)
    collect_calls = staticmethod(install.collect_calls)

    def __init__(self, settings: dict[str, Any], home: Path, resolver: str) -> None:
        self.settings = settings
        self.home = home
        self.log = RequestLog(home / "mocks.jsonl")
        repositories = settings["repositories"]
        signers = {0, *(each["signer"] for each in repositories.values())}
        self.keys = {signer: SigningKey(home / "apt.key", signer) for signer in signers}
        self.upstream = Upstream(resolver, settings.get("proxy"))
        self.repositories = {
            name: Repository(each["packages"], home, self.keys[each["signer"]]) for name, each in repositories.items()
        }

    def install(self, host_names: list[str]) -> None:
        install.unpack(self.home / "mocks.tar")
        install.place_programs(self.settings["programs"])
        install.configure_apt(host_names, self.keys if self.repositories else {})

    def answer(self, origin: Origin, request: Request) -> Response | None:
        path, mark, query = request.target.partition("?")
        url = url_of(origin, re.sub("/+", "/", unquote(path)))
        for route in self.settings["routes"]:
            try:
                response = self.follow(route, url + mark + unquote(query) if route["hasQuery"] else url, request)
            except Exception as error:  # Our own mistake must be reported as ours.
                traceback.print_exc()
                self.record(origin, request, mock=route["mock"], status=500, reason="broken", said=str(error)[-500:])
                return Response(500)
            if response:
                response = in_range(response, request)
                response.headers.update(route.get("headers", {}))
                self.record(origin, request, mock=route["mock"], status=response.status)
                if response.status < 400:
                    self.bring_programs(url)
                return response
        return None

    def bring_programs(self, downloaded: str) -> None:
        for name, program in self.settings["programs"].items():
            if any(re.fullmatch(pattern, downloaded) for pattern in program["urls"]):
                install.bring(name)

    def follow(self, route: dict[str, Any], url: str, request: Request) -> Response | None:
        """The pattern's one group, if it has one, is the part of the URL that lies within a folder."""
        if "folder" in route and GIT_REQUEST.search(url):
            return answer_git(route, url, request, self.home)
        found = re.fullmatch(route["pattern"], url)
        if not found:
            return None
        if "folder" in route:
            return answer_folder(Path(route["folder"]), url, found[1] or "", request)
        if "repository" in route:
            return self.repositories[route["repository"]].answer(url)
        if "key" in route:
            key = self.keys[route["signer"]]
            return typed(key.armored().encode() if route["key"] == "armored" else key.public())
        response = file_response(Path(route["file"])) if "file" in route else typed(route["body"].encode())
        response.status = route["status"]
        return response

    def pass_on(self, origin: Origin, request: Request, client: socket.socket) -> bool:
        """Lets the real host answer. False if there is no way to it."""
        try:
            server, start = self.upstream.send(origin, request)
        except OSError as error:
            url = url_of(origin, unquote(request.target.partition("?")[0]))
            routes = [route for route in self.settings["routes"] if "folder" in route]
            folder = next((route["mock"] for route in routes if re.fullmatch(route["pattern"], url)), None)
            self.record(origin, request, status=404, reason="missing", said=str(error), folder=folder)
            return False
        status = re.match(rb"HTTP/\S+ (\d{3})", start)
        self.record(origin, request, status=int(status[1]) if status else None, reason="passed-on")
        with server:
            while start:
                client.sendall(start)
                start = server.recv(1 << 16)
        return True

    def relay(self, host: str, port: int, client: socket.socket) -> bool:
        """Joins a client to a port that no mock names. False if there is no way there, and the client speaks HTTP."""
        url = url_of(("tcp", host, port), "")
        try:
            server = self.upstream.connect(host, port)
        except OSError as error:
            if select.select([client], [], [], 1)[0] and WEB_START.match(client.recv(16, socket.MSG_PEEK)):
                return False
            self.log.record(service="mocks", method="TCP", url=url, reason="missing", said=str(error))
            return True
        self.log.record(service="mocks", method="TCP", url=url, reason="passed-on")
        with server:
            self.upstream.join(client, server)
        return True

    def record_distrust(self, host: str, port: int) -> None:
        self.log.record(service="mocks", method="TLS", url=url_of(("https", host, port), "/"), reason="untrusted")

    def record(self, origin: Origin, request: Request, **fields: Any) -> None:
        # A query may hold a token.
        url = url_of(origin, request.target.partition("?")[0])[:500]
        agent = request.headers.get("user-agent", "")[:60]
        self.log.record(service="mocks", method=request.method, url=url, agent=agent, **fields)
