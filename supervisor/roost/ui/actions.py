"""What the keys after the prefix do. `ACTIONS` has one entry for each name in the config's `[keys]`.

The larger dialogs are imported when they are first opened, so that the first paint does not wait for them.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from roost.catalog import SHELL
from roost.terminal.keys import encode_paste
from roost.ui import attention, layout
from roost.ui.closing import close
from roost.ui.dialogs import Field, Help
from roost.ui.link import identity
from roost.ui.scrollback import Scrollback
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost.shapes import Machine, Pane, PaneOptions, Vendor

Action = Callable[[Workspace], None]
SOON = 3  # seconds


def start(
    space: Workspace,
    vendor: str = SHELL,
    across: bool | None = None,
    options: PaneOptions | None = None,
    refused: Callable[[str], object] | None = None,
) -> None:
    """Open a pane in the focused one's folder: beside it, below it, or with `across` None in a new tab."""
    origin = space.pane
    beside = origin["id"] if origin and across is not None else None
    tabs = space.tabs if beside is None else layout.split(space.tabs, beside, -1, bool(across))
    index = layout.tab_index(tabs, -1)
    if not (fitted := layout.arrange(-1 if index is None else tabs[index].root, space.area)):
        return space.complain("There is no room for another pane.")
    place = fitted[0][-1]

    def create() -> Pane:
        cwd, machine = (_folder_of(origin), origin["machine"]) if origin else (None, None)
        wanted: PaneOptions = {"cwd": cwd, "machine": machine, "size": [place.cols, place.rows - 1]}
        wanted.update(options or {})
        return space.link.client.create(vendor, **wanted)

    def show(pane: Pane) -> None:
        space.take_in(pane)
        space.zoomed = False
        space.edit(lambda tabs: tabs if beside is None else layout.split(tabs, beside, pane["id"], bool(across)))
        space.go_to(pane["id"])

    space.hold()
    return space.link.call(create, show, space.release, refused)


def new_agent(space: Workspace) -> None:
    from roost.ui.new_agent import NewAgent, suggested_folders

    def reopen(error: str) -> None:
        form.error, space.dialog, space.stale = error, space.dialog or form, True

    def offer(machine: str | None, vendors: list[Vendor]) -> None:
        if machine == form.machine:
            form.offer(vendors)
            space.stale = True

    def offer_machines(machines: list[Machine]) -> None:
        latest = {pane["machine"]: pane["project"] for pane in space.panes.values()}
        names = [None, *(each["name"] for each in machines if each["state"] == "connected")]
        form.offer_machines({name: latest.get(name, "") for name in names})
        look(form.machine)

    def look(machine: str | None) -> None:
        space.hold()
        space.link.call(partial(space.link.client.vendors, machine), partial(offer, machine), space.release)

    origin = space.pane
    folders = suggested_folders(origin, origin and _folder_of(origin), space.panes.values())
    form = NewAgent(origin, folders, lambda wanted: start(space, *wanted, refused=reopen), look)
    space.dialog = form
    space.hold()
    space.link.call(space.link.client.machines, offer_machines)


def answer_questions(space: Workspace) -> None:
    from roost.ui.questions import questions

    questions(space)


def find_session(space: Workspace) -> None:
    from roost.ui import history

    history.find(space)


def fork(space: Workspace) -> None:
    from roost.ui import history

    history.carry_over(space)


def review(space: Workspace) -> None:
    from roost.ui.review import Review

    if space.pane:
        space.dialog = Review(space, space.pane)


def tasks(space: Workspace) -> None:
    from roost.ui.board import Board

    space.dialog = Board(space)


def fix(space: Workspace) -> None:
    from roost.ui.review import fixable

    if (pane := space.pane) and fixable(pane) == "conflicts" and not pane["conflicts"]:
        space.say(f"{pane['name']} has no failed check and no conflict.")
    elif pane:
        sending = partial(space.link.client.fix, pane["name"], fixable(pane))
        space.link.call(sending, lambda _: space.say(f"Sent to {pane['name']}."))


def choose(space: Workspace) -> None:
    from roost.ui.chooser import Chooser

    if space.pane:
        space.dialog = Chooser(space)


def go_to_waiting(space: Workspace) -> None:
    """The news of a question comes a moment after its dialog. So if nobody waits, it goes to one who does very soon."""

    def try_again() -> None:
        if attention.waiting(space.panes.values()):
            space.on_news = None
            space.hush()
            if time.monotonic() < deadline:
                go_to_waiting(space)

    waiting, deadline = [pane["id"] for pane in attention.waiting(space.panes.values())], time.monotonic() + SOON
    space.on_news = None if waiting else try_again
    if not waiting:
        return space.say("Nobody is waiting for you.")
    after = waiting.index(space.focus) + 1 if space.focus in waiting else 0
    return space.go_to(waiting[after % len(waiting)])


def resume(space: Workspace) -> None:
    from roost.ui.remedies import offer_remedies

    if space.pane:
        offer_remedies(space, space.pane)


def rename(space: Workspace) -> None:
    if pane := space.pane:
        renamed = partial(space.link.client.acting(shown=identity(pane)).rename, pane["name"])
        space.dialog = Field("Rename pane", pane["name"], lambda name: space.link.call(partial(renamed, name)))


