"""Bytes from the outer terminal, as events. It reads the legacy, modifyOtherKeys and kitty encodings alike."""

import codecs
import re
from typing import NamedTuple

from roost.terminal.keys import ALT, CODES, CTRL, LETTERS, SHIFT, SUPER, TILDES, Key, Mouse


class Paste(NamedTuple):
    text: str


class Focus(NamedTuple):
    gained: bool


class ColorReport(NamedTuple):
    slot: str  # "10" for the foreground, "11" for the background, "4;N" for the palette
    rgb: tuple[int, ...]


class SchemeChanged(NamedTuple):
    light: bool


Input = Key | Mouse | Paste | Focus | ColorReport | SchemeChanged

ESCAPE_WAIT = 0.02  # seconds in which Esc may still turn out to begin a sequence
SEQUENCE_WAIT = 0.5
PASTE_WAIT = 5.0

_PRINTABLE = bytes(range(32, 127))
_PASTE_END = "\x1b[201~"
_TOKEN = re.compile(
    r"(?P<meta>\x1b)(?=\x1b(?:\[[\d;]{0,16}[A-DFHZ]|\[(?!200)[\d;]{1,16}~|O[A-DFHP-S]))"  # Option, on macOS
    r"|(?P<meta_begun>\x1b\x1b(?:\[[\d;]{0,16}|O)?\Z)"
    r"|\x1b\[M(?P<x10>...)"
    r"|\x1b\[(?P<parameters>[0-?]{0,64})[ -/]?(?P<final>[@-LN-~]|(?<=\d)M)"
    r"|\x1bO(?P<ss3>[A-DFHMP-S])"
    r"|\x1b\](?P<osc>\d{1,4};[ -~]{0,128})(?:\x07|\x1b\\)"
    r"|(?P<begun>\x1b(?:\[M.{0,2}|\[[0-?]{0,64}[ -/]?|O|\]\d{0,4}|\]\d{1,4};[ -~]{0,128}\x1b?)?\Z)"
    r"|\x1b(?P<alt>[^\x1b])"
    r"|.",
    re.DOTALL,
)
_COLOR = re.compile(r"(10|11|4;\d+);rgba?:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})", re.IGNORECASE)

_BY_CODE = {code: name for name, code in CODES.items()}
_BY_LETTER = {letter: name for name, letter in LETTERS.items()}
_BY_TILDE = {code: name for name, code in TILDES.items()}
_BY_TILDE |= {1: "Home", 4: "End", 7: "Home", 8: "End", 11: "F1", 12: "F2", 13: "F3", 14: "F4"}
_KEYPAD = [*"0123456789./*-+", "Enter", "=", ",", "Left", "Right", "Up", "Down", "PPage", "NPage", "Home", "End"]
_BY_KITTY_CODE = _BY_CODE | dict(enumerate([*_KEYPAD, "IC", "DC"], 57399))


class Decoder:
    def __init__(self) -> None:
        self._utf8 = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._begun = ""
        self._paste: list[str] | None = None

    def feed(self, data: bytes) -> list[Input]:
        text, self._begun = self._begun + self._utf8.decode(data), ""
        events: list[Input] = []
        at = 0
        while at < len(text):
            if self._paste is not None:
                at = self._take_paste(self._paste, text, at, events)
                continue
            token = _TOKEN.match(text, at)
            assert token
            at = token.end()
            if token["begun"] or token["meta_begun"]:
                self._begun = token[0]
            elif token["meta"] and (token := _TOKEN.match(text, at)):
                at = token.end()
                if isinstance(key := _event(token), Key):
                    events.append(Key(key.name, key.mods | ALT))
            elif token[0] == "\x1b[200~":
                self._paste = []
            elif event := _event(token):
                events.append(event)
        return events

    def is_plain(self, data: bytes) -> bool:
        """Whether `data` would come out as keys that are just its characters."""
        return not self._begun and self._paste is None and bool(data) and not data.strip(_PRINTABLE)

    def patience(self) -> float | None:
        """How long to wait for more bytes before calling `flush`; None if nothing is unfinished."""
        if self._paste is not None:
            return PASTE_WAIT
        return None if not self._begun else ESCAPE_WAIT if len(self._begun) <= 2 else SEQUENCE_WAIT

    def flush(self) -> list[Input]:
        """No more is coming, so what looked like the start of a sequence was typed."""
        begun, self._begun = self._begun, ""
        paste, self._paste = self._paste, None
        if paste is not None:
            return [Paste("".join(paste) + begun)]
        if begun.startswith("\x1b\x1b"):
            self._begun = begun[1:]
            return [Key("Escape"), *self.flush()]
        if len(begun) < 2:
            return [Key("Escape")] if begun else []
        return [Key(begun[1], ALT), *map(_plain, begun[2:])]

    def _take_paste(self, pieces: list[str], text: str, at: int, events: list[Input]) -> int:
        if (end := text.find(_PASTE_END, at)) >= 0:
            events.append(Paste("".join(pieces) + text[at:end]))
            self._paste = None
            return end + len(_PASTE_END)
        last = text.rfind("\x1b", at)
        keep = last if last >= 0 and _PASTE_END.startswith(text[last:]) else len(text)
        pieces.append(text[at:keep])
        self._begun = text[keep:]
        return len(text)


