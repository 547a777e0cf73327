"""What a host does for each request.

A client that connects gets `hello {protocol, capabilities, launch, pid, host_pid}`. Each message has an `op`. A
request carries a number `n`, which its `reply` repeats.

watch {rules, agent}    replaces the named rules, and from then on pushes `facts` at every change
look                    the facts, once all waiting output is read; `wrote_at` is when a person last typed text
sight                   what the rules see
submit {id, text}       checks, types the text and presses Enter, as one step; an `id` is typed only once
typed {id}              whether that prompt was typed
keys {keys, gap}        presses keys by their tmux names, and types other words
screen {ansi, history}  the screen, and up to `history` rows above it
env                     the environment and the umask, for a restart
release                 lets a lingering host exit

`submit` and `keys` answer `not_ready` if the rule that `guard` names does not hold, or has not held since
exactly `since`. They answer `typing` while a person types or earlier input is pending, and at a draft if
`spare_draft` is set or the cursor has been moved back into it. These fields of `submit` change how it types:

paste   as a bracketed paste, if the program has asked for those
lines   one paste for each line, or for each 500 characters; an image's name is split between two pastes
pause   wait that long before Enter, with people's keys held back; no Enter if a rule named `ask:...` then holds
parts   paste each `[text, shown]`, and wait for a new match of the pattern `shown`
inbox   if the launch's folder has the inbox file, add this line to it and type nothing

A viewer's messages have no `n`, and get no reply. It is sent `frame` with the changed rows as `[y, row]`, and
`copy` if the program writes to the clipboard and it was the last to use the pane.

view {cols, rows}    send me frames, and take my size; with `passive`, never resize the pane
input {data, kind}   bytes for the program; a `key` or a `paste` takes the viewer's size, and a `report` does not
focus {gained}       passed on if the program asked for focus events
colors {colors}      the outer terminal's foreground, background and palette
history {limit}      ask for the scrollback, and then the screen

When the program ends, the host writes its exit file and sends the same fields as `exit`. Those have the last
screen with 200 rows of history, and a `code` that is the exit status, or 128 plus the number of a signal.
"""

import os
import re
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
            reply({"sight": host.emulator.sight()._asdict()})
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
