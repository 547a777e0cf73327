"""What the outer terminal sends: keys, the mouse, pastes and reports."""

import os
import select
from collections import deque
from collections.abc import Callable

from roost.terminal.keys import Key, Mouse
from roost.terminal.screen import Colors
from roost.ui import decoder, outer
from roost.ui.keyboard import Keyboard
from roost.ui.pointer import Pointer
from roost.ui.scene import Scene
from roost.ui.workspace import Workspace


class Inputs:
    def __init__(self, space: Workspace, scene: Callable[[], Scene]) -> None:
        self._space, self._scene = space, scene
        self._decoder, self._keyboard, self._pointer = decoder.Decoder(), Keyboard(space), Pointer(space)
        self.waiting: deque[decoder.Input] = deque()
        self._reported: dict[str, tuple[int, ...]] = {}

    def read(self) -> None:
        try:
            data = os.read(outer.INPUT, 1 << 16)
        except OSError:
            data = b""
        self.take(data)

    def take(self, data: bytes) -> None:
        if not self.waiting and self._decoder.is_plain(data) and self._keyboard.type_through(data):
            return
        self._space.detached |= not data
        self.waiting += self._decoder.feed(data)
        self.dispatch()
        self._space.timers.cancel(self._flush)
        if patience := self._decoder.patience():
            self._space.timers.within(patience, self._flush)

    def _flush(self) -> None:
        if not select.select([outer.INPUT], (), (), 0)[0]:  # the rest may have come while this process was not running
            self.waiting += self._decoder.flush()

    def dispatch(self) -> None:
        space = self._space
        while self.waiting and not space.detached:
            if space.holding and isinstance(self.waiting[0], Key | Mouse | decoder.Paste):
                return
            match event := self.waiting.popleft():
                case Key():
                    self._keyboard.press(event)
                case Mouse():
                    self._pointer.act(event, self._scene())
                case decoder.Paste(text):
                    self._keyboard.paste(text)
                case decoder.Focus(gained):
                    space.in_front = gained
                    space.settle()
                    for pane in space.places if gained else ():
                        space.views[pane].claim()
                case decoder.SchemeChanged():
                    space.output += outer.ASK_COLORS
                case decoder.ColorReport(slot, rgb):
                    self._learn_color(slot, rgb)

    def _learn_color(self, slot: str, rgb: tuple[int, ...]) -> None:
        self._reported[slot] = rgb
        if slot == "11":  # asked for last
            palette = [self._reported.get(f"4;{index}", ()) for index in range(16)]
            foreground = self._reported.get("10") or [255 - value for value in rgb]
            self._space.set_colors(Colors(foreground, rgb, palette if all(palette) else ()))
