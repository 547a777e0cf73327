"""Where a key or a paste goes: to a dialog, to an action, to the scrollback, or to the focused pane."""

from time import monotonic

from roost.terminal.keys import ALL_KEYS_AS_ESCAPES, Key, encode_key, encode_paste, key_name
from roost.ui import actions
from roost.ui.dialogs import CANCEL, TakesPaste
from roost.ui.scrollback import Scrollback
from roost.ui.view import View
from roost.ui.workspace import Workspace

LINGERING = {"resize": 0.5, "close": 1.5}  # seconds for which these change what the next key means


class Keyboard:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._last: tuple[str, float] | None = None  # an action that bears on the next key, and when it was
        self._prefix_is_text = not space.bindings.prefix.mods

    def type_through(self, text: bytes) -> bool:
        """The short way for ordinary typing. Returns False if the keys must be taken one by one."""
        space = self._space
        view = space.view
        if space.dialog or space.prefixed or space.holding or self._last or space.on_news or self._prefix_is_text:
            return False
        if not view or not view.host or view.scrollback or view.modes.kitty & ALL_KEYS_AS_ESCAPES:
            return False
        view.host.type(text)
        return True

    def press(self, key: Key) -> None:
        space = self._space
        view = space.view
        last, began = self._last or ("", 0)
        if last and monotonic() > max(began, space.released_at) + LINGERING[last]:  # the key may have been held
            last = ""
        self._last = space.on_news = None
        if dialog := space.dialog:
            space.stale = True
            if not dialog.press(key) and space.dialog is dialog:
                space.dialog = None
        elif space.prefixed or (last == "resize" and space.bindings.actions.get(key, "").startswith(last)):
            self._command(key)
        elif last == "close" and key == Key("y"):
            pass  # tmux always asks, and a yes out of habit must not reach the next pane
        elif key == space.bindings.prefix:
            space.prefixed, space.hint = True, ""
            space.hush()
        elif view and view.scrollback:
            self._in_scrollback(view, view.scrollback, key)
        elif space.drops_input():
            pass
        elif view and view.host and space.pane and space.pane["state"] != "exited":
            view.input(encode_key(key, view.modes), "key")
        elif key.name == "Enter":
            (actions.resume if view else actions.start)(space)

    def paste(self, text: str) -> None:
        space = self._space
        space.on_news = None
        if isinstance(space.dialog, TakesPaste):
            space.dialog.insert(text)
            space.stale = True
        elif not space.dialog and (view := space.view) and not space.drops_input():
            space.stale |= bool(view.scrollback) or space.prefixed
            view.scrollback, space.prefixed = None, False
            view.input(encode_paste(text, view.modes), "paste")

    def _command(self, key: Key) -> None:
        space = self._space
        space.prefixed, space.stale = False, True
        if key == space.bindings.prefix:
            if space.view:
                space.view.input(encode_key(key, space.view.modes), "key")
        elif action := space.bindings.actions.get(key):
            actions.ACTIONS[action](space)
            if (verb := action.partition("_")[0]) in LINGERING:
                self._last = verb, monotonic()
        elif key.name in "0123456789" and not key.mods:
            actions.go_to_tab(space, (int(key.name) - 1) % 10)

    def _in_scrollback(self, view: View, back: Scrollback, key: Key) -> None:
        space, name = self._space, key_name(key)
        space.stale, back.by_mouse = True, False
        if name in ("y", "Enter"):
            space.copy(back.selection())
            view.scrollback = None
        elif name == "Escape" and back.anchor:
            back.anchor = None
        elif name in (*CANCEL, "q"):
            view.scrollback = None
        elif name in ("/", "?", "C-r", "C-s"):
            # From the bottom of the history there is nothing below, so `/` looks up as well.
            actions.search(space, backward=name in ("?", "C-r") or back.top == back.bottom)
        else:
            space.with_scrollback(view, lambda back: back.move(key), whole=name == "g")
