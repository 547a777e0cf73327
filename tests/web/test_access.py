"""Who gets in, and to what."""

import http.client
import json
import socket
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pexpect
import pytest

from roost.client import Client
from roost.errors import Forbidden, Invalid
from roost.records.web import Site
from roost.web import access, address
from support import PATIENCE

PROXY = "https://desk.example.ts.net"


def test_nothing_about_panes_is_served_before_pairing(roost, caller):
    roost.new("secret-name", "shell", args=["cat"])
    stranger = caller()
    for path in ("/v1/panes", "/v1/panes/secret-name", "/v1/panes/other", "/v1/events/stream", "/web/projects"):
        assert stranger.status("GET", path) == 401
    for path in ("/openapi.json", "/health", "/../routes.py"):
        assert stranger.status("GET", path) == 404
    with stranger.open("GET", "/") as page:
        assert page.status == 200
        assert "default-src 'none'" in (policy := page.headers["content-security-policy"])
        assert "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert stranger.status("POST", "/web/pair", {"code": "x" * 2000}) == 413
    assert [pane["name"] for pane in stranger.pair().json("GET", "/v1/panes")] == ["secret-name"]


def test_a_link_works_once_and_expires(roost, caller):
    first = caller().pair()
    assert first.status("POST", "/web/pair", first.code) == 409
    assert first.status("POST", "/web/pair", first.code, Authorization="", Idempotency_Key="another browser's") == 401
    late = caller()
    with closing(sqlite3.connect(roost.paths.database)) as db, db:
        db.execute("UPDATE web_links SET expires_at = expires_at - 601")
    assert late.status("POST", "/web/pair", late.code) == 401


def test_neither_a_code_nor_a_secret_is_stored(roost, caller):
    device = caller().pair()
    stored = b"".join(path.read_bytes() for path in roost.paths.state.iterdir() if path.is_file())
    assert device.secret.encode() not in stored and device.code["code"].encode() not in stored


def test_wrong_codes_are_limited_until_the_next_link(caller):
    device = caller()
    assert [device.status("POST", "/web/pair", {"code": "wrong"}) for _ in range(11)] == [401] * 10 + [429]
    assert device.status("POST", "/web/pair", device.code) == 429
    assert caller().pair().status("GET", "/v1/panes") == 200


def test_revoking_a_device_ends_its_streams_and_no_others(roost, caller):
    roost.new("cat", "shell", args=["cat"])
    phone, desk = caller().pair(User_Agent="Mozilla/5.0 (iPhone; like Mac OS X)"), caller().pair()
    assert [device["name"] for device in roost.json("web", "devices")] == ["iphone", "browser"]
    streams = [phone.open("GET", path) for path in ("/v1/events/stream", "/v1/panes/cat/screen/stream")]
    with desk.open("GET", "/v1/panes/cat/screen/stream") as kept:
        assert roost.run("web", "revoke", "iphone").returncode == 0
        for stream in streams:
            with stream, pytest.raises(http.client.IncompleteRead):
                stream.read()
        assert phone.status("GET", "/v1/panes") == 401
        roost.client.keys("cat", ["later"])
        assert any(b"later" in line for line in kept)
    assert roost.run("web", "revoke", "iphone").returncode == 2


def test_a_read_only_device_changes_nothing(roost, caller):
    roost.new("cat", "shell", args=["cat"])
    viewer = caller(read_only=True).pair()
    assert viewer.status("GET", "/v1/panes/cat/turns") == 200
    verbs = ("answer", "prompts", "prompts/1/cancel", "interrupt", "stop", "keys", "seen", "check", "undo", "land")
    for path in ("/v1/panes", *(f"/v1/panes/cat/{verb}" for verb in verbs)):
        assert viewer.status("POST", path, {}) == 403
    assert viewer.status("DELETE", "/v1/panes/cat") == 403
    assert caller().pair().status("POST", "/v1/panes/cat/seen") == 200


def test_a_device_has_only_the_routes_that_the_page_needs(roost, caller):
    roost.new("cat", "shell", args=["cat"])
    device = caller().pair()
    for request in ("PUT /v1/web", "PUT /v1/listener", "GET /v1/web/devices", "POST /v1/panes/cat/exec"):
        assert device.status(*request.split(), {}) == 404
    for start in (
        {"vendor": "shell"},
        {"vendor": "goose", "env": {"A": "b"}},
        {"vendor": "goose", "args": ["--help"]},
        {"vendor": "goose", "cwd": str(roost.home)},
    ):
        assert device.status("POST", "/v1/panes", {"cwd": str(roost.project), **start}) == 403
    assert device.status("POST", "/v1/panes", 3) == 400


