"""The real gateway process, between a plain HTTP client and a provider that each test scripts."""

import gzip
import http.client
import json
import os
import queue
import socket
import sqlite3
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from roost.gateway.messages import JOURNAL, LOCK, SOCKET
from roost.panes.gateway import routing
from roost.system import ipc
from roost.vendor import Start
from support import PATIENCE, eventually

CHAT = "/v1/chat/completions"
USAGE = b'data: {"model": "m", "choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}\n\n'


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.heard = f"http://127.0.0.1:{self.server_port}", []
        self.answer = lambda to: to.reply(200, USAGE)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.heard.append((self.path, self.headers, self.body))
        self.server.answer(self)

    do_GET = do_POST

    def reply(self, status, body=None, **headers):
        """With no body, a stream begins."""
        self.send_response(status)
        length = {"Transfer-Encoding": "chunked"} if body is None else {"Content-Length": len(body)}
        for name, value in (headers | length).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body or b"")

    def piece(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def hang_up(self):
        self.close_connection = True

    def log_message(self, *_):
        pass


class Generation:
    """One of goose's, with this test in the place of both goose and the daemon."""

    def __init__(self, control, folder, upstream, **env):
        self.control, self.folder = control, folder
        start = Start({"HOME": str(folder), "GOOSE_PROVIDER": "openai", "OPENAI_HOST": upstream, **env}, folder)
        extra = routing.through_gateway("goose", start, folder)
        self.url = urlsplit(extra.env["OPENAI_HOST"])
        self.terms = {"store": str(folder / "store.db"), "sealed": False, "spent": None, "judged": None}
        self.tell(open=routing.spec_in(extra.env), terms=self.terms | {"sessions": ["own"]})

    def tell(self, **message):
        self.control.write(json.dumps({"launch": str(self.url.port), **message}) + "\n")
        self.control.flush()
        assert next(each for each in map(json.loads, self.control) if "error" in each)["error"] is None

    def amend(self, sessions=("own",), **terms):
        self.terms |= terms
        self.tell(terms=self.terms | {"sessions": sessions})

    def request(self, path=CHAT, body=b'{"model": "asked"}', method="POST", **headers):
        connection = http.client.HTTPConnection(self.url.netloc, timeout=PATIENCE)
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, self.url.path + path, body, named)
        return connection

    def ask(self, *args, **options):
        with closing(self.request(*args, **options)) as connection:
            answer = connection.getresponse()
            answer.body = answer.read()
            return answer

    def refusal(self, *args, **options):
        answer = self.ask(*args, **options)
        return answer.status, json.loads(answer.body)["error"]["code"]

    def journal(self):
        return [json.loads(line) for line in (self.folder / JOURNAL).read_text().split("\n")[:-1]]

    def events(self):
        return [entry["event"].removeprefix("gateway.") for entry in self.journal() if "event" in entry]

    def ended_call(self):
        return eventually(lambda: [e["call"] for e in self.journal() if e.get("call", {}).get("seconds")])[-1]

    def store_session(self, session, parent):
        with closing(sqlite3.connect(self.folder / "store.db")) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS sessions (id, parent_session_id, session_type)")
            store.execute("INSERT INTO sessions VALUES (?, ?, 'sub_agent')", (session, parent))


@pytest.fixture(scope="module")
def control(tmp_path_factory):
    state = tmp_path_factory.mktemp("state")
    subprocess.run([sys.executable, "-m", "roost.gateway", state], check=True, stdout=subprocess.DEVNULL)
    with ipc.connect(state / SOCKET) as connection, connection.makefile("rw") as lines:
        yield lines
    eventually(lambda: not ipc.is_locked(state / LOCK), "the gateway to leave, as its generations have no host")


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture
def generation(control, tmp_path, provider):
    return Generation(control, tmp_path, provider.url)


def test_a_call_passes_unchanged_and_only_its_figures_are_kept(generation, provider):
    sent, packed = gzip.compress(b"private words"), gzip.compress(USAGE)
    provider.answer = lambda to: to.reply(200, packed, Content_Encoding="gzip", X_Request_Id="r1", Set_Cookie="a=b")
    headers = {"Authorization": "Bearer sk-key", "Content_Encoding": "gzip", "Accept_Encoding": "br, gzip;q=0.9, zstd"}
    for _ in range(2):
        answer = generation.ask(f"{CHAT}?key=sk-key&a=%2F+b", sent, **headers)
    assert (answer.status, answer.body, answer.headers["X-Request-Id"]) == (200, packed, "r1")
    path, heard, body = provider.heard[-1]
    assert (path, body) == (f"{CHAT}?key=sk-key&a=%2F+b", sent)
    assert dict(heard) == {
        "Host": provider.url.removeprefix("http://"),
        "Authorization": "Bearer sk-key",
        "Content-Encoding": "gzip",
        "Content-Length": str(len(sent)),
        "Accept-Encoding": "gzip;q=0.9",
    }
    call = generation.ended_call()
    assert (call["model"], call["status"], call["usage"]["input"], call["usage"]["output"]) == ("m", 200, 7, 3)
    assert not any(word in str(generation.journal()) for word in ("sk-key", "private", generation.url.path[1:]))


