"""The listener that `roost web` turns on. The page's libraries are imported only then."""

import asyncio
import socket
from collections.abc import Callable
from dataclasses import replace

from starlette.types import ASGIApp

from roost import shapes
from roost.daemon.serving import listen
from roost.errors import Conflict, Invalid, RoostError
from roost.panes.context import Context
from roost.records import web
from roost.text import excerpt
from roost.web import address
from roost.web.devices import Devices


class Site:
    """Its address is stored, so that it outlasts the daemon until it is turned off."""

    def __init__(self, api: ASGIApp, context: Context) -> None:
        self.devices = Devices(context.db)
        self.problem: str | None = None  # why it did not come back after a restart
        self._api, self._context, self._db = api, context, context.db
        self._hang_up: Callable[[], None] | None = None
        self._changing = asyncio.Lock()

    async def reopen(self) -> None:
        try:
            if (site := web.site(self._db)).serving:
                await self._listen(site)
        except RoostError as error:
            self.problem = f"The web page did not come back. {error}"

    async def open(self, host: str | None, port: int | None, url: str | None, *, read_only: bool) -> shapes.Web:
        """Serve the page, keeping what is not given, and invite one device."""
        from roost.web import push

        async with self._changing:
            old = web.site(self._db)
            site = replace(
                old,
                serving=True,
                host=(host or old.host).lower().strip("[]"),
                port=old.port if port is None else port,
                url=address.origin(url) if url else old.url,
                push_key=old.push_key or push.new_key(),
            )
            if not self._hang_up or (site.host, site.port) != (old.host, old.port):
                site = await self._move(old, site)
            web.save_site(self._db, site)
        code, expires_at = self.devices.invite(read_only=read_only)
        return shapes.Web(
            url=(url := address.url_of(site)),
            pair_url=f"{url}/#/pair/{code}",  # a fragment reaches no log, and no preview of the link spends it
            expires_at=expires_at,
            read_only=read_only,
            warning=address.warning(site),
        )

    async def close(self) -> None:
        """The port is kept for next time, as a browser files a device's secret under it."""
        async with self._changing:
            self._stop_listening()
            old = web.site(self._db)
            web.save_site(self._db, web.Site(port=old.port, push_key=old.push_key))
            self.devices.withdraw_invitations()

    def notify(self, pane: str, kind: str, text: str) -> None:
        if self._hang_up:
            from roost.web import push

            self._context.start(push.tell(self._db, pane, kind, text))

    async def _move(self, old: web.Site, new: web.Site) -> web.Site:
        if self._hang_up and new.port == old.port:  # the two addresses may overlap
            self._stop_listening()
            try:
                return await self._listen(new)
            except RoostError:
                await self.reopen()
                raise
        return await self._listen(new)

    async def _listen(self, site: web.Site) -> web.Site:
        from roost.daemon.page import Page

        listening = await asyncio.to_thread(_bound, site.host, site.port)
        site = replace(site, port=listening.getsockname()[1])
        hang_up = await listen(Page(self._api, self._db, self.devices), listening)
        self._stop_listening()
        self._hang_up = hang_up
        return site

    def _stop_listening(self) -> None:
        if self._hang_up:
            self._hang_up()
        self._hang_up = self.problem = None


def _bound(host: str, port: int) -> socket.socket:
    if not address.name_in(f"[{host}]" if ":" in host else host):
        raise Invalid(f"'{excerpt(host, 80)}' is not an address.", "Give one of this machine's, without a port.")
    try:
        listening = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        why = str(getattr(error, "strerror", error)).partition(" (while")[0]
        fix = "`roost web` takes another --port or --host."
        raise Conflict(f"Cannot listen on port {port} of {excerpt(host, 80)}: {why}.", fix) from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
