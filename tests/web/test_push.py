"""Web Push, through a push service on loopback. A real subscription needs Google's, so the test fakes that call."""

import asyncio
import json
import os
import queue
import re
import threading
from base64 import urlsafe_b64decode, urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import http_ece
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import expect

from roost.records import web
from roost.verify.stage import Stage
from roost.web import push
from support import PATIENCE, Roost, eventually
from web.browsing import button
from web.tls import certify, serving

pytestmark = pytest.mark.linux("macOS trusts the Keychain, and not SSL_CERT_FILE")

WHOLE_BROWSER = True  # for its notifications
# The browser's end of a subscription, which outlasts a reload.
SUBSCRIBING = """(subscription => {
    const held = { toJSON: () => subscription, unsubscribe: async () => { window.name = "" } };
    PushManager.prototype.getSubscription = async () => (window.name ? held : null);
    PushManager.prototype.subscribe = async (options) => (window.name = options.applicationServerKey) && held;
})"""
HIDING = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""
TITLES = "registration.getNotifications().then((all) => all.map((each) => each.title))"


class Service(HTTPServer):
    """A push service, and the keys of the one browser that it serves."""

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), Handler)
        self.socket = serving(certificate).wrap_socket(self.socket, server_side=True)
        self.origin, self.status, self.posts = f"https://localhost:{self.server_port}", 201, queue.Queue()
        self.key, self.secret = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        point = self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        keys = {
            name: urlsafe_b64encode(raw).decode().rstrip("=")
            for name, raw in (("p256dh", point), ("auth", self.secret))
        }
        self.subscription = {"endpoint": f"{self.origin}/one", "expirationTime": None, "keys": keys}

    def next_message(self, signer):
        headers, body = self.posts.get(timeout=PATIENCE)
        token, key = headers["Authorization"].removeprefix("vapid t=").split(", k=")
        assert key == signer and headers["Content-Encoding"] == "aes128gcm" and int(headers["TTL"]) > 0
        public = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), urlsafe_b64decode(key + "="))
        claims = jwt.decode(token, public, ["ES256"], audience=self.origin, options={"require": ["exp"]})
        assert claims["sub"] == "mailto:roost@example.com"
        return http_ece.decrypt(body, private_key=self.key, auth_secret=self.secret).decode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.put((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()


@pytest.fixture(scope="module")
def shared(real):
    with Stage({"goose": real("goose")}) as stage:
        certify(stage.folder / "push.pem")
        stage.env["SSL_CERT_FILE"] = str(stage.folder / "push.pem")
        yield Roost(stage)


@pytest.fixture
def service(roost):
    with Service(roost.folder / "push.pem") as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def page(roost, service, paired):
    """A device that has turned notifications on."""
    page = paired("device", permissions=["notifications"])
    assert not roost.client.devices()[0]["notified"]
    page.add_init_script(f"{SUBSCRIBING}({json.dumps(service.subscription)})")
    page.reload()
    button(page, "Turn on").tap()
    expect(page.get_by_text("They are on.")).to_be_visible()
    return page


def deliver(page, message):
    """Hand the worker a message. Returns the worker, once it shows that."""
    worker = page.context.service_workers[0]
    pushing = """(data) => new Promise((waitUntil) => {
        dispatchEvent(Object.assign(new PushEvent("push", { data }), { waitUntil }));
    })"""
    # Chromium forgets a notification that is asked for just as it is being shown.
    eventually(lambda: worker.evaluate(pushing, message) or worker.evaluate(TITLES), "the notification")
    return worker


def test_a_question_is_pushed_and_its_notification_opens_it_from_the_background(roost, service, page):
    roost.new()
    roost.client.web(url="https://desk.local")  # Apple would refuse it as the token's contact
    with page.expect_response("**/v1/panes"):
        page.evaluate(HIDING, True)
    roost.client.send("api", "[[run:touch pushed]]")
    message = service.next_message(page.evaluate("window.name"))
    assert "touch pushed" in json.loads(message)["text"]

    devtools = page.context.new_cdp_session(page)
    assert devtools.send("Page.getAppManifest")["errors"] == []
    objections = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {each["errorId"] for each in objections} <= {"in-incognito"}
    worker = deliver(page, message)
    assert worker.evaluate(TITLES) == ["api asks"]
    worker.evaluate("""async () => {
        const [notification] = await registration.getNotifications();
        dispatchEvent(new NotificationEvent("notificationclick", { notification }));
    }""")
    expect(page.get_by_role("article", name="api")).to_contain_text("touch pushed")
    expect(page.get_by_text("no longer open")).to_have_count(0)

    page.evaluate(HIDING, False)
    page.go_back()
    button(page, "Turn off").tap()
    eventually(lambda: not roost.client.devices()[0]["notified"])


def test_a_browser_that_pairs_twice_is_one_device_and_revoking_it_ends_its_notifications(roost, service, page, caller):
    first = page.evaluate("localStorage.secret")
    page.goto(roost.client.web(read_only=True)["pair_url"])
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    (device,) = roost.client.devices()
    assert device["read_only"] and device["notified"]
    worker = deliver(page, json.dumps({"pane": "api", "kind": "asks", "text": "a secret"}))

    roost.client.revoke(device["name"])
    expect(page.get_by_role("alert")).to_have_text("This device is no longer paired.")
    eventually(lambda: worker.evaluate(TITLES) == [])
    assert page.evaluate("window.name") == ""
    assert caller().status("GET", "/v1/panes", Authorization=f"Bearer {json.loads(first)}") == 401


def test_an_earlier_pairing_of_the_same_browser_goes_when_it_subscribes_again(service, caller):
    earlier, later = caller().pair(), caller().pair()
    for device in (earlier, later):
        device.json("PUT", "/web/push", service.subscription)
    assert [device.status("GET", "/web/device") for device in (earlier, later)] == [401, 200]


def test_the_page_says_when_notifications_do_not_arrive(roost, service, page):
    roost.new()
    card = page.locator(".card", has_text="Notifications")
    for status, words in ((403, "not arriving.*refused.*403"), (201, "They are on"), (410, "off.*has ended.*410")):
        service.status = status
        roost.client.send("api", "[[run:touch never]]")
        expect(card).to_contain_text(re.compile(words))
        assert ("failing" in roost.run("web", "devices").stdout) == (status == 403)
        roost.client.deny("api")
        roost.wait("api", "idle")
    assert not roost.client.devices()[0]["notified"]

    service.status = 201
    button(page, "Turn on").tap()
    expect(card).to_contain_text("They are on")
    page.context.clear_permissions()
    page.reload()
    expect(card).to_contain_text(re.compile("They are off.*no longer allows"))
    assert not roost.client.devices()[0]["notified"]


def test_a_subscription_needs_https_and_real_keys(service, caller):
    device, good = caller().pair(), service.subscription
    for bad in ({"endpoint": good["endpoint"].replace("https", "http")}, {"keys": {"p256dh": "AA", "auth": "é"}}):
        assert device.status("PUT", "/web/push", good | bad) == 400


def test_a_message_goes_by_the_proxy_of_the_environment_whose_password_is_never_shown(tmp_path, monkeypatch):
    class Proxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            asked.append((self.path, self.headers["Proxy-Authorization"]))
            self.send_error(407)

    def post():
        with ThreadPoolExecutor() as aside:  # this module's browser keeps a loop running on the main thread
            return aside.submit(asyncio.run, push._post(site, service.subscription, b"hello")).result()

    asked, site = [], web.Site(push_key=push.new_key())
    certify(tmp_path / "push.pem")
    with Service(tmp_path / "push.pem") as service, HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        for server in (proxy, service):
            threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "push.pem"))
        monkeypatch.setenv("https_proxy", f"me:secret@127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "other.test")
        with pytest.raises(ConnectionError, match=r"^the proxy answered 407$"):
            post()
        assert asked == [(f"localhost:{service.server_port}", "Basic bWU6c2VjcmV0")]
        monkeypatch.setenv("no_proxy", "localhost")
        assert post() == 201
        assert service.next_message(push.public_key(site.push_key)) == "hello"
