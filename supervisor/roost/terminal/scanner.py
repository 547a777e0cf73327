"""Finds the few sequences in a program's output that roost acts on itself, however reads split them."""

import re

LONGEST = 1 << 20  # a longer sequence is ignored

# Each branch starts with a literal, so that the many sequences of no interest fail at once.
_WHOLE = re.compile(
    rb"\x1b(?:\[(?:>(?:(?:4(?:;\d?)?)?[mn]|0?q)| q|\d q)"  # modifyOtherKeys, the terminal's name, the cursor's shape
    rb"|\](?:7501|52);[^\x07\x18\x1a\x1b]*(?:\x07|\x1b\\)"  # program status, clipboard
    rb"|c)"  # reset
)
_BEGUN = re.compile(rb"\x1b(?:\](?:\d{0,4}|(?:7501|52);[^\x07\x18\x1a\x1b]*\x1b?)|\[[>\d; ]{0,4})?\Z")
_ENDS_STRING = re.compile(rb"[\x07\x18\x1a\x1b]")


class Scanner:
    def __init__(self) -> None:
        self.begun = bytearray()

    def scan(self, data: bytes) -> list[tuple[int, bytes]]:
        """Each sequence that ends in `data`, with the offset just past its end."""
        carried = len(self.begun)
        if carried > 8 and self.begun[-1] != 0x1B and not _ENDS_STRING.search(data):
            self.begun += data
            if len(self.begun) > LONGEST:
                self.begun.clear()
            return []
        if carried:
            data = bytes(self.begun) + data
            self.begun.clear()
        last = data.rfind(b"\x1b")
        if last < 0:
            return []
        # A final ESC may be half of the terminator of the string before it.
        start = max(0, data.rfind(b"\x1b", 0, last)) if last == len(data) - 1 else last
        if begun := _BEGUN.search(data, start):
            self.begun += begun[0]
        return [(found.end() - carried, found[0]) for found in _WHOLE.finditer(data) if len(found[0]) <= LONGEST]
