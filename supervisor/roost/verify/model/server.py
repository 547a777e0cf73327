"""The scripted model's HTTP server, and its ledger."""

import itertools
import json
import math
import select
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Self
from urllib.parse import urlsplit

from roost.verify.model import request
from roost.verify.model.protocols import Dialect, Gemini, Tokens, dialect_at
from roost.verify.model.refusals import Refusal, allowance, refusal
from roost.verify.model.script import Move, blanks, next_move

BEAT = 0.05  # seconds between the words of a slow reply
HUNG_UP = 499
WINDOW_LEFT = 3600  # seconds until an allowance that is partly used resets
FIRST_WORDS = "Let me begin by"  # of a reply that a refusal cuts off
KEY_HEADERS = ("Authorization", "X-Api-Key", "X-Goog-Api-Key")


@dataclass(frozen=True, kw_only=True)
class ServedCall(Tokens):
    """One line of the ledger. Only a call with status 200 has a reply and tokens."""

    at: float  # when its last byte went out, by `time.time`
    status: int  # 499 if the CLI hung up first; that of a refusal, even if it came within a stream
    model: str
    prompt: str
    offered: tuple[str, ...]  # the tools; a side call, as for a title, mostly has none
    tool: str | None = None  # the one called
    reply: str | None = None
    begun: int = 0  # the input tokens of an answer that either side broke off, which the CLI may have stored


