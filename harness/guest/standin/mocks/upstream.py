"""The way to the real host behind a mocked name, for what no mock covers."""

from __future__ import annotations

import base64
import select
import socket
import ssl
import struct
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote, urlsplit

from ..exchange import Request
from ..interface import main_routes
from ..server.hosts import is_address
from ..server.mark import marked
from ..server.resolver import real_addresses

CONNECT_SECONDS = 10
ANSWER_SECONDS = 300
# The client's own request is rewritten to be the only one on its connection.
OF_ONE_HOP = ("connection", "keep-alive", "expect", "transfer-encoding", "content-length", "upgrade")
METADATA_SERVICES = ("169.254.", "168.63.129.16")


class Upstream:
    def __init__(self, resolver: str, proxy: dict[str, Any] | None) -> None:
        self.resolver = resolver
        self.proxy = proxy

    def proxy_for(self, host: str) -> str | None:
        if not self.proxy or host.startswith(METADATA_SERVICES):
            return None
        direct = [name.lstrip("*.") or "*" for name in self.proxy["noProxy"]]
        return None if any(fnmatchcase(f".{host}", f"*.{name}") for name in direct) else str(self.proxy["url"])

    def connect(self, host: str, port: int) -> socket.socket:
        if "*" in host:
            raise OSError("only an HTTP client says which host of a pattern it wants")
        try:
            addresses = [host] if is_address(host) else real_addresses(host, self.resolver)
        except (IndexError, ValueError, struct.error):
            addresses = []
        failure = OSError(f"{host} does not resolve outside the guest")
        for address in addresses[:2]:
            if address.startswith(METADATA_SERVICES):
                raise OSError(f"{address} is a real metadata service's address")
            server = marked(socket.socket())
            try:
                if address == host:
                    # A mocked address is routed to the stand-in, unless the socket insists on another interface.
                    for name, *_ in main_routes()[:1]:
                        server.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, name.encode())
                server.settimeout(CONNECT_SECONDS)
                server.connect((address, port))
                return server
            except OSError as error:
                server.close()
                failure = OSError(f"{address}:{port}: {error.strerror or error}")
        raise failure

    def send(self, origin: tuple[str, str, int], request: Request) -> tuple[socket.socket, bytes]:
        """The connection, and the first bytes of the answer."""
        scheme, host, port = origin
        target = request.target
        headers = {name: value for name, value in request.headers.items() if name not in OF_ONE_HOP}
        if request.body or "content-length" in request.headers:
            headers["content-length"] = str(len(request.body))
        proxy = self.proxy_for(host)
        server = connect_to_proxy(proxy) if proxy else self.connect(host, port)
        try:
            if proxy and scheme == "https":
                open_tunnel(server, f"{host}:{port}", proxy)
            elif proxy:
                target = f"http://{headers.get('host', host)}{target}"
                headers.update(login_at(proxy))
            if scheme == "https":
                server = ssl.create_default_context().wrap_socket(server, server_hostname=host)
            server.settimeout(ANSWER_SECONDS)
            server.sendall(head(f"{request.method} {target}", {**headers, "connection": "close"}) + request.body)
            return server, server.recv(1 << 16)
        except OSError:
            server.close()
            raise

    @staticmethod
    def join(client: socket.socket, server: socket.socket) -> None:
        """Copies both ways, until both have ended."""
        others = {client: server, server: client}
        for each in others:
            each.settimeout(None)
        while others:
            for source in select.select(list(others), [], [])[0]:
                data = source.recv(1 << 16)
                if data:
                    others[source].sendall(data)
                else:
                    others.pop(source).shutdown(socket.SHUT_WR)


def head(first_words: str, headers: dict[str, str]) -> bytes:
    lines = [f"{first_words} HTTP/1.1", *(f"{name.title()}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode("latin-1")


def connect_to_proxy(proxy: str) -> socket.socket:
    url = urlsplit(proxy)
    if url.scheme == "https":
        raise OSError("a mocked host's other paths cannot go through a proxy that is itself reached by HTTPS")
    return marked(socket.create_connection((url.hostname, url.port or 80), CONNECT_SECONDS))


def login_at(proxy: str) -> dict[str, str]:
    url = urlsplit(proxy)
    login = unquote(f"{url.username}:{url.password or ''}").encode()
    return {"proxy-authorization": f"Basic {base64.b64encode(login).decode()}"} if url.username else {}


def open_tunnel(server: socket.socket, target: str, proxy: str) -> None:
    server.sendall(head(f"CONNECT {target}", {"host": target, **login_at(proxy)}))
    with server.makefile("rb", buffering=0) as answer:
        status = answer.readline().decode("latin-1").strip()
        while answer.readline().strip():
            pass
    if status.split()[1:2] != ["200"]:
        raise OSError(f"the proxy answered {status or 'nothing'}")
