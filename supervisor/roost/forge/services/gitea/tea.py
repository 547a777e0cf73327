"""Requests through `tea`. As of 0.12 it exits with 0 whatever the reply's status, and prints headers to stderr."""

import json
import tempfile
import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from roost.forge.services import calls
from roost.forge.services.allowance import RequestAllowance
from roost.forge.services.calls import ForgeReply
from roost.forge.services.service import SignedOut, Unreachable
from roost.sandbox.launcher import Environment

PAGE = 50  # the most that a stock server gives
RESOURCE = "api"


@dataclass(frozen=True)
class Login:
    name: str
    site: str
    ssh_host: str


async def logins(environment: Environment) -> list[Login]:
    """The default one is first. tea's listing has no tokens."""
    done = await calls.run(["tea", "login", "list", "--output", "json"], environment)
    try:
        listed = sorted(json.loads(done.output), key=lambda each: str(each["default"]).lower() != "true")
        return [Login(each["name"], each["url"].rstrip("/"), each["ssh_host"]) for each in listed]
    except (ValueError, KeyError, TypeError):
        raise SignedOut("`tea login list` failed.", "Run it to see why.") from None


class Tea:
    def __init__(self, site: str, environment: Environment) -> None:
        self.site, self.environment = site, environment
        self.allowance = RequestAllowance(site)
        self._login: str | None = None

    async def call(
        self, path: str, method: str = "GET", fields: Mapping[str, str] | None = None, last: int | None = None
    ) -> ForgeReply:
        """With `last`, only that many bytes of the end are read."""
        self.allowance.admit(RESOURCE, time.time())
        argv = ["tea", "api", "--include", f"--login={await self._login_name()}", f"--method={method}"]
        with tempfile.TemporaryDirectory(prefix="roost-") as folder:
            for name, text in (fields or {}).items():
                # tea would split an argument at its commas. From a file it takes all but the last newline.
                Path(folder, name).write_text(f"{text}\n", "utf-8", "replace")
                argv.append(f"--Field={name}=@{name}")
            done = await calls.run([*argv, path], self.environment, folder, last=last)
        reply = calls.read_end(done, last) if last else calls.read_reply(done.complaint)
        if done.status != 0 or reply is None:
            self._login = None
            if b"No help topic" in done.complaint or b"flag provided but not defined" in done.complaint:
                raise SignedOut("This tea has no command `api`.", "Install tea 0.12 or later.")
            raise calls.no_answer(self.site, "tea", done)
        if not last:
            reply = replace(reply, body=done.output)
        self.allowance.spend(RESOURCE, 1)
        self.allowance.note(RESOURCE, reply, reply.status == 429, time.time())
        if reply.status == 401:
            self._login = None
            raise SignedOut(f'{self.site} does not accept tea\'s sign-in. It said: "{reply.said}"', self._sign_in)
        if reply.status >= 500:
            raise Unreachable(f'{self.site} is failing. It said: "{reply.said}"')
        return reply

    async def ask(self, step: str, path: str, method: str = "GET", fields: Mapping[str, str] | None = None) -> Any:
        return calls.parsed(await self.call(path, method, fields), self.site, step)

    async def maybe(self, path: str) -> Any:
        """None where the forge has no such thing, or does not show it to this account."""
        reply = await self.call(path)
        return None if reply.status in (403, 404, 405) else calls.parsed(reply, self.site, f"read {path}")

    async def each(self, step: str, path: str, within: str = "", **query: str) -> AsyncIterator[Any]:
        """The items of every page, which are the body or its field `within`. A server may make its pages shorter."""
        seen = set()
        for page in count(1):
            reply = await self.call(f"{path}?{urlencode({**query, 'limit': PAGE, 'page': page})}")
            body = calls.parsed(reply, self.site, step)
            new = [item for item in (body[within] if within else body) or () if item and item["id"] not in seen]
            for item in new:
                seen.add(item["id"])
                yield item
            total = reply.headers.get("x-total-count", "")
            if not new or (total.isdigit() and len(seen) >= int(total)):
                return

    @property
    def _sign_in(self) -> str:
        return f"Sign in with `tea login add --url {self.site}`."

    async def _login_name(self) -> str:
        if self._login is None:
            self._login = next((each.name for each in await logins(self.environment) if each.site == self.site), None)
        if self._login is None:
            raise SignedOut(f"tea is not signed in to {self.site}.", self._sign_in)
        return self._login
