"""What a host does for each request. docs/host-protocol.md describes them."""

import os
import re
from dataclasses import asdict
from typing import Protocol

from roost.host.judge import Judge
from roost.host.program import Program
from roost.host.protocol import INBOX, Message
from roost.host.typist import Guard, Reply, Typist
from roost.host.viewers import Viewers
from roost.host.wire import Wire
from roost.terminal import rows
from roost.terminal.emulator import Emulator
from roost.terminal.keys import check_keys
from roost.terminal.screen import Colors, Engine


class Served(Protocol):
    """The parts of a host that requests act on."""

    spec: Message
    program: Program
    emulator: Emulator
    judge: Judge
    typist: Typist
    viewers: Viewers
    watchers: set[Wire]
    lingers: bool

    def look(self) -> Message: ...

    def drain(self) -> None: ...

    def viewers_changed(self) -> None: ...

    def paint_soon(self) -> None: ...

    def compact_soon(self) -> None: ...


def handle(host: Served, wire: Wire, request: Message) -> None:
    def reply(fields: Message) -> None:
        wire.send({"op": "reply", "n": request.get("n") if isinstance(request, dict) else None, **fields})

    try:
        if not _for_viewer(host, wire, request):
            _for_supervisor(host, wire, request, reply)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, re.error) as error:
        reply({"error": f"The host cannot act on this request: {error}"})


def styled(screen: Engine, history: int) -> str:
    return rows.to_ansi("\n".join(screen.history(history))).rstrip("\n")


def _for_viewer(host: Served, wire: Wire, request: Message) -> bool:
    """Viewers' messages get no reply. Returns whether this was one."""
    match request["op"]:
        case "input":
            request["data"].encode(errors="surrogateescape")  # fail now, even if it has to wait its turn
            if (kind := request.get("kind", "key")) != "report" and host.viewers.use(wire):
                host.viewers_changed()
            host.typist.person(request["data"], kind)
        case "view" if request.get("passive"):
            host.viewers.view_passively(wire)
            host.paint_soon()
        case "view":
            host.viewers.view(wire, int(request["cols"]), int(request["rows"]))
            host.viewers_changed()
        case "focus":
            if host.emulator.modes().focus:
                host.typist.person("\x1b[I" if request["gained"] else "\x1b[O", "report")
        case "colors":
            if notice := host.emulator.set_colors(Colors(*request["colors"])):
                host.program.write(notice)
        case "history":
            limit = min(request.get("limit") or host.spec["scrollback"], host.spec["scrollback"])
            wire.send({"op": "history", "rows": host.emulator.screen.history(limit)})
            host.compact_soon()
        case _:
            return False
    return True


def _for_supervisor(host: Served, wire: Wire, request: Message, reply: Reply) -> None:
    get = request.get
    guard = Guard(get("guard"), get("since"), bool(get("spare_draft")))
    match request:
        case {"op": "watch", "rules": dict(forms)}:
            host.judge.watch(forms)
            if host.viewers.hold_agent(bool(get("agent"))):
                host.viewers_changed()
            reply({"facts": host.look()})
            host.watchers.add(wire)
        case {"op": "look"}:
            reply({"facts": host.look(), "wrote_at": host.typist.wrote_at})
        case {"op": "sight"}:
            host.drain()
            reply({"sight": asdict(host.emulator.sight())})
        case {"op": "submit", "id": prompt, "text": str(text)}:
            how = "typed" if not get("paste") else "lines" if get("lines") else "paste"
            inbox = f"{host.spec['folder']}/{INBOX}"
            if get("inbox") and os.path.exists(inbox):
                job = host.typist.posting(inbox, request["inbox"])
            else:
                job = host.typist.typing(get("parts") or [(text, None)], float(get("pause") or 0), how)
            text.encode(errors="surrogateescape")  # fail before anything is remembered
            host.typist.submit(reply, prompt, guard, job)
        case {"op": "typed", "id": prompt}:
            reply({"typed": host.typist.has_typed(prompt)})
        case {"op": "keys", "keys": list(words)}:
            check_keys(words)
            host.typist.keys(reply, words, float(get("gap") or 0), guard, bool(get("person")))
        case {"op": "screen"}:
            host.drain()
            screen, history = host.emulator.screen, max(0, int(get("history") or 0))
            reply({"text": styled(screen, history) if get("ansi") else screen.text(history)})
            host.compact_soon()
        case {"op": "env"}:
            reply({"env": host.spec["env"], "umask": host.spec["umask"]})
        case {"op": "release"}:
            host.lingers = False
            reply({})
        case _:
            raise ValueError(f"{request['op']!r} is unknown, or lacks an argument.")