class ScriptedModel(ThreadingHTTPServer):
    """Serves in a thread, on a free loopback port, for the length of a `with` block."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.unscripted = "ok"  # the reply to a prompt that names none
        self.prompts: list[str] = []  # one for each call, as soon as it arrives
        self.bodies: deque[bytes] = deque(maxlen=8)  # of the latest requests
        self.calls: list[ServedCall] = []  # the ledger; a call is in it before the CLI can see its end
        self.serials = itertools.count(1)
        self.closing = False
        self._limits: dict[float, tuple[float, str, str]] = {}  # by length: until when, the key, and the refusal

    def server_bind(self) -> None:
        """Without looking up the address's name, which on macOS can take 35 s."""
        TCPServer.server_bind(self)
        self.server_name, self.server_port = "localhost", self.server_address[1]

    def refusal_of(self, dialect: type[Dialect], key: str, move: Move) -> Refusal | None:
        """By a limit on the key, counting one that this move begins, or else as the move says."""
        now = time.time()
        if move.limit:
            refusal(dialect, move.limited_by, 0, 0)  # a wrong name must fail this call alone
            self._limits.setdefault(move.limit, (now + move.limit, key, move.limited_by))
        end, _, name = max((each for each in list(self._limits.values()) if each[1] == key), default=(0, "", ""))
        if now < end:
            return refusal(dialect, name, math.ceil(now), math.ceil(end - now))
        return refusal(dialect, move.fail, math.ceil(now), move.resets_in) if move.fail else None

    def lift_limits(self) -> None:
        """Ahead of their time, as when the user buys credits."""
        self._limits = {length: (0, key, name) for length, (_, key, name) in self._limits.items()}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(BEAT,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing = True
        self.shutdown()
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(error := sys.exception(), ConnectionError):
            print(f"The scripted model failed: {error!r}", file=sys.stderr)


class Exchange(BaseHTTPRequestHandler):
    server: ScriptedModel
    wbufsize = 1 << 20  # an answer's end leaves in one write, after its line in the ledger
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if urlsplit(self.path).path.endswith("/models"):
            listed = {"id": "scripted", "object": "model", "created": 0, "owned_by": "roost"}
            self._json(200, {"object": "list", "data": [listed]})
        else:
            self._complain(404, "No such route.")

    def do_POST(self) -> None:
        path = urlsplit(self.path).path
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path.endswith(("count_tokens", "countTokens")):
            return self._json(200, {"input_tokens": 1200, "totalTokens": 1200})
        if (dialect := dialect_at(path)) is None:
            return self._complain(404, "No such route.")
        try:
            body = json.loads(raw)
            tools = request.tools(body)
            move = next_move(request.conversation(body), tools, self.server.unscripted)
            if schema := body.get("generationConfig", {}).get("responseJsonSchema"):  # as a router of models asks
                move = Move(move.prompt, json.dumps(blanks(schema)))
            refused = self.server.refusal_of(dialect, self._key(), move)
        except (ValueError, OverflowError) as error:
            return self._complain(400, f"Bad request or directive: {error}.")
        model = body.get("model") or path.rpartition("/")[2].partition(":")[0]
        answer = dialect(model, "".join(_filler(move.slow)) + move.text, move.tool, next(self.server.serials))
        self.server.bodies.append(raw)
        self.server.prompts.append(move.prompt)
        streams = body.get("stream") or "streamGenerate" in path
        error_event = refused.event if refused and streams else None
        headers = allowance(move.used, int(time.time()) + WINDOW_LEFT) if move.used else {}
        try:
            self._pause(move.think)
            if error_event:
                self._break_off(answer, error_event)
            elif refused:
                self._json(refused.status, refused.body, refused.headers)
            elif streams:
                self._stream(answer.stream(self._pieces(move)), headers)
            else:
                self._pause(move.slow)
                self._json(200, answer.whole(), headers)
            status = refused.status if refused else 200
        except ConnectionError:
            status = HUNG_UP
        broken_off = status == HUNG_UP or bool(error_event)
        self.server.calls.append(_call(status, answer, move, tuple(tools), broken_off=broken_off))
        return self.wfile.flush()

    def _key(self) -> str:
        return next(filter(None, map(self.headers.get, KEY_HEADERS)), "").removeprefix("Bearer ")

    def _pieces(self, move: Move) -> Iterator[str]:
        for word in _filler(move.slow):
            yield word
            self.wfile.flush()
            self._pause(BEAT)
        yield move.text

    def _begin(self, status: int, headers: Mapping[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, events: Iterable[request.Json | str], headers: Mapping[str, str]) -> None:
        self._begin(200, {"Content-Type": "text/event-stream", **headers})
        for event in events:
            self.wfile.write(_framed(event))

    def _break_off(self, answer: Dialect, error: request.Json) -> None:
        """Google's error comes as bare JSON, which its SDK notices only in a read of its own."""
        self._stream(_first_words(answer), {})
        self.wfile.flush()
        self._pause(10 * BEAT)
        self.wfile.write(json.dumps(error).encode() if isinstance(answer, Gemini) else _framed(error))

    def _pause(self, seconds: float) -> None:
        """Wait, unless the CLI hangs up meanwhile."""
        deadline = time.monotonic() + seconds
        poll = select.poll()
        poll.register(self.connection, select.POLLIN)
        while (left := deadline - time.monotonic()) > 0:
            readable = poll.poll(min(left, BEAT) * 1000)
            if self.server.closing or (readable and not self.connection.recv(1, socket.MSG_DONTWAIT)):
                raise ConnectionAbortedError

    def _json(self, status: int, body: request.Json, headers: Mapping[str, str] | None = None) -> None:
        data = json.dumps(body).encode()
        self._begin(status, {"Content-Type": "application/json", "Content-Length": str(len(data)), **(headers or {})})
        self.wfile.write(data)

    def _complain(self, status: int, message: str) -> None:
        self._json(status, {"error": {"type": "invalid_request_error", "message": message}})

    def log_message(self, format: str, *args: object) -> None:
        pass


def _framed(event: request.Json | str) -> bytes:
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()


def _first_words(answer: Dialect) -> Iterator[request.Json | str]:
    for event in answer.stream([FIRST_WORDS]):
        yield event
        if FIRST_WORDS in json.dumps(event):
            return


def _filler(seconds: float) -> list[str]:
    # Some CLIs draw a paragraph only once it is whole.
    return [f"word{beat}" + (" " if (beat + 1) % 10 else "\n\n") for beat in range(round(seconds / BEAT))]


def _call(status: int, answer: Dialect, move: Move, offered: tuple[str, ...], *, broken_off: bool) -> ServedCall:
    served: request.Json = {"tool": move.tool and move.tool.name, "reply": answer.text, **asdict(answer.tokens)}
    return ServedCall(
        at=time.time(),
        status=status,
        model=answer.model,
        prompt=move.prompt,
        offered=offered,
        begun=answer.tokens.input if broken_off else 0,
        **(served if status == 200 else {}),
    )
