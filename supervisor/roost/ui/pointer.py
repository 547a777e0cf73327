"""What the mouse does. A press decides whose drag it is, and that holds until the release."""

from collections.abc import Callable
from functools import partial

from roost.terminal.keys import MOTION, WHEEL, Key, Mouse, encode_key, encode_mouse
from roost.ui import layout
from roost.ui.layout import Divider
from roost.ui.scene import Scene
from roost.ui.scrollback import Scrollback
from roost.ui.view import View
from roost.ui.workspace import Workspace

LINES = 3  # for one notch of the wheel
SHIFTED = 4


class Pointer:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._drag: Callable[[Mouse], None] | None = None

    def act(self, mouse: Mouse, scene: Scene) -> None:
        space = self._space
        pane = next((pane for pane, place in space.places.items() if place.holds(mouse.x, mouse.y)), None)
        view = space.views[pane] if pane is not None and space.views[pane].area.holds(mouse.x, mouse.y) else None
        if mouse.button & WHEEL:
            self._wheel(mouse, view, scene)
        elif mouse.button & MOTION or mouse.released:
            if self._drag:
                self._drag(mouse)
            elif view and view is space.view and not space.dialog and not mouse.released:
                _forward(view, mouse)
            if mouse.released:
                self._drag = None
        elif space.dialog:
            if not (scene.box and scene.box.holds(mouse.x, mouse.y)):
                space.dialog, space.stale = None, True
        else:
            space.on_news = None
            self._drag = self._press(mouse, pane, view, scene)

    def _press(self, mouse: Mouse, pane: int | None, view: View | None, scene: Scene) -> Callable[[Mouse], None] | None:
        space = self._space
        divider = next((each for each in space.dividers if each.line.holds(mouse.x, mouse.y)), None)
        target = next((pane for area, pane in scene.targets if area.holds(mouse.x, mouse.y)), pane)
        if target is not None:
            space.go_to(target)
        if divider:
            return partial(self._move_divider, divider)
        if view and _wants(view, mouse):
            _forward(view, mouse)
            return partial(_forward, view)
        if view and mouse.button & 3 == 0:
            if view.scrollback:
                view.scrollback.anchor = None
            return partial(self._select, view, mouse)
        return None

    def _wheel(self, mouse: Mouse, view: View | None, scene: Scene) -> None:
        space, down = self._space, mouse.button & 1
        step, arrow = (LINES, Key("Down")) if down else (-LINES, Key("Up"))

        def scroll(back: Scrollback) -> None:
            back.scroll(step)
            if view and back.by_mouse and back.top == back.bottom and not back.anchor:
                view.scrollback = None

        if view and not space.dialog and _wants(view, mouse):
            _forward(view, mouse)
        elif mouse.button & 2:  # sideways
            return
        elif space.dialog:
            if hasattr(space.dialog, "box"):
                space.dialog.press(arrow)
                space.stale = True
        elif mouse.x < space.sidebar_cols:
            space.sidebar_scroll, space.stale = scene.sidebar_scroll + step, True
        elif view and view.modes.alternate and view.host and not view.scrollback:
            view.input(encode_key(arrow, view.modes) * LINES, "key")
        elif view and (view.scrollback or not down):
            self._in_scrollback(view, scroll)

    def _move_divider(self, divider: Divider, mouse: Mouse) -> None:
        if not mouse.released:
            self._space.edit(partial(layout.resize, between=divider.between, share=divider.share_at(mouse.x, mouse.y)))

    def _select(self, view: View, press: Mouse, mouse: Mouse) -> None:
        def extend(back: Scrollback) -> None:
            if not back.anchor:
                back.go(back.top + press.y - view.area.y, press.x - view.area.x)
                back.anchor = back.at
            back.go(back.top + mouse.y - view.area.y, mouse.x - view.area.x)

        if not mouse.released:
            self._in_scrollback(view, extend)
        elif (back := view.scrollback) and back.anchor:
            self._space.copy(back.selection())
            back.anchor, self._space.stale = None, True
            if back.by_mouse and back.top == back.bottom:
                view.scrollback = None

    def _in_scrollback(self, view: View, then: Callable[[Scrollback], None]) -> None:
        entering = not view.scrollback

        def enter(back: Scrollback) -> None:
            back.by_mouse |= entering
            then(back)

        self._space.with_scrollback(view, enter)


def _wants(view: View, mouse: Mouse) -> bool:
    return bool(view.modes.mouse and view.host and not view.scrollback and not mouse.button & SHIFTED)


def _forward(view: View, mouse: Mouse) -> None:
    left, top, cols, rows = view.area
    inside = mouse._replace(x=min(max(mouse.x - left, 0), cols - 1), y=min(max(mouse.y - top, 0), rows - 1))
    view.input(encode_mouse(inside._replace(y=inside.y + view.skipped()), view.modes), "report")
