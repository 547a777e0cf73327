"""The proxy. Every host here is a listener of the test's own, which stands as the user's proxy."""

import base64
import shlex

import pytest

from boxes import Box, listening
from roost.errors import Conflict
from roost.sandbox.engine import PYTHON
from roost.sandbox.outside.admission import HostAdmission, HostRefused, is_listed
from roost.sandbox.outside.proxy import ProxyRequest
from roost.sandbox.rules import no_network
from support import eventually

SEND = """import os, socket, sys
line = socket.create_connection(("127.0.0.1", int(os.environ["https_proxy"].rpartition(":")[2])))
line.sendall(sys.argv[1].replace("|", "\\r\\n").encode())
heard = b""
while (more := line.recv(9999)) and not (heard := heard + more).endswith((b"hello", b".\\n")): pass
print(heard.decode().split("\\n", 1)[0].split()[1], heard.decode().rpartition("\\r\\n")[2])"""


def send(text):
    return shlex.join([PYTHON, "-c", SEND, text])


def get(host):
    return send(f"GET http://{host}/page HTTP/1.1|Host: {host}||")


@pytest.fixture
def theirs(bare, sandbox):
    with listening() as server:
        bare.env |= dict.fromkeys(("http_proxy", "HTTPS_PROXY"), f"http://me:pw@127.0.0.1:{server.port}")
        yield server


def test_listed_hosts_go_through_the_users_proxy_and_no_others_ride_along(bare, theirs):
    bare.paths.config.write_text('[sandbox]\nhosts = ["*.listed.test", "localhost"]\n')
    box, sign_in = Box(bare, on_ask="approve"), f"Basic {base64.b64encode(b'me:pw').decode()}"
    rider = "GET http://other.test/ HTTP/1.1||"
    assert box.says(send(f"POST http://a.listed.test/x HTTP/1.1|Content-Length: 2||hi{rider}")) == "200 hello"
    assert box.says(send("CONNECT b.listed.test:443 HTTP/1.1||GET /in HTTP/1.1||")) == "200 hello"
    assert 'nobody to ask. To allow it, the user can add `hosts = ["other.test"]`' in box.says(get("other.test"))
    assert f"leads to this machine. To allow it, the user can add `ports = [{theirs.port}]`" in box.says(
        get(f"localhost:{theirs.port}")
    )
    assert theirs.seen == [
        ("POST http://a.listed.test/x HTTP/1.1", sign_in, b"hi"),
        ("CONNECT b.listed.test:443 HTTP/1.1", sign_in, b""),
        ("GET /in HTTP/1.1", None, b""),
    ]
    assert "pw" not in box.says("env | grep -i _proxy=")
    assert [(each["command"], each["by"]) for each in bare.client.audit("box")] == [
        ("connect to other.test:80", "on-ask")
    ]


def test_another_host_is_a_question(bare, shop, theirs):
    box = Box(bare, cwd=str(shop.folder), worktree="one")

    def asked(host):
        end = box.begin(get(host))
        ask = bare.wait("box", "awaiting_input")["ask"]
        assert (ask["kind"], ask["text"]) == ("network", f"Let it connect to {host}, port 80?")
        return ask, end

    ask, end = asked("no.test")
    assert bare.run("deny", "box", "--reason", "Use the mirror").returncode == 0
    assert end()[0] == """403 roost's sandbox refused no.test: the user denied it and said "Use the mirror"."""
    with pytest.raises(Conflict):
        bare.client.approve("box", ask["id"])
    assert theirs.seen == []

    ask, end = asked("once.test")
    bare.kill_daemon()
    assert bare.wait("box", "awaiting_input")["ask"] == ask
    bare.client.approve("box", ask["id"])
    assert (end()[0], box.says(get("once.test"))) == ("200 hello", "200 hello")

    _, end = asked("always.test")
    assert bare.run("approve", "box", "--always").returncode == 0
    assert end()[0] == "200 hello"
    assert [(each["command"], each["decision"], each["by"], each["rule"]) for each in bare.client.audit("box")] == [
        ("connect to no.test:80", "deny", "person", None),
        ("connect to once.test:80", "allow", "person", None),
        ("connect to always.test:80", "allow", "person", "always.test"),
    ]
    other = Box(bare, "other", cwd=str(shop.folder), worktree="two")
    with bare.stopped_daemon():
        assert other.says(get("always.test")) == "200 hello"
        assert "there is nobody to ask" in other.says(get("once.test"))
    [allowed] = bare.json("policy", "allowed", "other")
    assert (allowed["id"], allowed["text"]) == (bare.client.pane("box")["answered"]["allowed"], "always.test")
    assert bare.json("policy", "allowed", "other", "--revoke", allowed["id"]) == []
    later = Box(bare, "later", cwd=str(shop.folder), worktree="three")
    with bare.stopped_daemon():
        assert "there is nobody to ask" in later.says(get("always.test"))


def test_a_question_goes_when_its_connection_does(bare, theirs):
    box = Box(bare)
    box.says(f"{get('slow.test')} & echo $! > pid")
    bare.wait("box", "awaiting_input")
    box.says("kill $(cat pid)")
    eventually(lambda: bare.client.pane("box")["state"] == "running")


@pytest.mark.parametrize(
    ("host", "port", "listed"),
    [
        ("a.b.example.com", 443, True),
        ("example.com", 443, False),
        ("badexample.com", 443, False),
        ("api.test", 8443, True),
        ("api.test", 443, False),
        ("api.test.other", 8443, False),
    ],
)
def test_what_a_pattern_admits(host, port, listed):
    assert is_listed(host, port, ["*.Example.com", "api.test:8443"]) is listed


@pytest.mark.parametrize(
    "address", ["127.0.0.2", "::1", "::ffff:127.0.0.1", "0.0.0.0", "10.1.2.3", "169.254.0.7", "fd00::1"]
)
def test_a_listed_name_may_not_lead_inward_unless_it_is_the_models(address):
    """The addresses are only judged. Nothing connects to them."""
    admission = HostAdmission(no_network() | {"hosts": ["*", "10.9.9.9"], "models": ["model.test:80"]})
    with pytest.raises(HostRefused, match="it leads to"):
        admission.check("listed.test", 80, ["10.9.9.9", address])
    admission.check("listed.test", 80, ["10.9.9.9"])
    admission.check("model.test", 80, [address])


@pytest.mark.parametrize(
    "head",
    [
        "GET /page HTTP/1.1",
        "GET http://listed.test@other.test/ HTTP/1.1",
        "GET http://listed.test\\.other.test/ HTTP/1.1",
        "CONNECT \x1b[2J.test:443 HTTP/1.1",
        "CONNECT listed.test:99999 HTTP/1.1",
        "POST http://listed.test/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked",
        "POST http://listed.test/ HTTP/1.1\r\nContent-Length: -1",
        "GET http://listed.test/ HTTP/1.1\r\nX: 1\n\nGET http://other.test/ HTTP/1.1",
    ],
)
def test_a_request_that_could_be_read_two_ways_is_refused(head):
    with pytest.raises(ValueError):
        ProxyRequest(f"{head}\r\n\r\n")
