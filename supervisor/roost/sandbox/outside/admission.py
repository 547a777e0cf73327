"""Which hosts a sandbox may reach, and asking about the others.

In the folder of questions, which the sandbox cannot see:

    bell       a FIFO that the daemon holds open
    ID.ask     a host and a port; it is there for as long as a connection waits
    ID.reply   the daemon's answer: empty to admit the host, or else the words of the refusal
"""

from __future__ import annotations

import _thread
import json
import os
import socket
import sys
import time

from roost.sandbox.outside.streams import has_left

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from roost.sandbox.plan import Network

LOOK = 0.05  # seconds between looks for an answer
REFUSAL_HOLDS = 10  # seconds, so that a tool's retries are not each a question


class HostRefused(Exception):
    """Its text is for the model to read."""


def split(address: str) -> tuple[str, str]:
    """The host and the port, which may be empty."""
    if address.startswith("["):
        host, _, port = address[1:].partition("]")
        return host.lower(), port.removeprefix(":")
    host, _, port = address.partition(":") if address.count(":") == 1 else (address, "", "")
    return host.lower().removesuffix("."), port


def is_listed(host: str, port: int, patterns: Iterable[str]) -> bool:
    return any(
        (name in (host, "*") or (name.startswith("*.") and host.endswith(name[1:]))) and only in ("", str(port))
        for name, only in map(split, patterns)
    )


def not_listed(host: str, why: str) -> str:
    line = f'hosts = ["{host}"]'
    return f"roost's sandbox refused {host}: {why}. To allow it, the user can add `{line}` under [sandbox]."


class HostQuestion:
    def __init__(self, stem: str) -> None:
        self.stem, self.waiting = stem, 0
        self.reply: str | None = None
        self.answered_at = 0.0


class HostAdmission:
    def __init__(self, network: Network) -> None:
        self.network = network
        self._questions: dict[str, HostQuestion] = {}
        self._lock = _thread.allocate_lock()

    def admit(self, host: str, port: int, client: socket.socket) -> None:
        """This comes before any look-up, as the name itself could carry a secret."""
        network = self.network
        if is_listed(host, port, (*network["models"], *network["hosts"])):
            return
        if host == "localhost" or host.startswith("127.") or host == "::1":
            return  # its address decides, and no answer could change that
        if is_listed(host, port, network["unneeded"]):
            raise HostRefused(not_listed(host, "the agent does not need it"))
        if network["questions"] is None:
            refusal = not_listed(host, "it is not a listed host")
            print(refusal, file=sys.stderr, flush=True)  # few tools show what a proxy says
            raise HostRefused(refusal)
        if refusal := self._ask(network["questions"], host, port, client):
            raise HostRefused(refusal)

    def check(self, host: str, port: int, addresses: Iterable[str]) -> None:
        """A listed name must not lead to this machine, or into a private network, unless its address is listed too."""
        import ipaddress

        if is_listed(host, port, self.network["models"]):
            return
        for text in addresses:
            address = ipaddress.ip_address(text)
            address = getattr(address, "ipv4_mapped", None) or address
            if address.is_loopback or address.is_unspecified:
                if port in self.network["ports"]:
                    continue
                where, line = "this machine", f"ports = [{port}]"
            elif (address.is_global and not address.is_multicast and not _is_ours(str(address))) or is_listed(
                str(address), port, (each for each in self.network["hosts"] if "*" not in each)
            ):
                continue
            else:
                where, line = f"the private address {address}", f'hosts = ["{address}"]'
            raise HostRefused(
                f"roost's sandbox refused {host}: it leads to {where}. "
                f"To allow it, the user can add `{line}` under [sandbox]."
            )

    def _ask(self, folder: str, host: str, port: int, client: socket.socket) -> str:
        """All connections to a host wait on one question, which is withdrawn when the last of them gives up."""
        with self._lock:
            question = self._questions.get(host)
            if question is None or (question.reply and time.monotonic() - question.answered_at > REFUSAL_HOLDS):
                question = HostQuestion(f"{folder}/{os.urandom(6).hex()}")
                if not _ring(folder, b""):
                    return not_listed(host, "it is not a listed host, and there is nobody to ask")
                with open(f"{question.stem}.draft", "w") as file:
                    json.dump({"host": host, "port": port, "at": time.time()}, file)
                os.rename(file.name, f"{question.stem}.ask")
                self._questions[host] = question
                _ring(folder)
            question.waiting += 1
        while True:
            with self._lock:
                if question.reply is None and os.path.exists(f"{question.stem}.reply"):
                    with open(f"{question.stem}.reply", encoding="utf-8") as reply:
                        question.reply, question.answered_at = json.load(reply), time.monotonic()
                    os.unlink(f"{question.stem}.ask")
                    os.unlink(reply.name)
                if question.reply is not None:
                    return question.reply
                if has_left(client):
                    question.waiting -= 1
                    if not question.waiting:
                        del self._questions[host]
                        os.unlink(f"{question.stem}.ask")
                        _ring(folder)
                    raise ConnectionResetError
            time.sleep(LOOK)


def _ring(folder: str, sound: bytes = b".") -> bool:
    """Returns whether a daemon is there to hear."""
    try:
        with open(os.open(f"{folder}/bell", os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0) as bell:
            bell.write(sound)
    except OSError:
        return False
    return True


def _is_ours(address: str) -> bool:
    """Whether this machine would reach it from that same address. Connecting a datagram socket sends nothing."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((address, 9))
            return bool(probe.getsockname()[0] == address)
    except OSError:
        return False
