"""The HTTP proxy that is a sandbox's network. A connection carries one tunnel or one request, to one admitted host."""

from __future__ import annotations

import re
import socket

from roost.sandbox.outside import streams
from roost.sandbox.outside.admission import HostAdmission, HostRefused, is_listed, split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

LONGEST_HEAD = 1 << 16
PATIENCE = 30  # seconds for a request's head, or for a host to take a connection
START = r"(CONNECT) (\S+)() HTTP/1\.[01]|([A-Z]+) http://([^\s/?#]+)([!-~]*) HTTP/1\.[01]"
HOST = r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63}){0,20}|[0-9a-f:.]{2,45}"
HEADER = r"([!#-'*+.0-9A-Z^-z|~-]+):[ \t]*([^\r\n\0]*)"
OURS = ("host", "connection", "keep-alive", "proxy-connection", "proxy-authorization")


class ProxyRequest:
    def __init__(self, head: str) -> None:
        """Raises `ValueError` for all that two parsers might read differently."""
        first, *lines = head.removesuffix("\r\n\r\n").split("\r\n")
        start, headers = re.fullmatch(START, first), [re.fullmatch(HEADER, line) for line in lines]
        if not (start and all(headers)):
            raise ValueError
        self.method, address, self.path = (part for part in start.groups() if part is not None)
        self.headers = [(each[1], each[2]) for each in headers if each and each[1].lower() not in OURS]
        self.tunnel = self.method == "CONNECT"
        self.host, port = split(address)
        self.port = int(port or 80)
        framing = [(name.lower(), value.strip().lower()) for name, value in self.headers]
        framing = [each for each in framing if each[0] in ("content-length", "transfer-encoding")]
        self.chunked = framing == [("transfer-encoding", "chunked")]
        length = framing[0][1] if framing and not self.chunked else "0"
        if framing[1:] or not length.isdigit() or not re.fullmatch(HOST, self.host) or not 0 < self.port < 1 << 16:
            raise ValueError
        self.length = int(length)

    @property
    def address(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == 80 and not self.tunnel else f"{host}:{self.port}"

    def head(self, *, for_proxy: bool, credentials: str | None) -> bytes:
        path = self.path if self.path.startswith("/") else f"/{self.path}"
        target = self.address if self.tunnel else f"http://{self.address}{path}" if for_proxy else path
        headers = [("Host", self.address), *([] if self.tunnel else [*self.headers, ("Connection", "close")])]
        if credentials:
            headers.append(("Proxy-Authorization", f"Basic {credentials}"))
        lines = [f"{self.method} {target} HTTP/1.1", *(f"{name}: {value}" for name, value in headers), "", ""]
        return "\r\n".join(lines).encode("latin-1")


class Proxy:
    def __init__(self, admission: HostAdmission, env: Mapping[str, str]) -> None:
        """`env` names the user's own proxy, if there is one."""
        self.admission, self.env = admission, env

    def handle(self, client: socket.socket) -> None:
        try:
            client.settimeout(PATIENCE)
            request = ProxyRequest(_read_to(client, b"\r\n\r\n").decode("latin-1"))
            client.settimeout(None)
        except ValueError:
            return _refuse(client, 400, "roost's sandbox takes only CONNECT, and requests for http:// addresses.")
        try:
            self.admission.admit(request.host, request.port, client)
            far = self._open(request, client)
        except HostRefused as refusal:
            return _refuse(client, 403, str(refusal))
        except (OSError, ValueError) as error:
            return _refuse(client, 502, f"roost's sandbox could not reach {request.host}: {error}.")
        with far:
            send = streams.copy if request.tunnel else lambda near, far: _send_body(request, near, far)
            return streams.join(client, far, lambda: send(client, far))

    def _open(self, request: ProxyRequest, client: socket.socket) -> socket.socket:
        """It connects to the addresses that were checked, so that a second look-up cannot give others."""
        theirs = self._users_proxy(request)
        try:
            found = socket.getaddrinfo(request.host.encode(), request.port, type=socket.SOCK_STREAM)
        except socket.gaierror:
            if not theirs:
                raise
            found = []  # behind a proxy, often only it can look names up
        addresses = [str(each[4][0]) for each in found]
        self.admission.check(request.host, request.port, addresses)
        if theirs:
            return _through(theirs, request, client)
        far = _first_to_answer(addresses, request.port)
        if request.tunnel:
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            far.sendall(request.head(for_proxy=False, credentials=None))
        return far

    def _users_proxy(self, request: ProxyRequest) -> str | None:
        def setting(name: str) -> str:
            return self.env.get(name) or self.env.get(name.upper(), "")

        names = [name.strip().removeprefix("*.").lstrip(".") for name in setting("no_proxy").split(",")]
        exempt = ["localhost", "127.0.0.1", "::1", *(form for name in names if name for form in (name, f"*.{name}"))]
        if is_listed(request.host, request.port, exempt):
            return None
        return setting("https_proxy" if request.tunnel else "http_proxy") or setting("all_proxy") or None


def _through(proxy: str, request: ProxyRequest, client: socket.socket) -> socket.socket:
    from base64 import b64encode
    from urllib.parse import unquote, urlsplit

    url = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ValueError("the user's proxy is not an http:// or https:// address")
    far = socket.create_connection((url.hostname, url.port or (443 if url.scheme == "https" else 80)), PATIENCE)
    if url.scheme == "https":
        import ssl

        far = ssl.create_default_context().wrap_socket(far, server_hostname=url.hostname)
    user = url.username and b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()
    far.sendall(request.head(for_proxy=True, credentials=user))
    if request.tunnel:  # until it has agreed, it would take the client's next bytes for another request
        answer = _read_to(far, b"\r\n\r\n")
        if not re.match(rb"HTTP/1\.[01] 2", answer):
            far.close()
            raise ValueError(f"the user's proxy said {answer.splitlines()[0].decode('latin-1')}")
        client.sendall(answer)
    return far


def _first_to_answer(addresses: list[str], port: int) -> socket.socket:
    for address in addresses[:-1]:
        try:
            return socket.create_connection((address, port), PATIENCE / 6)
        except OSError:
            continue
    return socket.create_connection((addresses[-1], port), PATIENCE)


def _send_body(request: ProxyRequest, near: socket.socket, far: socket.socket) -> None:
    """Nothing after it is passed on, as that would be a request that nobody has admitted."""
    _send_exactly(request.length, near, far)
    while request.chunked:
        if (size := int(_read_to(near, b"\r\n").partition(b";")[0], 16)) < 0:
            raise ValueError
        far.sendall(b"%x\r\n" % size)
        _send_exactly(size, near, far)
        while _read_to(near, b"\r\n") != b"\r\n":  # trailers
            pass
        far.sendall(b"\r\n")
        if not size:
            break
    while near.recv(streams.CHUNK):
        pass
    raise ConnectionResetError  # the client has gone, so the answer need not go on


def _send_exactly(count: int, near: socket.socket, far: socket.socket) -> None:
    while count:
        if not (data := near.recv(min(count, streams.CHUNK))):
            raise ConnectionResetError
        far.sendall(data)
        count -= len(data)


def _read_to(connection: socket.socket, end: bytes) -> bytes:
    """A byte at a time, so that what follows stays in the socket."""
    data = bytearray()
    while not data.endswith(end):
        if not (byte := connection.recv(1)) or len(data) > LONGEST_HEAD:
            raise ValueError("the connection ended early")
        data += byte
    return bytes(data)


def _refuse(client: socket.socket, status: int, words: str) -> None:
    """The words are in the status line too, which is all that some clients show of a refused tunnel."""
    body, line = f"{words}\n".encode(), " ".join(words.split()).encode("ascii", "replace")[:500]
    head = b"HTTP/1.1 %d %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close"
    client.sendall(head % (status, line, len(body)) + b"\r\n\r\n" + body)
    client.shutdown(socket.SHUT_WR)
    client.settimeout(1)
    while client.recv(streams.CHUNK):  # closing on unread data would reset the connection, and lose the words
        pass
