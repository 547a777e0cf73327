"""The workspace's loop: keys in, rows out. A frame from a host goes to the terminal without a redraw of the rest."""

from __future__ import annotations

import os
import select
import signal
import time
from typing import TYPE_CHECKING

from roost import config
from roost.client import Client
from roost.errors import Invalid
from roost.host.client import HostClient
from roost.host.signals import signal_pipe
from roost.system import ssh_agent
from roost.system.paths import Paths
from roost.ui import attention, outer
from roost.ui.canvas import Painter, Strips
from roost.ui.link import Mirror
from roost.ui.remote import RemoteView
from roost.ui.scene import Scene
from roost.ui.view import View
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost.ui.inputs import Inputs

ENDINGS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


def attach(pane: str | None = None) -> None:
    """Show the workspace until the user detaches."""
    client, paths = Client(), Paths.current()
    if client.check_is_user("attach")["inside"]:
        raise Invalid(
            "This is already inside a roost pane, where the workspace would show itself without end.",
            "Switch panes with Ctrl+B w, or attach from another terminal.",
        )
    settings = config.load(paths.config)
    if not (os.isatty(outer.INPUT) and os.isatty(outer.OUTPUT)):
        raise Invalid("The workspace needs a terminal.", "From a script, use `roost ls` and `roost screen PANE`.")
    ssh_agent.revive(paths, os.environ)
    focus = client.pane(pane)["id"] if pane is not None else None
    space = Workspace(client, paths, settings, Mirror(client).fetch(focus=focus), outer.size())
    space.zoomed = focus is not None and len(space.tab) > 1
    with outer.taken_over(farewell=outer.CLEAR_STATUS if settings.notify.status else "") as typed:
        App(space).run(typed)
    for view in space.views.values():
        view.hide()
    space.link.finish(space.focus)


class App:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._signals = signal_pipe(signal.SIGWINCH, *ENDINGS)
        self._painter = Painter()
        self._inputs: Inputs | None = None
        self._wires: dict[int, tuple[View, HostClient]] = {}
        self._status = self._tracking = ""
        space.size = outer.size()
        space.settle()
        self._draw()
        space.timers.within(0.02, space.link.start)  # its threads would hold up the panes' first frames
        if not space.panes:
            hints = space.bindings.hints(new_agent="starts an agent", help="lists the keys", detach="detaches")
            space.hint = f"{space.bindings.prefix_name}, then: {hints}"
            space.hold()
            space.timers.within(0.05, self._offer_agent)  # by then the terminal has told its colours

    def run(self, typed: bytes) -> None:
        space, signals = self._space, self._signals
        if typed:
            self._load_inputs().take(typed)
        while True:
            wait = space.timers.run()
            if self._inputs and self._inputs.waiting:
                self._inputs.dispatch()
                wait = space.timers.run()
            if space.detached:
                return
            if space.stale or space.output:
                self._draw()
                wait = space.timers.run()
            wires = self._wires
            writing = [fd for fd, (_, host) in wires.items() if host.wire.backlog]
            reading = [outer.INPUT, signals, space.link.fd, *wires]
            readable, writable, _ = select.select(reading, writing, (), 0 if space.stale else wait)
            for fd in writable:
                wires[fd][1].wire.write()
            for fd in readable:
                if fd in wires:
                    self._hear(*wires[fd])
                elif fd == outer.INPUT:
                    (self._inputs or self._load_inputs()).read()
                elif fd == signals:
                    self._signalled()
                else:
                    space.link.deliver()

    def _load_inputs(self) -> Inputs:
        from roost.ui.inputs import Inputs  # which the first paint does not wait for

        self._inputs = Inputs(self._space, lambda: self._scene)
        return self._inputs

    def _hear(self, view: View, host: HostClient) -> None:
        space = self._space
        if view.host is not host:
            return
        changed: Strips = {}
        for message in host.receive():
            match message["op"]:
                case "frame":
                    strips = view.apply(message)
                    if strips is None or space.dialog:
                        space.stale = True
                    else:
                        changed |= strips
                    if "modes" in message:
                        space.output += self._track_mouse()
                case "history" if space.on_history:
                    space.on_history(message["rows"])
                    space.release()
                    space.stale = True
                case "copy":
                    space.output += f"\x1b]52;c;{message['base64']}\x1b\\"
        if host.wire.ended:
            view.hide()
            space.stale = True
            if isinstance(view, RemoteView):  # its connection may be back before any news of the loss
                space.timers.within(0.1, space.settle)
        if not space.stale and not space.dialog:
            focused = space.view
            outer.write(self._painter.update(changed, focused.cursor() if focused else None))

    def _offer_agent(self) -> None:
        from roost.ui import actions

        actions.start(self._space)

    def _signalled(self) -> None:
        numbers = set(os.read(self._signals, 256))
        self._space.detached |= not numbers.isdisjoint(ENDINGS)
        if not self._space.detached:
            self._space.size = outer.size()
            self._painter.forget()
            self._space.settle()

    def _draw(self) -> None:
        space, now = self._space, time.time()
        self._scene = Scene(space, now)
        output, space.output, space.stale = space.output + self._track_mouse(), "", False
        if space.config.notify.status and (status := attention.status_report(space.panes.values())) != self._status:
            self._status = status
            output += status
        outer.write(self._painter.replace(self._scene.strips, self._scene.cursor) + output)
        self._wires = {view.host.wire.fd: (view, view.host) for view in space.views.values() if view.host}
        if space.sidebar_cols and space.panes:
            times = ((pane, since) for pane in space.panes.values() for since in {None, pane["doing_since"]})
            space.timers.within(min(attention.age(pane, now, since)[1] for pane, since in times), self._tick)

    def _tick(self) -> None:
        self._space.stale = True

    def _track_mouse(self) -> str:
        view = self._space.view
        every_motion = bool(view and view.modes.mouse == 1003)
        wanted = outer.track_mouse(every_motion=every_motion) if self._space.config.mouse else ""
        before, self._tracking = self._tracking, wanted
        return "" if wanted == before else wanted
