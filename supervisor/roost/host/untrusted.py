"""A host on another machine. A viewer copies rows to the terminal as they are, so these are first made harmless."""

import re
from typing import Any

from roost.host.protocol import Message
from roost.host.wire import Wire
from roost.terminal import rows

LARGEST = 1000  # columns or rows
LONGEST_MESSAGE = 2048  # reads, of at most 64 KiB

_CONTROLS = r"\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_STYLES = rf"(\x1b\[[0-9;:]*m|\x1b\]8;;[^\x00-\x1f{_CONTROLS}]*\x1b\\)"
_STYLE = re.compile(_STYLES)
_IN_A_ROW = re.compile(rf"{_STYLES}|[\x00\x04-\x1f{_CONTROLS}]")  # 1 to 3 are a row's own marks
_ON_A_SCREEN = re.compile(rf"{_STYLES}|[\x00-\x09\x0b-\x1f{_CONTROLS}]")
_BASE64 = re.compile(r"[A-Za-z0-9+/=]*")  # a `?` would ask the terminal for the clipboard


def row(text: str) -> str:
    """Its text, styles and links, and nothing else that a terminal would act on."""
    return text if text.isprintable() else _IN_A_ROW.sub(r"\1", text)


def placed(text: str, cols: int) -> str:
    """A row that also keeps to its place: it is no wider, and its style and its link end with it."""
    if len(text) <= cols and text.isprintable():
        return text
    text = row(text)
    if len(_STYLE.sub("", text)) > cols:
        return rows.crop(text, 0, cols)
    unlink = rows.UNLINK if "\x1b]" in text else ""
    reset = rows.RESET if "\x1b[" in text and not text.endswith(rows.RESET) else ""
    return text + unlink + reset


def screen(text: str) -> str:
    return _ON_A_SCREEN.sub(r"\1", text)


class UntrustedWire(Wire):
    """Gives only what a viewer needs, and hangs up on anything malformed."""

    _width = _height = _unfinished = 0

    def receive(self) -> list[Message]:
        try:
            messages = super().receive()
            self._unfinished = 0 if messages else self._unfinished + 1
            if self._unfinished <= LONGEST_MESSAGE:
                return [checked for message in messages if (checked := self._checked(message))]
        except (ValueError, TypeError, LookupError, AttributeError):
            pass
        self.ended = True
        return []

    def _checked(self, message: Message) -> Message | None:
        match message["op"]:
            case "frame":
                frame: Message = {"op": "frame"}
                if "size" in message:
                    self._width, self._height = frame["size"] = _pair(message["size"])
                if "modes" in message:
                    frame["modes"] = [_below(1 << 16, mode) for mode in message["modes"]]
                if "shape" in message:
                    frame["shape"] = _below(7, message["shape"])
                frame["rows"] = [(_below(self._height, y), placed(text, self._width)) for y, text in message["rows"]]
                frame["cursor"] = _pair(message["cursor"])
                return frame
            case "history":
                return {"op": "history", "rows": [row(text) for text in message["rows"]] or [""]}
            case "copy" if _BASE64.fullmatch(message["base64"]):
                return {"op": "copy", "base64": message["base64"]}
        return None


def _pair(numbers: Any) -> tuple[int, int]:
    first, second = numbers
    return _below(LARGEST + 1, first), _below(LARGEST + 1, second)


def _below(limit: int, number: object) -> int:
    if isinstance(number, int) and 0 <= number < limit:
        return number
    raise ValueError(number)
