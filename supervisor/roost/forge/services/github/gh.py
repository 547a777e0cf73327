"""Requests through `gh`."""

import json
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from roost.forge.services import calls
from roost.forge.services.allowance import RequestAllowance
from roost.forge.services.calls import ForgeReply
from roost.forge.services.service import ForgeError, SignedOut, Unreachable
from roost.sandbox.launcher import Environment

NEEDS_SIGN_IN = 4  # gh's exit status
ESCAPES = "--allow-escape-sequences"  # a new gh prints no coloured log without it, and an older one does not know it


async def knows(host: str, environment: Environment) -> bool:
    """Whether it is a GitHub of the user's. gh would send an enterprise token to any host that it is given."""
    if environment.variables.get("GH_HOST", "").lower() == host:
        return True
    done = await calls.run(["gh", "config", "get", "user", f"--host={host}"], environment)
    return done.status == 0 and bool(done.output.strip())


class Gh:
    def __init__(self, site: str, environment: Environment) -> None:
        self.site, self.environment = site, environment
        self.host = urlsplit(site).netloc
        self.allowance = RequestAllowance(site)

    async def call(
        self, path: str, method: str = "GET", fields: Mapping[str, Any] | None = None, last: int | None = None
    ) -> ForgeReply:
        """With `last`, only that many bytes of the end are read."""
        resource = "graphql" if path == "graphql" else "core"
        self.allowance.admit(resource, time.time())
        argv = ["gh", "api", "--include", f"--hostname={self.host}", f"--method={method}", path]
        given = b"" if fields is None else json.dumps(fields).encode()
        if given:
            argv.append("--input=-")
        done = await calls.run([*argv, ESCAPES] if last else argv, self.environment, given=given, last=last)
        if last and done.output.startswith(b"unknown flag"):
            done = await calls.run(argv, self.environment, last=last)
        sign_in = f"Sign in with `gh auth login --hostname {self.host}`."
        if done.status == NEEDS_SIGN_IN:
            raise SignedOut(f"gh is not signed in to {self.host}.", sign_in)
        reply = calls.read_end(done, last) if last else calls.read_reply(done.output)
        if done.status is None or reply is None or (last and reply.ok and done.status):
            raise calls.no_answer(self.site, "gh", done)
        if resource == "core":
            self.allowance.spend(resource, 1)
        self.allowance.note(resource, reply, _is_limit(reply, failed=done.status != 0), time.time())
        if reply.status == 401:
            raise SignedOut(f'{self.site} does not accept gh\'s sign-in. It said: "{reply.said}"', sign_in)
        if reply.status >= 500:
            raise Unreachable(f'{self.site} is failing. It said: "{reply.said}"')
        return reply

    async def ask(self, step: str, path: str, method: str = "GET", fields: Mapping[str, Any] | None = None) -> Any:
        return calls.parsed(await self.call(path, method, fields), self.site, step)

    async def query(self, step: str, query: str, **variables: object) -> Any:
        """Its data. A part of the repository that is not found is null there, and any other error is raised."""
        reply = await self.call("graphql", "POST", {"query": query, "variables": variables})
        body = calls.parsed(reply, self.site, step)
        data = body.get("data") or {}
        self.allowance.spend("graphql", (data.get("rateLimit") or {}).get("cost", 1))
        if not data or any(x.get("type") != "NOT_FOUND" or len(x.get("path", ())) != 2 for x in body.get("errors", ())):
            raise ForgeError(f'Could not {step}. {self.site} said: "{reply.said}"')
        return data


def _is_limit(reply: ForgeReply, failed: bool) -> bool:
    """GitHub refuses with 403, with 429, or for GraphQL with 200 and an error."""
    if reply.status == 429:
        return True
    if reply.status not in (200, 403) or not failed:
        return False
    spent = reply.headers.get("x-ratelimit-remaining") == "0"
    return spent or "retry-after" in reply.headers or "rate limit" in reply.said.lower()
