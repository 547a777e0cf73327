"""Web Push, through a push service on loopback. A real subscription needs Google's, so the test fakes that call."""

import json
import os
import queue
import ssl
import threading
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import http_ece
import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from playwright.sync_api import expect

from roost.verify.stage import Stage
from support import PATIENCE, Roost, eventually
from web.browsing import button


def certify(file):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now, day = datetime.now(UTC), timedelta(days=1)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False).sign(
        key, hashes.SHA256()
    )
    file.write_bytes(signed.public_bytes(Encoding.PEM))
    file.with_suffix(".key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))


class Service(HTTPServer):
    """A push service, and the keys of the one browser that it serves."""

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), Handler)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
        self.socket = tls.wrap_socket(self.socket, server_side=True)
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
        jwt.decode(token, public, ["ES256"], audience=self.origin, options={"require": ["exp", "sub"]})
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


def test_a_question_is_pushed_to_a_device_that_asked_and_its_notification_opens_it(roost, service, paired):
    roost.new()
    page = paired("device", permissions=["notifications"])
    assert not roost.client.devices()[0]["notified"]
    page.evaluate(
        """(subscription) => { PushManager.prototype.subscribe = async (options) => {
            window.signer = options.applicationServerKey;
            return { toJSON: () => subscription };
        } }""",
        service.subscription,
    )
    button(page, "Turn on").tap()
    expect(button(page, "Turn off")).to_be_visible()

    roost.client.send("api", "[[run:touch pushed]]")
    message = service.next_message(page.evaluate("signer"))
    assert "touch pushed" in json.loads(message)["text"]

    devtools = page.context.new_cdp_session(page)
    assert devtools.send("Page.getAppManifest")["errors"] == []
    objections = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {each["errorId"] for each in objections} <= {"in-incognito"}
    worker = page.context.service_workers[0]
    worker.evaluate("(data) => { dispatchEvent(new PushEvent('push', { data })) }", message)
    titles = "registration.getNotifications().then((all) => all.map((each) => each.title))"
    assert eventually(lambda: worker.evaluate(titles)) == ["api asks"]
    worker.evaluate("""async () => {
        const [notification] = await registration.getNotifications();
        dispatchEvent(new NotificationEvent("notificationclick", { notification }));
    }""")
    expect(page.get_by_role("article", name="api")).to_contain_text("touch pushed")

    page.go_back()
    button(page, "Turn off").tap()
    eventually(lambda: not roost.client.devices()[0]["notified"])


def test_a_subscription_that_is_gone_is_forgotten(roost, service, caller):
    service.status = 410
    caller().pair().json("PUT", "/web/push", service.subscription)
    roost.new()
    roost.ask("api", "[[say:done]]")
    eventually(lambda: not roost.client.devices()[0]["notified"])


def test_a_subscription_needs_https_and_real_keys(service, caller):
    device, good = caller().pair(), service.subscription
    for bad in ({"endpoint": good["endpoint"].replace("https", "http")}, {"keys": {"p256dh": "AA", "auth": "é"}}):
        assert device.status("PUT", "/web/push", good | bad) == 400
