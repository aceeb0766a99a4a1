"""Serves every host of the table over HTTP and HTTPS: the mocks first, then the cloud's service, then the real host."""

from __future__ import annotations

import re
import selectors
import socket
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import TYPE_CHECKING, Any, cast

from ..exchange import Request, Response
from ..interface import is_prohibited
from .certificate import Authority
from .hosts import HostTable

if TYPE_CHECKING:
    from ..mocks.mocks import Mocks
    from ..services import Services

# Limit: the body of a request to a mock or a stand-in.
MAX_BODY_BYTES = 64 << 20
IDLE_SECONDS = 60
TLS_HANDSHAKE = b"\x16"


@dataclass
class Server:
    hosts: HostTable
    resolver: str
    authority: Authority
    services: Services | None
    mocks: Mocks | None
    selector: selectors.BaseSelector = field(default_factory=selectors.EpollSelector)

    def listen(self, address: str, port: int) -> None:
        listener = socket.create_server((address, port))
        self.selector.register(listener, selectors.EVENT_READ, listener)

    def serve(self) -> None:
        while True:
            for key, _ in self.selector.select():
                threading.Thread(target=self.converse, args=key.data.accept(), daemon=True).start()

    def converse(self, connection: socket.socket, client: Any) -> None:
        with connection, suppress(OSError, ValueError):
            connection.settimeout(IDLE_SECONDS)
            address, port = connection.getsockname()
            host = self.hosts.at(address)
            if is_prohibited(address):
                return
            if self.mocks and port not in host.ports and self.mocks.relay(host.name, port, connection):
                return
            is_secure = connection.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE
            with self.secure(connection, host.name) if is_secure else connection as channel:
                Handler(channel, client, cast(Any, self))
                # An answer that has no length ends with the connection, which TLS must then close in its own way.
                if isinstance(channel, ssl.SSLSocket):
                    channel.settimeout(1)
                    channel.unwrap()

    def secure(self, connection: socket.socket, name: str) -> ssl.SSLSocket:
        """`name` is for a client that does not say which host it wants."""

        def choose_certificate(channel: Any, asked: str | None, _: Any) -> None:
            nonlocal name
            name = asked.lower() if asked and self.hosts.matching(asked.lower()) else name
            channel.context = self.authority.context_for(name)

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.sni_callback = choose_certificate
        port = connection.getsockname()[1]
        try:
            return context.wrap_socket(connection, server_side=True)
        except ssl.SSLError as error:
            if "UNKNOWN_CA" in str(error) or "CERTIFICATE" in str(error):
                service = self.hosts.service_of(name)
                if self.services and service:
                    self.services.log.record(service=service, method="TLS", host=name, target="", reason="untrusted")
                elif self.mocks:
                    self.mocks.record_distrust(name, port)
            raise


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def respond(self) -> None:
        server = cast(Server, self.server)
        address, port = self.connection.getsockname()
        headers = {name.lower(): value.strip() for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, self.read_body(headers))
        name = request.host.rstrip(".")
        if not server.hosts.matching(name):
            name = server.hosts.at(address).name
        origin = ("https" if isinstance(self.connection, ssl.SSLSocket) else "http", name, port)
        service = server.hosts.service_of(name)

        response = server.mocks.answer(origin, request) if server.mocks else None
        if response:
            self.send(response)
        elif server.services and service:
            settings = server.services.settings
            response = server.services.answer(service, request, lambda: self.pass_on(origin, request, settings))
            if response:
                self.send(response, settings["server"])
        elif server.mocks and server.mocks.pass_on(origin, request, self.connection):
            self.close_connection = True
        else:
            # No client tries again after this status, and no `curl | sh` runs an empty body.
            self.send(Response(404))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = respond

    def pass_on(self, origin: tuple[str, str, int], request: Request, settings: dict[str, Any]) -> bool:
        """Lets a cloud's real host answer, if it can be reached and has what is asked for."""
        from ..mocks.upstream import Upstream

        try:
            real, start = Upstream(cast(Server, self.server).resolver, settings.get("proxy")).send(origin, request)
        except OSError:
            return False
        with real:
            if not re.match(rb"HTTP/\S+ [23]", start):
                return False
            self.close_connection = True
            while start:
                self.connection.sendall(start)
                start = real.recv(1 << 16)
        return True

    def read_body(self, headers: dict[str, str]) -> bytes:
        body = bytearray()

        def read(length: int) -> int:
            if length < 0 or len(body) + length > MAX_BODY_BYTES:
                raise ValueError("the request's body is too large")
            body.extend(self.rfile.read(length))
            return length

        if "chunked" not in headers.get("transfer-encoding", "").lower():
            read(int(headers.get("content-length", 0)))
            return bytes(body)
        while read(int(self.rfile.readline(100).partition(b";")[0], 16)):
            self.rfile.readline(100)
        while self.rfile.readline(1000).strip():
            pass
        return bytes(body)

    def send(self, response: Response, server_name: str = "bootcheck") -> None:
        has_body = response.status not in (204, 304)
        usual = {"Server": server_name, "Date": self.date_time_string(), "Content-Type": response.content_type}
        length = {"Content-Length": str(len(response.body))} if has_body else {}
        given = {name.lower() for name in response.headers}
        self.send_response_only(response.status)
        for name, value in {**usual, **length}.items():
            if name.lower() not in given:
                self.send_header(name, value)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if has_body and self.command != "HEAD":
            self.wfile.write(response.body)
