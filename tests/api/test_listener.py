import json
import signal
import socket
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from roost.client import Client
from roost.errors import Invalid, NotFound, TooLarge, Unauthorized, Unavailable
from roost.shapes import LONGEST_BODY, LONGEST_PROMPT
from support import eventually


def listening(roost):
    connections = psutil.Process(roost.client.daemon()["pid"]).net_connections("inet")
    return [tuple(each.laddr) for each in connections if each.status == psutil.CONN_LISTEN]


def test_it_is_off_until_asked_for_and_then_on_loopback_alone(bare):
    assert listening(bare) == []
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        refused = bare.run("serve", "--port", port)
    assert (refused.returncode, f"port {port}" in refused.stderr) == (1, True)
    served = bare.json("serve", "--port", port)
    assert served["url"] == f"http://127.0.0.1:{port}"
    assert listening(bare) == [("127.0.0.1", port)]
    assert Path(served["token_file"]).stat().st_mode & 0o777 == 0o600
    assert bare.json("serve") == served


@pytest.mark.parametrize("credentials", [None, "", "Bearer", "Bearer wrong", "Bearer é", "Basic {}", "Bearer {}x"])
def test_only_health_is_public(api, credentials):
    given = credentials and credentials.format(api.token)
    assert api("GET", "/health", Authorization=given).status == 200
    for path in ("/v1/panes", "/v1/events/stream", "/v1/no-such-route", "/openapi.json"):
        answer = api("GET", path, Authorization=given)
        assert (answer.refusal, answer.headers["WWW-Authenticate"]) == ((401, "unauthorized"), "Bearer")


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(api, header):
    assert api("GET", "/v1/panes", **header).refusal == (403, "forbidden")
    assert api("GET", "/health", **header).refusal == (403, "forbidden")


def test_its_own_origin_and_a_forwarded_port_are_not_foreign(api):
    assert api("GET", "/v1/panes", Origin=api.url).status == 200
    assert api("GET", "/v1/panes", Host="localhost:9000").status == 200


def test_the_listener_cannot_be_moved_through_itself(api):
    assert api("DELETE", "/v1/listener").refusal == (403, "forbidden")


def test_a_body_over_the_limit_is_refused_however_it_comes(roost, api):
    whole, chunked = b" " * (LONGEST_BODY + 1), iter([b" " * (1 << 20)] * 9)
    for options in ({"raw": whole}, {"raw": chunked}, {"Content_Length": str(10**12)}):
        assert api("POST", "/v1/panes", **options).refusal == (413, "too_large")
    with pytest.raises(TooLarge, match="8 MiB"):
        roost.client.send("any", "x" * LONGEST_BODY)


def test_the_longest_prompt_fits_with_every_character_escaped(roost, api):
    roost.new("busy", "shell", args=["sh", "-c", r"printf '\033]7501;state=working\007'; cat"])
    roost.wait("busy", "working")

    def send(length):
        return api("POST", "/v1/panes/busy/prompts", raw='{"text": "' + r"\u0041" * length + '"}')

    assert send(LONGEST_PROMPT).body["text"] == "A" * LONGEST_PROMPT
    assert send(LONGEST_PROMPT + 1).refusal == (413, "too_large")


def test_it_outlasts_the_daemon_until_it_is_turned_off(roost, api):
    roost.kill_daemon()
    roost.client.panes()
    with api.open("GET", "/v1/events/stream") as stream:
        assert stream.status == 200
        assert roost.run("serve", "--off").returncode == 0
        while stream.fp.read1():  # to the hang-up
            pass
    assert (listening(roost), api.token_file.exists()) == ([], False)
    roost.kill_daemon(signal.SIGTERM)
    assert listening(roost) == []
    roost.client.serve(api.port)
    assert api("GET", "/v1/panes").status == 401


def test_a_port_lost_between_daemons_is_reported_and_voids_the_token(roost, api):
    def take():
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", api.port))

    roost.kill_daemon()
    with eventually(take, "the port to be free"):
        found = roost.client.diagnostics()
    assert (found["listener"], api.token_file.exists()) == (None, False)
    assert f"port {api.port}" in found["problems"][0]["says"]
    roost.client.serve()
    assert roost.client.diagnostics()["problems"] == []


def test_the_client_works_by_url_and_token(roost, api):
    client = Client(url=api.url, token=api.token + "\r\n", env=roost.env)
    client.create("shell", name="far", args=["cat"], cwd=str(roost.project))
    assert client.panes() == json.loads(roost.run("ls", "--json").stdout) == api("GET", "/v1/panes").body
    with pytest.raises(NotFound):
        client.pane("near")
    with pytest.raises(Unauthorized):
        Client(url=api.url, token="wrong").panes()
    with pytest.raises(Invalid):
        Client(url="127.0.0.1:80")
    with pytest.raises(Unavailable, match="not one of roost's"):
        Client(url=roost.model.url).panes()
    roost.client.stop_serving()
    with pytest.raises(Unavailable, match="roost serve"):
        Client(url=api.url, token=api.token).panes()
