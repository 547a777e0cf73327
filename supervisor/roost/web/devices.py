"""Pairing a device, knowing it again, and revoking it."""

import asyncio
import hashlib
import itertools
import math
import secrets
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from roost import shapes
from roost.errors import Conflict, NotFound, RoostError, Unauthorized, Unavailable
from roost.records import web
from roost.records.database import Database
from roost.records.web import Device, PairingLink, Subscription
from roost.text import excerpt

LINK_LIFE = 600  # seconds
ATTEMPTS, WINDOW = 10, 60  # wrong codes in so many seconds, from everyone together: a proxy hides who is asking
KINDS = ("iphone", "ipad", "android", "mac", "windows", "linux")  # a phone's User-Agent names a desktop too


class TooMany(RoostError):
    code, status = "too_many", 429


class Devices:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._misses: deque[float] = deque(maxlen=ATTEMPTS)
        self._reading: dict[asyncio.Timeout, int] = {}

    def listed(self) -> list[shapes.Device]:
        return [view(device) for device in web.devices(self._db)]

    def invite(self, *, read_only: bool) -> tuple[str, float]:
        """A code that pairs one device, and when it expires."""
        code, now = secrets.token_urlsafe(16), time.time()
        web.drop_links(self._db, now)
        link = self._db.insert(PairingLink(digest=_digest(code), read_only=read_only, expires_at=now + LINK_LIFE))
        self._misses.clear()  # or a stranger's guesses could keep the owner out
        return code, link.expires_at

    def withdraw_invitations(self) -> None:
        web.drop_links(self._db, math.inf)

    def pair(self, code: str, user_agent: str, authorization: str = "", key: str | None = None) -> str:
        """Trade a code for a secret. A browser that is paired keeps its own, and takes the link's access.

        A new secret follows from the code and the browser's random `key`, so a repeat gets the reply that was lost.
        """
        if len(self._misses) == ATTEMPTS and time.monotonic() - self._misses[0] < WINDOW:
            raise TooMany("There have been too many attempts to pair.", "Wait a minute.")
        now, held = time.time(), _secret_in(authorization)
        secret = _digest(f"{code} {key or secrets.token_urlsafe(32)}")
        if web.device_with(self._db, _digest(secret)):
            return secret
        present = web.device_with(self._db, _digest(held))
        if not (link := web.open_link(self._db, _digest(code), now)):
            self._misses.append(time.monotonic())
            if present:
                raise Conflict(f"That link has been used, or has expired. This device stays paired as {present.name}.")
            revoked = "This device is no longer paired. " if held else ""
            raise Unauthorized(f"{revoked}That link has been used, or has expired.", "`roost web` prints a new one.")
        with self._db.transaction():
            self._db.delete(link)
            if present:
                self._db.update(present, read_only=link.read_only)
                self._db.emit("device.changed", None, device=present.name)
                return held
            name = _spare_name(user_agent, {device.name for device in web.devices(self._db)})
            self._db.insert(
                Device(name=name, digest=_digest(secret), read_only=link.read_only, paired_at=now, seen_at=now)
            )
        return secret

    def identify(self, authorization: str) -> Device:
        if not (device := web.device_with(self._db, _digest(_secret_in(authorization)))):
            raise Unauthorized("This device is not paired.", "`roost web` prints a link that pairs it.")
        if (now := time.time()) - device.seen_at > 60:
            with suppress(Unavailable):  # a full disk must not lock anyone out
                self._db.update(device, seen_at=now)
        return device

    def subscribe(self, device: Device, subscription: Subscription) -> None:
        """A subscription is one browser's, so any other device that has it is an earlier pairing of this one."""
        for other in web.devices(self._db):
            if other.id != device.id and other.push and other.push["endpoint"] == subscription["endpoint"]:
                self.revoke(other.name)
        if subscription != device.push:
            record_push(self._db, device, subscription)

    def revoke(self, name: str) -> shapes.Device:
        """By its name or id."""
        device = next((each for each in web.devices(self._db) if name in (each.name, str(each.id))), None)
        if not device:
            raise NotFound(f"No device is named '{excerpt(name, 80)}'.", "See `roost web devices`.")
        self._db.delete(device)
        for limit, reader in self._reading.items():
            if reader == device.id:
                limit.reschedule(0)
        return view(device)

    @asynccontextmanager
    async def while_paired(self, device: Device) -> AsyncIterator[None]:
        """Raises `TimeoutError` from the block when the device is revoked."""
        async with asyncio.timeout(None) as limit:
            self._reading[limit] = device.id
            try:
                yield
            finally:
                del self._reading[limit]


def record_push(db: Database, device: Device, push: Subscription | None, problem: str | None = None) -> None:
    with db.transaction():
        db.update(device, push=push, push_problem=problem)
        db.emit("device.changed", None, device=device.name)


def view(device: Device) -> shapes.Device:
    return shapes.Device(
        id=device.id,
        name=device.name,
        read_only=device.read_only,
        paired_at=device.paired_at,
        seen_at=device.seen_at,
        notified=device.push is not None,
        push_problem=device.push_problem,
    )


def _secret_in(authorization: str) -> str:
    return authorization.removeprefix("Bearer").strip()


def _digest(secret: str) -> str:
    """A plain hash will do, as these are random and too long to guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _spare_name(user_agent: str, taken: set[str]) -> str:
    kind = next((kind for kind in KINDS if kind in user_agent.lower()), "browser")
    names = itertools.chain([kind], (f"{kind}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)
