"""HTTPS on loopback: a certificate for `localhost`, and a proxy that stands in front of the page."""

import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from socketserver import BaseRequestHandler, ThreadingTCPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def certify(file):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now, day = datetime.now(UTC), timedelta(days=1)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False).sign(
        key, hashes.SHA256()
    )
    file.write_bytes(signed.public_bytes(Encoding.PEM))
    file.with_suffix(".key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return file


def serving(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
    return tls


class Relay(BaseRequestHandler):
    def handle(self):
        with (
            suppress(OSError),  # the browser has hung up
            self.server.tls.wrap_socket(self.request, server_side=True) as browser,
            socket.create_connection(("127.0.0.1", self.server.page_port)) as page,
        ):
            while True:
                source = browser if browser.pending() else select.select([browser, page], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (page if source is browser else browser).sendall(data)


@contextmanager
def behind_https(roost):
    """The page's `pair_url` and `url` at a proxy that ends TLS and passes the rest on, as Tailscale's does."""
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads, proxy.tls = True, serving(certify(roost.folder / "proxy.pem"))
        proxy.page_port = int(roost.client.web()["url"].rpartition(":")[2])
        threading.Thread(target=proxy.serve_forever, args=(0.05,)).start()
        try:
            yield roost.client.web(url=f"https://localhost:{proxy.server_address[1]}")
        finally:
            proxy.shutdown()