def rename_tab(space: Workspace) -> None:
    if (index := layout.tab_index(space.tabs, space.focus)) is not None:
        renamed = partial(layout.rename, pane=space.recent[-1])
        space.dialog = Field("Rename tab", space.tabs[index].name, lambda name: space.edit(partial(renamed, name=name)))


def go_to_tab(space: Workspace, index: int) -> None:
    if 0 <= index < len(space.tabs):
        space.go_to(space.latest(layout.panes_of(space.tabs[index].root)))


def step_tab(space: Workspace, step: int) -> None:
    if (index := layout.tab_index(space.tabs, space.focus)) is not None:
        go_to_tab(space, (index + step) % len(space.tabs))


def move_focus(space: Workspace, dx: int, dy: int) -> None:
    space.zoomed = False
    space.settle()
    if space.focus in space.places and (panes := layout.neighbours(space.places, space.recent[-1], dx, dy)):
        space.go_to(space.latest(panes))


def next_pane(space: Workspace) -> None:
    if space.tab:
        space.go_to(_along(space, 1))


def last_pane(space: Workspace) -> None:
    if space.recent[1:]:
        space.go_to(space.recent[-2])


def swap(space: Workspace, step: int) -> None:
    if space.tab[1:]:
        space.edit(partial(layout.swap, one=space.recent[-1], other=_along(space, step)))


def break_out(space: Workspace) -> None:
    if space.tab[1:]:
        space.edit(partial(layout.break_out, pane=space.recent[-1]))


def resize(space: Workspace, dx: int, dy: int) -> None:
    """Move the nearest divider that runs the right way."""
    for divider in reversed(space.dividers):
        if divider.across == bool(dx) and divider.area.holds(*space.places[space.recent[-1]][:2]):
            share = divider.share_at(divider.line.x + 2 * dx, divider.line.y + dy)
            return space.edit(partial(layout.resize, between=divider.between, share=share))
    return None


def zoom(space: Workspace) -> None:
    space.zoomed = not space.zoomed and len(space.tab) > 1
    space.settle()


def toggle_sidebar(space: Workspace) -> None:
    space.sidebar_wanted = not space.sidebar_cols
    space.settle()


def scrollback(space: Workspace) -> None:
    if space.view:
        space.with_scrollback(space.view, lambda back: setattr(back, "by_mouse", False))


def search(space: Workspace, backward: bool = True) -> None:
    def ask(back: Scrollback) -> None:
        def find(text: str) -> None:
            if text and not back.search(text, backward):
                space.complain(f"Not found: {text}")

        back.by_mouse = False
        space.dialog = Field("Search up" if backward else "Search down", "", find)

    if space.view:
        space.with_scrollback(space.view, ask, whole=True)


def paste(space: Workspace) -> None:
    if space.view and space.clipboard:
        space.view.input(encode_paste(space.clipboard.replace("\n", "\r"), space.view.modes), "paste")


def show_help(space: Workspace) -> None:
    space.dialog = Help(f"Keys, after {space.bindings.prefix_name}", space.bindings.help())


def detach(space: Workspace) -> None:
    space.detached = True


def _along(space: Workspace, step: int) -> int:
    tab = space.tab
    return tab[(tab.index(space.recent[-1]) + step) % len(tab)]


def _folder_of(pane: Pane) -> str | None:
    """Where a shell has got to, or where an agent was started."""
    import psutil

    folder = pane["cwd"]
    if pane["machine"]:
        return folder
    if pane["vendor"] == SHELL and pane["pid"] and pane["state"] != "exited":
        with suppress(psutil.Error):
            folder = psutil.Process(pane["pid"]).cwd()
    return folder if os.path.isdir(folder) else None


_WAYS = {"left": (-1, 0), "down": (0, 1), "up": (0, -1), "right": (1, 0)}

ACTIONS: dict[str, Action] = {
    "attention": go_to_waiting,
    "questions": answer_questions,
    "new_agent": new_agent,
    "review": review,
    "fix": fix,
    "tasks": tasks,
    "choose": choose,
    "resume": resume,
    "find_session": find_session,
    "fork": fork,
    "split_right": partial(start, across=True),
    "split_down": partial(start, across=False),
    **{f"focus_{way}": partial(move_focus, dx=dx, dy=dy) for way, (dx, dy) in _WAYS.items()},
    **{f"resize_{way}": partial(resize, dx=dx, dy=dy) for way, (dx, dy) in _WAYS.items()},
    "next_pane": next_pane,
    "last_pane": last_pane,
    "swap_previous": partial(swap, step=-1),
    "swap_next": partial(swap, step=1),
    "zoom": zoom,
    "rename": rename,
    "close": close,
    "new_tab": start,
    "next_tab": partial(step_tab, step=1),
    "previous_tab": partial(step_tab, step=-1),
    "break_out": break_out,
    "rename_tab": rename_tab,
    "close_tab": partial(close, whole_tab=True),
    "scrollback": scrollback,
    "search": search,
    "paste": paste,
    "sidebar": toggle_sidebar,
    "help": show_help,
    "detach": detach,
}