def test_the_page_and_the_api_do_not_share_credentials(roost, caller):
    device, listener = caller().pair(), roost.client.serve()
    token = Path(listener["token_file"]).read_text()
    assert device.status("GET", "/v1/panes", Authorization=f"Bearer {token}") == 401
    with pytest.raises(Forbidden):
        Client(url=listener["url"], token=token).web()
    device.port = urlsplit(listener["url"]).port
    assert device.status("GET", "/v1/panes") == 401
    roost.client.stop_serving()


def test_an_agent_cannot_make_a_link(roost):
    roost.new()
    refused = roost.run("web", env={"ROOST_LAUNCH": roost.secret_of("api")})
    assert (refused.returncode, refused.stdout) == (2, "")


def test_other_sites_and_rebound_names_are_refused(roost, caller):
    device = caller().pair()
    assert device.status("GET", "/", Host=f"rebound.example:{device.port}") == 403
    assert device.status("GET", "/v1/panes", Origin="http://127.0.0.1:1") == 403
    assert device.status("GET", "/v1/panes", Sec_Fetch_Site="cross-site") == 403
    assert device.status("GET", "/", Sec_Fetch_Site="cross-site") == 200  # a link from elsewhere
    assert device.status("GET", "/v1/panes", Host="localhost:9000", Origin="http://localhost:9000") == 200  # ssh -L
    assert device.status("GET", "/v1/panes", Host="desk.example.ts.net", Origin=PROXY) == 403
    assert roost.json("web", "--url", f"{PROXY.upper()}:443/")["pair_url"].startswith(f"{PROXY}/#/pair/")
    assert device.status("GET", "/v1/panes", Host="desk.example.ts.net", Origin=PROXY) == 200


def test_the_page_outlasts_the_daemon_until_it_is_turned_off(roost, caller):
    device, unused = caller().pair(), caller()
    roost.kill_daemon()
    roost.client.panes()
    assert device.status("GET", "/v1/panes") == 200
    assert roost.json("web", "--off") == {"url": None, "pair_url": None}
    with pytest.raises(ConnectionRefusedError):
        device.status("GET", "/")
    assert roost.json("web")["url"] == device.site["url"]
    assert device.status("GET", "/v1/panes") == 200
    assert unused.status("POST", "/web/pair", unused.code) == 401


def test_a_setting_that_fails_leaves_the_page_where_it_was(roost, caller):
    device = caller().pair()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = roost.run("web", "--port", taken.getsockname()[1])
    assert refused.returncode == 1 and "already in use" in refused.stderr
    assert roost.run("web", "--host", "not an address").returncode == 2
    assert roost.run("web", "--off", "--read-only").returncode == 2
    assert device.status("GET", "/v1/panes") == 200


def test_a_terminal_gets_a_qr_code_and_a_pipe_only_the_link(roost):
    drawn = pexpect.run(f"{roost.bin / 'roost'} web", env=roost.env, timeout=PATIENCE, encoding="utf-8")
    assert "█" in drawn and "/#/pair/" in drawn
    piped = roost.run("web")
    assert piped.stdout.startswith("http://127.0.0.1:") and piped.stdout.count("\n") == 1
    assert "Warning" not in piped.stderr
    assert "without HTTPS" in roost.run("web", "--url", "http://desk.example").stderr


@pytest.mark.parametrize(
    ("host", "url", "warned"),
    [("::1", None, False), ("0.0.0.0", None, True), ("192.0.2.1", None, True), ("0.0.0.0", PROXY, False)],
)
def test_listening_beyond_loopback_without_https_is_warned_of(host, url, warned):
    assert bool(address.warning(Site(host=host, port=8000, url=url))) == warned


@pytest.mark.parametrize("url", ["desk.example", "ftp://desk", f"{PROXY}/roost", "https://me@desk", f"{PROXY}:99999"])
def test_a_url_is_a_scheme_and_a_host(url):
    with pytest.raises(Invalid):
        address.origin(url)


def test_a_remote_pane_is_shared_as_a_local_one_is():
    access.check_shared("POST", "/v1/panes/far:api/answer", read_only=False)


def test_the_screen_stream_follows_a_pane_to_its_end_at_its_own_size(roost, caller):
    roost.new("sized", "shell", args=["sh", "-c", r"read x; printf '\033[31m'; stty size"], size=[111, 33])
    with caller().pair().open("GET", "/v1/panes/sized/screen/stream") as stream:
        assert json.loads(stream.readline()[5:])["pane"] == "sized"
        roost.client.keys("sized", ["Enter"])
        last = json.loads(stream.read().strip().splitlines()[-1][5:])
    assert "31m33 111" in last["text"]
