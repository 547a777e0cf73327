"""One spell of being connected: `roost machines link` runs there, and ssh forwards that machine's sockets to here."""

import asyncio
import re
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress

from typing_extensions import TypedDict

import roost
from roost import shapes
from roost.errors import RoostError, Unavailable
from roost.machines import intake, ssh, unpack
from roost.machines.link import CAPABILITIES, MARK, PLAIN_PATH
from roost.machines.replies import Lost
from roost.text import excerpt
from roost.versions import is_older

# `--install` puts roost in the first folder, and pipx in the last. Neither is on the PATH that sshd gives a command.
PATH = f"$HOME/{unpack.HOME}/current/bin:$PATH:$HOME/.local/bin"
LINK = (
    f'cd; read -r roost; read -r flags; roost=$(PATH={PATH} command -v "$roost") || exit 127; '
    'exec "$roost" machines link $flags'
)
DAEMON_SOCKET = "daemon.sock"
START_LIMIT = 60  # seconds
CONTROL_LIMIT = 10
LONGEST_LINE = 1 << 20  # that the link may print


class Greeting(TypedDict):
    version: str
    capabilities: list[str]
    state: str  # a short path to its state folder


class Connection:
    def __init__(self, way: ssh.Ssh) -> None:
        from roost.machines.requests import Requests  # aiohttp is loaded only for those who have a machine

        self.version = ""
        self._ssh, self._state = way, ""
        self._link: asyncio.subprocess.Process | None = None
        self._asking = asyncio.Lock()
        self._forwarded: set[str] = set()
        self.requests = Requests(way.folder / DAEMON_SOCKET)

    async def open(self, command: str | None, *, restart: bool) -> None:
        self._ssh.prepare()
        self._link = await asyncio.create_subprocess_exec(
            *self._ssh.run(LINK),
            cwd=self._ssh.folder,
            env=self._ssh.environment(),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            limit=LONGEST_LINE,
        )
        self._complaints = asyncio.create_task(_tail(self._link.stderr))
        said = await self._ask(f"{re.sub('^~/', './', command or 'roost')}\n{'--restart' if restart else ''}")
        if said is None:
            raise await self._failure(command)
        greeting = intake.conform(Greeting, said)
        self.version, self._state = excerpt(greeting["version"], 40), greeting["state"]
        if not set(CAPABILITIES) <= set(greeting["capabilities"]):
            raise self.mismatch("It lacks something that this one needs.")
        if not PLAIN_PATH.fullmatch(self._state):  # ssh would expand ${NAME} in it, from the environment here
            raise intake.Unreadable("its state folder has no plain path")
        await self.forward(DAEMON_SOCKET)

    def mismatch(self, why: str) -> RoostError:
        """An error that says which side to upgrade."""
        name, is_newer = self._ssh.name, self.version != roost.__version__ and not is_older(self.version)
        fix = "Upgrade roost on this machine." if is_newer else f"Run `roost machines upgrade {name}`."
        return Unavailable(f"{name} has roost {self.version}, and this machine has {roost.__version__}. {why}", fix)

    async def login(self) -> shapes.Caller:
        """What a person who logged in there now would have. A remote pane gets that, and nothing of its caller's."""
        if (said := await asyncio.shield(self._ask("login"))) is None:
            raise Lost("The connection has ended.")
        return intake.conform(shapes.Caller, said)

    async def forward(self, socket: str) -> None:
        """Make a socket of that machine's state folder appear under the same name in its folder here."""
        if socket not in self._forwarded:
            (self._ssh.folder / socket).parent.mkdir(parents=True, exist_ok=True)
            if not await control(self._ssh, "forward", "-L", f"./{socket}:{self._state}/{socket}"):
                raise Lost("The connection has ended.")
            self._forwarded.add(socket)

    async def cancel(self, socket: str) -> None:
        self._forwarded.discard(socket)
        await control(self._ssh, "cancel", "-L", f"./{socket}:{self._state}/{socket}")

    def close(self) -> None:
        """End the link and all requests. The master stays for a while, and with it the screens that are in view."""
        self.requests.close()
        if self._link:
            self._complaints.cancel()
            with suppress(ProcessLookupError):
                self._link.kill()

    async def _ask(self, line: str) -> object:
        """The link's answer to a line; None if it has ended. A login script may print things of its own."""
        assert self._link and self._link.stdin and self._link.stdout
        try:
            async with self._asking, asyncio.timeout(START_LIMIT):
                self._link.stdin.write(f"{line}\n".encode())
                while said := await self._link.stdout.readline():
                    if said.startswith(MARK.encode()):
                        return intake.parse(said[len(MARK) :])
        except TimeoutError:
            raise Lost(f"roost there has not answered for {START_LIMIT} s.") from None
        except ValueError:
            raise intake.Unreadable("a line is over 1 MiB") from None
        return None

    async def _failure(self, command: str | None) -> RoostError:
        assert self._link
        name, status, said = self._ssh.name, None, ""
        with suppress(TimeoutError):
            async with asyncio.timeout(CONTROL_LIMIT):
                said, status = await self._complaints, await self._link.wait()
        if status in (126, 127):
            fix = f"`roost machines add {name} {self._ssh.destination} --install` puts it there, or --command names it."
            return Unavailable(f"{name} has no {f'program {command}' if command else 'roost on its PATH'}.", fix)
        if status == ssh.FAILED:
            return self._ssh.failure(said)
        fix = f"`roost machines add {name} {self._ssh.destination} --install` puts this version there."
        return Unavailable(f'roost failed on {name}. It said: "{ssh.last_words(said)}"', fix)


async def control(way: ssh.Ssh, *request: str) -> bool:
    """Whether the master did as asked."""
    with suppress(OSError):
        asked = await asyncio.create_subprocess_exec(
            *way.control(*request), cwd=way.folder, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
        )
        try:
            return await asyncio.wait_for(asked.wait(), CONTROL_LIMIT) == 0
        except TimeoutError:
            asked.kill()
    return False


async def _tail(stream: asyncio.StreamReader | None) -> str:
    kept = b""
    while stream and (more := await stream.read(1 << 16)):
        kept = (kept + more)[-4096:]
    return kept.decode(errors="replace")
