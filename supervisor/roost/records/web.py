"""Where the web page is served, and who may use it. Codes and secrets are kept only as digests."""

from dataclasses import dataclass

from typing_extensions import TypedDict

from roost.records.database import Database
from roost.records.rows import Row


class PushKeys(TypedDict):
    p256dh: str
    auth: str


class Subscription(TypedDict):
    """Where a browser takes notifications, in the words of `PushSubscription.toJSON`."""

    endpoint: str
    keys: PushKeys


@dataclass(frozen=True, kw_only=True)
class Site(Row):
    table = "web_site"
    serving: bool = False
    host: str = "127.0.0.1"
    port: int = 0
    url: str | None = None  # of the proxy in front
    push_key: str = ""  # the private key that signs notifications


@dataclass(frozen=True, kw_only=True)
class PairingLink(Row):
    table = "web_links"
    digest: str
    read_only: bool
    expires_at: float


@dataclass(frozen=True, kw_only=True)
class Device(Row):
    table = "web_devices"
    name: str
    digest: str
    read_only: bool
    paired_at: float
    seen_at: float
    push: Subscription | None = None
    push_problem: str | None = None  # why its last notification was not taken


def site(db: Database) -> Site:
    return db.first(Site, "true") or Site()


def save_site(db: Database, new: Site) -> None:
    with db.transaction():
        db.run("DELETE FROM web_site")
        db.insert(new)


def open_link(db: Database, digest: str, now: float) -> PairingLink | None:
    return db.first(PairingLink, "digest = ? AND expires_at > ?", digest, now)


def drop_links(db: Database, expiring_before: float) -> None:
    with db.transaction():
        db.run("DELETE FROM web_links WHERE expires_at < ?", expiring_before)


def devices(db: Database) -> list[Device]:
    return db.select(Device, "true ORDER BY id")


def device_with(db: Database, digest: str) -> Device | None:
    return db.first(Device, "digest = ?", digest)