def test_an_error_inside_a_stream_is_passed_on_and_noted_before_the_cli_can_hang_up(generation, provider):
    error = b'event: error\ndata: {"type": "error", "error": {"type": "overloaded_error"}}\n\n'
    provider.answer = lambda to: (to.reply(200), to.piece(error), to.rfile.read(1), to.hang_up())
    with closing(generation.request("/v1/messages")) as connection:
        answer = connection.getresponse()
        assert (answer.status, answer.read1()) == (200, error)
        assert generation.journal()[-1]["call"]["status"] == 529
    assert generation.ended_call()["status"] == 529


def test_a_stream_is_not_buffered_and_a_hang_up_ends_it_upstream(generation, provider):
    ended = queue.Queue()
    provider.answer = lambda to: (to.reply(200), to.piece(b"data: 1\n\n"), ended.put(to.rfile.read(1)), to.hang_up())
    with closing(generation.request()) as connection:
        assert connection.getresponse().read1() == b"data: 1\n\n"
    assert ended.get(timeout=PATIENCE) == b""
    call = generation.ended_call()
    assert (call["status"], call["usage"], call["model"]) == (499, None, "asked")


def test_a_call_counts_if_the_cli_hangs_up_once_it_has_the_usage(generation, provider):
    provider.answer = lambda to: (to.reply(200), to.piece(USAGE), to.rfile.read(1), to.hang_up())
    with closing(generation.request()) as connection:
        assert connection.getresponse().read1() == USAGE
    assert (generation.ended_call()["status"], generation.ended_call()["usage"]["input"]) == (200, 7)


def test_a_stream_that_breaks_off_does_not_look_whole(generation, provider):
    provider.answer = lambda to: (to.reply(200), to.piece(b"data: 1\n\n"), to.hang_up())
    with pytest.raises(http.client.IncompleteRead):
        generation.ask()
    assert generation.ended_call()["status"] == 502


@pytest.mark.parametrize("status", [307, 401, 429, 500])
def test_a_redirect_or_failure_is_passed_on_and_nothing_follows_it(generation, provider, status):
    provider.answer = lambda to: to.reply(status, b"why", Location=f"{provider.url}/elsewhere", Retry_After="30")
    answer = generation.ask()
    assert (answer.status, answer.body, answer.headers["Retry-After"], len(provider.heard)) == (status, b"why", "30", 1)
    call = generation.ended_call()
    assert call["status"] == status and call["at"] + 30 <= call["resets_at"] <= call["at"] + 31 + call["seconds"]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_dropped_connection_is_not_tried_again(generation, provider, method):
    assert generation.ask(method=method, body=None).status == 200
    provider.answer = Handler.hang_up
    assert generation.refusal(f"{CHAT}?key=sk-key", method=method, body=None) == (502, "upstream_failed")
    assert len(provider.heard) == 2


def test_only_the_secret_leads_anywhere_and_only_to_the_one_upstream(generation, provider):
    with Provider() as other:
        place = other.url.removeprefix("http://")
        for path in (f"//{place}/x", f"/@{place}/x", f"/../{other.url}"):
            assert generation.ask(path, Host=place).status == 200
        assert generation.refusal(f"@{place}/x") == (404, "unknown_generation")
        assert generation.refusal(Upgrade="websocket", Connection="Upgrade", body=None) == (426, "no_websocket")
        for guess in ("", "/" + "0" * 32, other.url):
            generation.url = generation.url._replace(path=guess)
            assert generation.refusal() == (404, "unknown_generation")
        assert (len(provider.heard), other.heard) == (3, [])


def test_a_body_past_the_limit_is_refused_before_it_is_sent(generation, provider):
    assert generation.refusal(body=b"", Content_Length=str((64 << 20) + 1)) == (413, "request_too_large")
    assert provider.heard == []


