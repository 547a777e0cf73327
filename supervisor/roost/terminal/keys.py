"""Keys, pastes and mouse actions, and the bytes that a program expects for them in the modes it has set."""

import re
from collections.abc import Iterable
from typing import NamedTuple

SHIFT, ALT, CTRL, SUPER = 1, 2, 4, 8
DISAMBIGUATE, ALTERNATE_KEYS, ALL_KEYS_AS_ESCAPES, ASSOCIATED_TEXT = 1, 4, 8, 16  # kitty's flags


class Modes(NamedTuple):
    """What a program has asked of its terminal. Fields are only ever added at the end."""

    kitty: int = 0  # flags of the kitty keyboard protocol
    other_keys: int = 0  # xterm's modifyOtherKeys level
    application_cursor: bool = False
    paste: bool = False
    focus: bool = False
    mouse: int = 0  # the tracking mode's number
    sgr_mouse: bool = False
    alternate: bool = False
    cursor: bool = True
    synchronized: bool = False


class Key(NamedTuple):
    """`name` is a character as typed (so `A`, not shift and `a`), or tmux's name for a key."""

    name: str
    mods: int = 0


class Mouse(NamedTuple):
    button: int  # as xterm numbers them, with the bits for modifiers, motion and the wheel
    x: int
    y: int
    released: bool = False


MOTION, WHEEL = 32, 64

CODES = {"Enter": 13, "Tab": 9, "BSpace": 127, "Escape": 27}
LETTERS = {"Up": "A", "Down": "B", "Right": "C", "Left": "D", "Home": "H", "End": "F"}
LETTERS |= {"F1": "P", "F2": "Q", "F3": "R", "F4": "S"}
TILDES = {"IC": 2, "DC": 3, "PPage": 5, "NPage": 6}
TILDES |= {f"F{n}": code for n, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), 5)}
KEY_NAMES = (*CODES, *LETTERS, *TILDES)

_NAMES = {name.lower(): Key(name) for name in KEY_NAMES}
_NAMES |= {"space": Key(" "), "btab": Key("Tab", SHIFT), "esc": Key("Escape"), "backspace": Key("BSpace")}
_NAMES |= {"insert": Key("IC"), "delete": Key("DC")}
_NAMES |= {"pageup": Key("PPage"), "pgup": Key("PPage"), "pagedown": Key("NPage"), "pgdn": Key("NPage")}
_PREFIXES = {"C": CTRL, "M": ALT, "S": SHIFT}
_CONTROLS = {" ": 0, "2": 0, "3": 27, "4": 28, "5": 29, "6": 30, "7": 31, "/": 31, "-": 31, "8": 127, "?": 127}


def parse_key(word: str) -> Key | None:
    """The key that tmux calls `word`, such as `C-c` or `S-Enter`; None if it is just a word."""
    mods = 0
    while len(word) > 2 and word[1] == "-" and word[0].upper() in _PREFIXES:
        mods, word = mods | _PREFIXES[word[0].upper()], word[2:]
    if len(word) == 2 and word[0] == "^":
        mods, word = mods | CTRL, word[1]
    if len(word) == 1:
        if mods & CTRL:
            return Key(word.lower(), mods)
        return Key(word.upper(), mods & ~SHIFT) if mods & SHIFT and word.isalpha() else Key(word, mods)
    key = _NAMES.get(word.lower())
    return key and Key(key.name, key.mods | mods)


def check_keys(words: Iterable[str]) -> None:
    """Raise ValueError for a word that could not be sent."""
    for word in words:
        key = parse_key(word)
        if re.search("[\ud800-\udc7f\udd00-\udfff]", word) or (key and key.name not in KEY_NAMES and key.name[1:]):
            raise ValueError(f"No terminal has a key {word!a}.")


def key_name(key: Key) -> str:
    prefixes = "".join(f"{letter}-" for letter, bit in _PREFIXES.items() if key.mods & bit)
    return prefixes + ("Space" if key.name == " " else key.name)


def encode_key(key: Key, modes: Modes) -> str:
    name, mods = key
    if name in LETTERS:
        if modes.kitty and name == "F3":  # CSI R would read as a cursor report
            return _csi(13, mods, "~")
        if mods:
            return _csi(1, mods, LETTERS[name])
        ss3 = not modes.kitty and (modes.application_cursor or name[0] == "F")
        return ("\x1bO" if ss3 else "\x1b[") + LETTERS[name]
    if name in TILDES:
        return _csi(TILDES[name], mods, "~")
    if modes.kitty & (DISAMBIGUATE | ALL_KEYS_AS_ESCAPES):
        return _kitty(key, modes.kitty)
    if modes.other_keys and _needs_other_keys(key, modes.other_keys):
        shifted = name.upper() if mods & SHIFT and len(name.upper()) == 1 else name
        return f"\x1b[27;{mods + 1};{CODES.get(name) or ord(shifted)}~"
    return _legacy(key)


def encode_paste(text: str, modes: Modes) -> str:
    if not modes.paste:
        return text
    # With its ESC, pasted text could end the paste early and go on as keys.
    return "\x1b[200~" + text.replace("\x1b", "␛") + "\x1b[201~"


def encode_mouse(mouse: Mouse, modes: Modes) -> str:
    """Nothing, if the program did not ask for this kind of action."""
    button, x, y, released = mouse
    least = 1003 if button & MOTION and button & 3 == 3 else 1002 if button & MOTION else 1000 if released else 9
    if modes.mouse < least:
        return ""
    if modes.sgr_mouse:
        return f"\x1b[<{button};{x + 1};{y + 1}{'m' if released else 'M'}"
    values = (32 + (button | 3 if released else button), 33 + x, 33 + y)
    # These are raw bytes, which a string holds as lone surrogates.
    return "\x1b[M" + bytes(values).decode("ascii", "surrogateescape") if max(values) < 256 else ""


def _csi(number: int | str, mods: int, final: str) -> str:
    return f"\x1b[{number};{mods + 1}{final}" if mods else f"\x1b[{number}{final}"


def _kitty(key: Key, flags: int) -> str:
    name, mods = key
    is_text = name not in CODES and not mods & ~SHIFT
    if not flags & ALL_KEYS_AS_ESCAPES and (is_text or (not mods and name != "Escape")):
        return _legacy(key)
    if name in CODES:
        return _csi(CODES[name], mods, "u")
    base = name.lower()[0]
    if base != name:
        mods |= SHIFT
    code = f"{ord(base)}:{ord(name)}" if flags & ALTERNATE_KEYS and base != name else ord(base)
    return f"\x1b[{code};{mods + 1};{ord(name)}u" if flags & ASSOCIATED_TEXT and is_text else _csi(code, mods, "u")


def _needs_other_keys(key: Key, level: int) -> bool:
    if not key.mods or key == ("Tab", SHIFT):
        return False
    # The first level leaves alone the keys that older encodings can tell apart.
    return level > 1 or _legacy(key) == _legacy(Key(key.name))


def _legacy(key: Key) -> str:
    name, mods = key
    if mods & SUPER:
        return ""
    if name == "Tab" and mods & SHIFT:
        typed = "\x1b[Z"
    elif name in CODES:
        typed = "\b" if name == "BSpace" and mods & CTRL else chr(CODES[name])
    elif mods & CTRL and name in _CONTROLS:
        typed = chr(_CONTROLS[name])
    elif mods & CTRL and "@" <= name <= "~":
        typed = chr(ord(name) & 31)
    else:
        typed = name
    return "\x1b" + typed if mods & ALT else typed
