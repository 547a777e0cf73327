"""A stand-in for GitHub, on a Unix socket, to which gh's setting `http_unix_socket` sends every request."""

import json
import socketserver
import threading
import time
import traceback
from collections import Counter
from contextlib import suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

STORAGE = "logs.example.invalid"
DOCS = {"documentation_url": "https://docs.github.com/rest"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        stand_in = self.server.stand_in
        try:
            with stand_in.project.lock:
                status, headers, body = stand_in.answer(self.command, self.path, self.headers, self.read_body())
        except Exception:
            stand_in.faults.append(traceback.format_exc())
            status, headers, body = 500, {}, {"message": "The stand-in failed"}
        kind = "text/plain" if isinstance(body, bytes) else "application/json; charset=utf-8"
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response_only(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_PATCH = do_PUT = do_DELETE = do_GET

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body


class StandIn:
    """It keeps the rate limits and checks what passes. `project` has the state. Any fault fails the test at its end."""

    def __init__(self, project, socket, rest, graphql):
        self.project, self.socket, self.rest, self.graphql = project, socket, rest, graphql
        self.limit, self.used, self.reset = 5000, Counter(), int(time.time()) + 3600
        self.requests, self.faults = [], []
        self.mishaps = []  # a status, headers and a body for each of the next requests

    def start(self):
        self.server = socketserver.ThreadingUnixStreamServer(str(self.socket), Handler)
        self.server.stand_in = self
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        self.server.shutdown(), self.server.server_close(), self.socket.unlink()

    def answer(self, method, target, headers, body):
        url, body = urlsplit(target), json.loads(body) if body else None
        if headers["Host"] == STORAGE:
            assert "Authorization" not in headers
            return 200, {}, self.project.logs[int(url.path[1:])].encode()
        path = url.path
        if self.project.host == "github.com":
            assert headers["Host"] == "api.github.com"
        else:
            assert headers["Host"] == self.project.host and path.startswith(("/api/v3/", "/api/graphql"))
            path = path.removeprefix("/api").removeprefix("/v3")
        self.requests.append((method, path))
        if self.mishaps:
            return self.mishaps.pop(0)
        if not (headers["Authorization"] or "").startswith("token of-"):
            return 401, {}, {"message": "Bad credentials", **DOCS}
        viewer = headers["Authorization"].removeprefix("token of-")
        if path == "/graphql":
            return self.answer_graphql(body["query"], body.get("variables"))
        return self.answer_rest(viewer, method, path, dict(parse_qsl(url.query)), body)

    def answer_graphql(self, query, variables):
        cost = self.graphql.cost(query, variables)
        if not self.charge("graphql", cost):
            reply = {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}]}
        else:
            reply = self.graphql.execute(query, variables, {"rateLimit": {"cost": cost}, **self.project.graph()})
        return 200, self.limits("graphql"), reply

    def answer_rest(self, viewer, method, path, query, body):
        operation, where = self.rest.operation(method, path, query, body)
        if not self.charge("core", 1):
            return 403, self.limits("core"), {"message": "API rate limit exceeded for user ID 1.", **DOCS}
        status, reply = self.project.rest(operation["operationId"], viewer, where | query | (body or {}))
        if status == 302:
            self.rest.reply(operation, status, None)
            return status, {"Location": f"https://{STORAGE}/{reply}", **self.limits("core")}, b""
        return status, self.limits("core"), self.rest.reply(operation, status, reply)

    def charge(self, resource, cost):
        if allowed := self.used[resource] < self.limit:
            self.used[resource] += cost
        return allowed

    def limits(self, resource):
        stated = {"limit": self.limit, "remaining": max(0, self.limit - self.used[resource]), "reset": self.reset}
        stated |= {"used": self.used[resource], "resource": resource}
        return {f"X-RateLimit-{name}": value for name, value in stated.items()} | {"Date": formatdate(usegmt=True)}
