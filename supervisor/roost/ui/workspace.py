"""What one client has on show: its focus, its views of the panes, and whatever it is in the middle of."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from roost.client import Client
from roost.config import Config
from roost.errors import Changed
from roost.host.timers import Timers
from roost.system.paths import Paths
from roost.terminal.screen import Colors
from roost.text import plural
from roost.ui import attention, layout, outer, sidebar
from roost.ui.bindings import Bindings
from roost.ui.dialogs import Dialog, Follows
from roost.ui.layout import Divider, Rect
from roost.ui.link import BETWEEN_TRIES, DaemonLink, Overview
from roost.ui.remote import RemoteView
from roost.ui.scrollback import Scrollback
from roost.ui.theme import theme
from roost.ui.view import View

if TYPE_CHECKING:
    from roost.shapes import Event, Pane

MESSAGE_SECONDS = 5
LONGEST_HOLD = 5
RECENT_ROWS = 800


class Workspace:
    def __init__(self, client: Client, paths: Paths, config: Config, start: Overview, size: tuple[int, int]) -> None:
        self.config, self._paths, self.size = config, paths, size
        self.bindings = Bindings(config)
        self.link = DaemonLink(client, self.update, self.complain, self._hear)
        self.timers = Timers()
        self.theme = theme(config.colors, None, bool(os.environ.get("NO_COLOR")))
        self._colors: Colors | None = None

        self.panes, self.tabs = start.panes, start.tabs
        self.recent = [pane for pane in self.panes if pane == start.focus]  # the focused pane is last
        self.zoomed = False
        self.sidebar_wanted: bool | None = None  # None leaves it to the width
        self.sidebar_scroll: int | None = None
        self.in_front = True  # the outer terminal has the focus

        self.views: dict[int, View] = {}
        self.places: dict[int, Rect] = {}  # of the panes on show, with their titles
        self.dividers: list[Divider] = []
        self._told_of_focus: View | None = None
        self._marked_seen: object = None

        self.dialog: Dialog | None = None
        self.prefixed = False
        self._held = False
        self.released_at = 0.0
        self.on_history: Callable[[list[str]], None] | None = None
        self.on_news: Callable[[], None] | None = None  # called when the panes change, until the user's next input
        self.hint = ""
        self.message: tuple[str, str] | None = None  # its text, and its colour in the theme
        self.clipboard = ""
        self.output = ""  # for the outer terminal, besides the picture
        self.stale = True
        self.detached = False

    @property
    def focus(self) -> int | None:
        return self.recent[-1] if self.recent else None

    @property
    def pane(self) -> Pane | None:
        return self.panes.get(self.recent[-1]) if self.recent else None

    @property
    def view(self) -> View | None:
        return self.views.get(self.recent[-1]) if self.recent else None

    @property
    def holding(self) -> bool:
        """Whether input is waiting for a pane, a history or a remote screen that was asked for."""
        view, pane = self.view, self.pane
        return self._held or (isinstance(view, RemoteView) and view.opening and bool(pane and pane["pid"]))

    @property
    def tab(self) -> list[int]:
        """The panes of the current tab."""
        index = layout.tab_index(self.tabs, self.focus)
        return [] if index is None else layout.panes_of(self.tabs[index].root)

    @property
    def sidebar_cols(self) -> int:
        cols = self.size[0]
        shown = cols >= sidebar.FOLDS_BELOW if self.sidebar_wanted is None else self.sidebar_wanted and cols >= 30
        return sidebar.width(cols) if shown else 0

    @property
    def area(self) -> Rect:
        """Where the panes go."""
        left = self.sidebar_cols and self.sidebar_cols + 1
        return Rect(left, 0, self.size[0] - left, self.size[1] - 1)

    def projects(self) -> dict[str, list[Pane]]:
        groups: dict[str, list[Pane]] = {}
        for pane in self.panes.values():
            above, _, name = (project := pane["project"]).rpartition("/")
            folder = f"{above}/{pane['machine']}:{name}" if pane["machine"] else project
            groups.setdefault(folder, []).append(pane)
        return groups

    def latest(self, panes: list[int]) -> int:
        """The one of these that had the focus last, or else the first."""
        return next((pane for pane in reversed(self.recent) if pane in panes), panes[0])

    def go_to(self, pane: int) -> None:
        if pane != self.focus and pane in self.panes:
            self.recent = [*(each for each in self.recent if each != pane), pane]
            self.zoomed, self.sidebar_scroll = False, None
        self.settle()

    def take_in(self, pane: Pane) -> None:
        """One that this client has just started, ahead of the daemon's news of it."""
        self.panes[pane["id"]] = pane
        self.tabs = layout.reconcile(self.tabs, self.panes)

    def edit(self, change: layout.Edit) -> None:
        """Change the layout here at once, and for everyone soon."""
        self.tabs = change(self.tabs)
        self.link.save(change, self.focus)
        self.settle()

    def update(self, snapshot: Overview) -> None:
        for pane in (each for each in snapshot.panes.values() if each is not self.panes.get(each["id"])):
            in_sight = self.in_front and pane["id"] in self.places
            if not in_sight and (news := attention.news(self.panes.get(pane["id"]), pane)):
                if self.config.notify.bell:
                    self.output += "\a"
                if self.config.notify.desktop:
                    self.output += f"\x1b]9;roost: {news}\x1b\\"
        if (self.panes, self.tabs) == (snapshot.panes, snapshot.tabs):
            return
        survivors = [pane for pane in self.tab if pane in snapshot.panes]
        self.zoomed &= self.focus in snapshot.panes
        self.panes, self.tabs = snapshot.panes, snapshot.tabs
        self.recent = [pane for pane in self.recent if pane in self.panes]
        if survivors:
            self.go_to(self.latest(survivors))
        else:
            self.settle()
        if self.on_news:
            self.on_news()

    def settle(self) -> None:
        """Bring the places, the connections and the daemon into line with the focus and the layout."""
        self.stale = True
        if self.tabs and not self.recent:
            self.recent = layout.panes_of(self.tabs[0].root)[:1]
        self.places, self.dividers = {}, []
        if (index := layout.tab_index(self.tabs, self.focus)) is not None:
            whole = None if self.zoomed else layout.arrange(self.tabs[index].root, self.area)
            self.places, self.dividers = whole or layout.arrange(self.recent[-1], self.area) or ({}, [])
        for pane, place in self.places.items():
            self._show(self.panes[pane], place._replace(y=place.y + 1, rows=place.rows - 1))
        self._report_focus()
        for pane in self.views.keys() - self.places.keys():
            (self.views[pane] if pane in self.panes else self.views.pop(pane)).hide()
        self._mark_seen()

    def set_colors(self, colors: Colors) -> None:
        self._colors, self.stale = colors, True
        self.theme = theme(self.config.colors, colors, bool(os.environ.get("NO_COLOR")))
        for view in self.views.values():
            view.colors(colors)
        with suppress(OSError):  # for programs that ask before anyone views them
            (self._paths.state / "colors.json").write_text(json.dumps(colors))

    def say(self, text: str, role: str = "accent") -> None:
        self.message, self.stale = (text, role), True
        self.timers.cancel(self.hush)
        self.timers.within(MESSAGE_SECONDS, self.hush)

    def complain(self, text: str) -> None:
        self.say(text, "failed")

    def drops_input(self) -> bool:
        """Whether the focused pane is on a machine that cannot be reached. If so, the user is told."""
        view, pane = self.view, self.pane
        if isinstance(view, RemoteView) and pane and not view.host and pane["state"] != "exited":
            self.complain(f"Not typed: {pane['name']} cannot be reached. `roost send` keeps a prompt for it.")
            return True
        return False

    def hush(self) -> None:
        self.message, self.stale = None, True

    def copy(self, text: str) -> None:
        if text:
            self.clipboard = text
            self.output += f"\x1b]52;c;{outer.base64(text)}\x1b\\"
            self.say(f"Copied {plural(len(text), 'character')}")

    def hold(self) -> None:
        """Keep what is typed from now on until `release`, as it is meant for something that is on its way."""
        self._held = True
        self.timers.within(LONGEST_HOLD, self.release)

    def release(self) -> None:
        self._held, self.on_history, self.released_at = False, None, time.monotonic()
        self.timers.cancel(self.release)

    def with_scrollback(self, view: View, then: Callable[[Scrollback], object], whole: bool = False) -> None:
        """Call `then` in the scrollback. Only recent rows are fetched at first, as all of them take a moment."""
        back, self.stale = view.scrollback, True

        def arrived(rows: list[str]) -> None:
            if back:
                back.extend(rows)
            else:
                view.freeze(rows).partial = not whole and len(rows) >= RECENT_ROWS
            if view.scrollback:
                then(view.scrollback)

        if not view.host or (back and not (back.partial and (whole or back.top < RECENT_ROWS // 4))):
            then(back or view.freeze())
        else:
            self.hold()
            self.on_history = arrived
            view.host.history(None if back or whole else RECENT_ROWS)

    def _hear(self, events: list[Event] | None) -> None:
        if isinstance(self.dialog, Follows):
            self.dialog.hear(events)

    def _show(self, pane: Pane, area: Rect) -> None:
        launch, view = pane["launch"], self.views.get(pane["id"])
        if not view or (launch and view.launch != launch):
            if view:
                view.hide()
            folder = self._paths.launch(launch) if launch else None
            view = self.views[pane["id"]] = RemoteView(launch) if pane["machine"] else View(launch, folder)
        if view.show(area) and self._colors:
            view.colors(self._colors)
        if isinstance(view, RemoteView):
            self._reach(pane, view)

    def _reach(self, pane: Pane, view: RemoteView) -> None:
        def opened(folder: str) -> None:
            if self.views.get(pane["id"]) is view and pane["id"] in self.places and not view.absence:
                view.open(Path(folder))
                if self._colors:
                    view.colors(self._colors)
                if view is self._told_of_focus:
                    view.focus(True)

        def over() -> None:
            view.opening = False
            self.settle()

        view.absence = pane["held"] or "It cannot be reached." if pane["phase"] == "unreachable" else ""
        if view.absence:
            view.hide()
            view.tried_at = 0
        elif view.wanting and (pause := view.tried_at + BETWEEN_TRIES - time.monotonic()) > 0:
            self.timers.within(pause, self.settle)
        elif view.wanting:
            view.opening, view.tried_at = True, time.monotonic()
            self.link.call(partial(self.link.client._launch_folder, pane["name"]), opened, over)

    def _report_focus(self) -> None:
        before, now = self._told_of_focus, self.view if self.in_front else None
        if before is not now:
            self._told_of_focus = now
            for view, gained in ((before, False), (now, True)):
                if view:
                    view.focus(gained)

    def _mark_seen(self) -> None:
        pane = self.pane
        if self.in_front and pane and pane["unseen"] and pane is not self._marked_seen:
            self._marked_seen = pane
            self.link.call(partial(self._seen, pane))

    def _seen(self, pane: Pane) -> None:
        with suppress(Changed):  # what is newer is marked once it has been drawn
            self.link.client.acting(shown=pane["stamp"]).seen(pane["name"])
