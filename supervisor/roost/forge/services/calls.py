"""Running a forge's CLI, and reading the HTTP reply that it prints."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from roost.forge.services.service import ForgeError, SignedOut, Unreachable
from roost.sandbox import launcher
from roost.sandbox.engine import outside_projects
from roost.sandbox.environment import MARK
from roost.sandbox.launcher import Environment, Outcome
from roost.text import excerpt

TIME_LIMIT = 60  # seconds
NOISY = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")  # these put colours or traces in what is printed
QUIET = {"NO_COLOR": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_PROMPT_DISABLED": "1"}
HEAD = re.compile(rb"^HTTP/[\d.]+ (\d{3})[^\n]*\n((?:[^\r\n]+\r?\n)*)\r?\n", re.MULTILINE)


class Denied(ForgeError):
    """The forge has no such thing, or keeps it from this account."""


@dataclass(frozen=True)
class ForgeReply:
    status: int
    headers: Mapping[str, str]  # by their names in lower case
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def said(self) -> str:
        """The forge's own words for a refusal."""
        try:
            body = json.loads(self.body)
            causes = [each.get("message") if isinstance(each, dict) else each for each in body.get("errors") or ()]
            words = ": ".join(str(part) for part in (body.get("message"), *causes) if part)
        except (ValueError, AttributeError):
            words = ""
        return excerpt(words, 500) or f"HTTP {self.status}"


async def run(
    argv: Sequence[str], environment: Environment, folder: str = "/", given: bytes = b"", last: int | None = None
) -> Outcome:
    """Never in a checkout, where the CLI would read the repository's settings."""
    variables = {name: value for name, value in environment.variables.items() if name not in NOISY} | QUIET
    if variables.get(MARK) and "PATH" in variables:  # a sandboxed agent could have left a program of this name
        variables["PATH"] = outside_projects(variables["PATH"])
    try:
        return await launcher.run(
            argv, folder, replace(environment, variables=variables), limit=TIME_LIMIT, given=given, last=last
        )
    except OSError as error:
        raise SignedOut(
            f"roost reaches this forge through `{argv[0]}`, which did not run ({error.strerror}).",
            "Install it, put it on PATH, and sign in with it.",
        ) from None


def read_reply(printed: bytes) -> ForgeReply | None:
    """From a status line, headers and a body, as `--include` prints them."""
    if not (found := HEAD.search(printed)):
        return None
    lines = (line.partition(":") for line in found[2].decode(errors="replace").splitlines())
    return ForgeReply(int(found[1]), {name.lower(): value.strip() for name, _, value in lines}, printed[found.end() :])


def read_end(done: Outcome, last: int) -> ForgeReply | None:
    """The same, where only the `last` bytes were kept. A refusal is short, so what has lost its start is none."""
    if len(done.output) < last:
        return read_reply(done.output)
    return ForgeReply(200, {}, done.output.partition(b"\n")[2])


def no_answer(site: str, program: str, done: Outcome) -> Unreachable:
    if done.status is None:
        return Unreachable(f"{site} did not answer within {TIME_LIMIT} s.")
    said = excerpt((done.complaint or done.output)[-500:].decode(errors="replace"), 500)
    return Unreachable(f'Could not reach {site}. {program} said: "{said}"')


def parsed(reply: ForgeReply, site: str, step: str) -> Any:
    """The body of a reply that must have gone well. `step` follows "Could not"."""
    if reply.status in (403, 404):
        raise Denied(
            f'Could not {step}. {site} said: "{reply.said}"', "See that the account that is signed in has access."
        )
    if not reply.ok:
        raise ForgeError(f'Could not {step}. {site} said: "{reply.said}"')
    try:
        return json.loads(reply.body)
    except ValueError:
        raise Unreachable(f"Could not {step}: the reply from {site} is not whole, or is not the forge's.") from None