def _event(token: re.Match[str]) -> Input | None:
    match token.lastgroup:
        case None:
            return _plain(token[0])
        case "final":
            return _control_sequence(token["parameters"], token["final"])
        case "alt":
            key = _plain(token["alt"])
            return Key(key.name, key.mods | ALT)
        case "ss3":
            return Key(_BY_LETTER.get(token["ss3"], "Enter"))
        case "x10":
            button, x, y = (ord(each) % 256 - 32 for each in token["x10"])
            released = button & 0b1100011 == 3
            return Mouse(button & ~3 if released else button, x - 1, y - 1, released) if button >= 0 else None
    color = _COLOR.match(token["osc"])
    return color and ColorReport(color[1], tuple(int(v, 16) * 255 // (16 ** len(v) - 1) for v in color.groups()[1:]))


def _plain(character: str) -> Key:
    code = ord(character)
    if code in _BY_CODE:
        return Key(_BY_CODE[code])
    if code < 32:
        return Key(chr(code + 64).lower() if code else " ", CTRL)
    return Key(character)


def _control_sequence(parameters: str, final: str) -> Input | None:
    marker = parameters.rstrip("0123456789:;")
    fields = [[int(part or 0) for part in field.split(":")] for field in parameters[len(marker) :].split(";")]
    numbers = [field[0] for field in fields]
    mods = max(0, numbers[1] - 1) & (SHIFT | ALT | CTRL | SUPER) if numbers[1:] else 0
    match marker, final, numbers:
        case "<", "M" | "m", [button, x, y]:
            return Mouse(button, x - 1, y - 1, final == "m")
        case "?", "n", [997, scheme]:
            return SchemeChanged(scheme == 2)
        case "", "I" | "O", [0]:
            return Focus(final == "I")
        case "", "Z", _:
            return Key("Tab", mods | SHIFT)
        case "", "u", _ if fields[1:] == [] or fields[1][1:] != [3]:  # 3 is a release
            return _coded(mods, *fields[0][:3])
        case "", "~", [27, _, code]:
            return _coded(mods, code, code)
        case "", "~", [code, *_] if code in _BY_TILDE:
            return Key(_BY_TILDE[code], mods)
        case "", _, _ if final in _BY_LETTER:
            return Key(_BY_LETTER[final], mods)
    return None


def _coded(mods: int, code: int, shifted: int = 0, on_us_layout: int = 0) -> Key | None:
    if code in _BY_KITTY_CODE:
        return Key(_BY_KITTY_CODE[code], mods)
    if mods & CTRL and code > 127 and on_us_layout:
        code = on_us_layout  # Ctrl+C must interrupt on a Cyrillic layout too
    if max(code, shifted) > 0x10FFFF or not chr(code).isprintable():
        return None
    name = chr(code)
    if mods & CTRL and name.isalpha():
        return Key(name.lower()[0], mods)
    if mods & SHIFT and name != " ":
        return Key(chr(shifted) if shifted > 32 else name.upper()[0], mods & ~SHIFT)
    return Key(name, mods)
