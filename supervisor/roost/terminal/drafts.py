"""What typed keys do to the draft in a program's line editor."""

import re

_NOT_TEXT = re.compile(r"\x1b(?:\[[0-?]*[@-~]|O?[^\x1b])|[\x00-\x1f\x7f]")
_KITTY_TEXT = re.compile(r"\x1b\[(?!(?:9|13|27|127)[;u])[\d:]+(?:;[12](?:;\d+)?)?u")
# Left and Home with any modifier; C-a, C-b and M-b, in the legacy, kitty and modifyOtherKeys forms.
_LEFTWARD = re.compile(r"[\x01\x02]|\x1b(?:b|O[DH]|\[(?:[\d;]*[DH]|[17]~|9[78];[35]u|27;[35];9[78]~))")
_KEYSTROKES = re.compile(r"\x1b\[200~[^\x1b]*|\x1b(?:\[[0-?]*[@-~]|O?[^\x1b])|[^\x00-\x1f\x7f]+|.", re.DOTALL)
_ENDS_DRAFT = {*"\r\n\x03\x04\x15", "\x1b[13u", *(f"\x1b[{ord(letter)};5u" for letter in "cdu")}
_FILLS_DRAFT = {*"\t\x10\x12\x19", "\x1b[A", "\x1bOA"}  # completion, history and yank


def has_enter(typed: str) -> bool:
    return "\r" in typed or "\n" in typed or "\x1b[13u" in typed


def has_text(typed: str) -> bool:
    """Whether these keys would put a character into a draft."""
    return typed.isprintable() or bool(_NOT_TEXT.sub("", typed) or _KITTY_TEXT.search(typed))


def moves_left(typed: str) -> bool:
    """Whether these keys can put the cursor ahead of a draft, which then looks like a placeholder."""
    return _LEFTWARD.search(typed) is not None


def suspends(typed: str) -> bool:
    """Whether these keys hold Ctrl+Z, in any of its forms."""
    return "\x1a" in typed or "\x1b[122;5u" in typed or "\x1b[27;5;122~" in typed


def draft_after(length: int, typed: str) -> int:
    """About how many characters a line editor holds after these keys. It errs on the side of some."""
    if typed.isprintable():
        return length + len(typed)
    for key in _KEYSTROKES.findall(typed):
        if key in _ENDS_DRAFT:
            length = 0
        elif key in ("\x7f", "\b"):
            length = max(0, length - 1)
        elif key in _FILLS_DRAFT:
            length += 1000
        elif has_text(key):
            length += len(key) if key[0] != "\x1b" or key.startswith("\x1b[200~") else 1
    return length


def paste_pieces(text: str) -> list[str]:
    """`text` cut after each line, and wherever a line is longer than 500 characters.

    It is also cut within the name of an image, or the piece would be taken for a file that was dropped on the terminal.
    """
    stretches = re.split(r"(?i)(?<=\.)(?=(?:png|jpe?g|gif|webp)\b)", text)
    return [piece for stretch in stretches for piece in re.findall(r"[^\n]{1,500}\n?|\n", stretch)]