def test_a_body_of_no_stated_length_is_refused_at_the_limit(generation, provider):
    provider.answer = lambda to: (all(iter(lambda: to.rfile.read1(1 << 20), b"")), to.hang_up())
    assert generation.refusal(body=(bytes(1 << 20) for _ in range(65))) == (413, "request_too_large")


def test_the_panes_proxy_is_used(control, tmp_path, provider):
    with Provider() as proxy:
        assert Generation(control, tmp_path, provider.url, HTTP_PROXY=proxy.url).ask().body == USAGE
        assert ([path for path, *_ in proxy.heard], provider.heard) == ([provider.url + CHAT], [])


def test_a_certificate_is_trusted_only_where_the_pane_names_it(control, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "own.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context, provider = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Provider()
    context.load_cert_chain(certificate, key)
    provider.socket = context.wrap_socket(provider.socket, server_side=True)
    with provider:
        url = provider.url.replace("http:", "https:")
        doubted = Generation(control, tmp_path, url).ask()
        assert doubted.status == 502 and b"CERTIFICATE_VERIFY_FAILED" in doubted.body
        assert Generation(control, tmp_path, url, NODE_EXTRA_CA_CERTS="own.pem").ask().body == USAGE


def test_a_child_waits_until_the_store_shows_its_descent(generation, provider):
    assert generation.ask(agent_session_id="own").status == 200
    with closing(generation.request(agent_session_id="grandchild")) as connection:
        eventually(lambda: "waiting" in generation.events())
        assert len(provider.heard) == 1
        generation.store_session("grandchild", "child")
        generation.store_session("child", "own")
        assert connection.getresponse().status == 200
    assert provider.heard[-1][1]["agent-session-id"] == "grandchild"
    assert generation.events() == ["opened", "waiting", "registered", "admitted"]
    assert [e["call"]["child"] for e in generation.journal() if "call" in e][-1]


def test_strangers_wait_five_at_a_time_and_are_then_refused(generation, provider):
    generation.store_session("stranger", "another")
    generation.store_session("another", "stranger")
    with ThreadPoolExecutor(5) as pool:
        waiting = [pool.submit(generation.refusal, agent_session_id="stranger") for _ in range(5)]
        eventually(lambda: generation.events().count("waiting") == 5)
        assert generation.refusal(agent_session_id="sixth") == (429, "child_pending_full")
        generation.store_session("child", "own")
        assert generation.ask(agent_session_id="child").status == 200
        assert [each.result() for each in waiting] == [(504, "child_unregistered")] * 5
    assert len(provider.heard) == 1


def test_a_seal_refuses_those_that_wait_and_a_close_ends_those_under_way(generation, provider):
    provider.answer = lambda to: (to.reply(200), to.piece(b"data: 1\n\n"), to.rfile.read(1), to.hang_up())
    with closing(generation.request()) as running, closing(generation.request(agent_session_id="new")) as waiting:
        stream = running.getresponse()
        eventually(lambda: "waiting" in generation.events())
        generation.amend(["own", "new"], sealed=True)
        assert waiting.getresponse().status == 410
        assert generation.refusal() == (410, "generation_sealed")
        generation.tell(close=True)
        with pytest.raises(http.client.IncompleteRead):
            stream.read()
    with socket.socket() as late:
        assert late.connect_ex(("127.0.0.1", generation.url.port))
    assert (generation.events(), len(provider.heard)) == (["opened", "waiting", "sealed", "refused", "closed"], 1)


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        (CHAT, {"type": "invalid_request_error", "code": "budget_spent"}),
        ("/v1/responses", {"type": "invalid_request_error", "code": "budget_spent"}),
        ("/v1/messages?beta=true", {"type": "invalid_request_error"}),
        ("/v1beta/models/m:streamGenerateContent?alt=sse", {"code": 400, "status": "FAILED_PRECONDITION"}),
    ],
)
def test_a_spent_budget_refuses_in_the_providers_shape(generation, provider, path, shape):
    generation.amend(spent="It is spent.")
    error = json.loads(generation.ask(path).body)["error"]
    assert shape.items() <= error.items() and "It is spent." in error["message"] and provider.heard == []
    assert generation.ask("/v1/models", method="GET", body=None).status == 200


def test_under_a_budget_a_call_waits_for_the_verdict_on_the_last(generation, provider):
    generation.amend(judged=0)
    generation.ask()
    with closing(generation.request()) as connection:
        assert generation.ask("/v1/models", method="GET", body=None).status == 200
        generation.amend(judged=os.path.getsize(generation.folder / JOURNAL), spent="It is spent.")
        assert connection.getresponse().status == 400
    assert [path for path, *_ in provider.heard] == [CHAT, "/v1/models"]
